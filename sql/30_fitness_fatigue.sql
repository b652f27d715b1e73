-- PostgreSQL raises an error where exp() or a product underflows, which 15 years of log reach.
CREATE OR REPLACE FUNCTION psr.decay(days integer, tau double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN days < 100 * tau THEN exp(-days / tau) ELSE 0 END;

COMMENT ON FUNCTION psr.decay IS 'exp(-days / tau), and 0 once that is negligible. tau is in days.';

-- The three exponentially decaying sums of an input at the end of each training day. One pass over
-- the log replaces a sum over all earlier sessions for each requested day.
CREATE OR REPLACE FUNCTION psr.decayed_input(
    athlete_id integer,
    measure text,
    specifier text,
    tau_fit double precision,
    tau_del double precision,
    tau_fat double precision,
    OUT days date[],
    OUT fit double precision[],
    OUT del double precision[],
    OUT fat double precision[]
) LANGUAGE plpgsql STABLE PARALLEL SAFE COST 100000 AS $$
DECLARE
    amounts double precision[];
    gap     integer;
BEGIN
    SELECT array_agg(day), array_agg(amount) INTO days, amounts
    FROM (SELECT * FROM psr.daily_input(athlete_id, measure, specifier) ORDER BY day) AS daily;
    fit := amounts;
    del := amounts;
    fat := amounts;
    FOR i IN 2 .. coalesce(cardinality(days), 0) LOOP
        gap := days[i] - days[i - 1];
        fit[i] := fit[i] + fit[i - 1] * psr.decay(gap, tau_fit);
        del[i] := del[i] + del[i - 1] * psr.decay(gap, tau_del);
        fat[i] := fat[i] + fat[i - 1] * psr.decay(gap, tau_fat);
    END LOOP;
END
$$;

COMMENT ON FUNCTION psr.decayed_input IS
    'For each training day, the input so far, decayed with each of three time constants in days.';

-- One row per athlete: the kernel that they accepted, else the published one on load.
CREATE OR REPLACE VIEW psr.athlete_kernel AS
SELECT athlete.id                AS athlete_id,
       coalesce(tau_fit, 50)     AS tau_fit,
       coalesce(tau_del, 5)      AS tau_del,
       coalesce(tau_fat, 15)     AS tau_fat,
       coalesce(k, 2)            AS k,
       coalesce(measure, 'load') AS measure,
       coalesce(specifier, '')   AS specifier
FROM psr.athlete
LEFT JOIN psr.fitness_parameters AS accepted ON accepted.athlete_id = athlete.id;

COMMENT ON VIEW psr.athlete_kernel IS 'One row per athlete: the kernel behind their form.';
COMMENT ON COLUMN psr.athlete_kernel.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.athlete_kernel.tau_fit IS 'How long fitness lasts, in days.';
COMMENT ON COLUMN psr.athlete_kernel.tau_del IS 'How long fitness takes to come, in days.';
COMMENT ON COLUMN psr.athlete_kernel.tau_fat IS 'How long fatigue lasts, in days.';
COMMENT ON COLUMN psr.athlete_kernel.k IS 'The weight of fatigue against fitness. A ratio.';
COMMENT ON COLUMN psr.athlete_kernel.measure IS 'What it weighs: load, duration, intensity or count.';
COMMENT ON COLUMN psr.athlete_kernel.specifier IS 'Which sessions it weighs. Empty for all.';

-- One row per athlete and day, to a year after the last record or to today: the load of all
-- earlier days, weighted by h(m) = exp(-m/tau_fit) - exp(-m/tau_del) - K exp(-m/tau_fat).
CREATE OR REPLACE VIEW features.fitness_fatigue AS
SELECT span.athlete,
       span.athlete_id,
       calendar.day,
       effect.fitness,
       effect.fatigue,
       effect.fitness - effect.fatigue AS form,
       psr.build_day_key(span.athlete_id, calendar.day) AS athlete_day_key
FROM psr.log_span AS span
JOIN psr.athlete_kernel AS kernel ON kernel.athlete_id = span.athlete_id
CROSS JOIN LATERAL psr.decayed_input(
    span.athlete_id, measure, specifier, tau_fit, tau_del, tau_fat
) AS sums
CROSS JOIN LATERAL psr.find_form_days(span.athlete_id) AS determined
-- Under row-level security, only a plain column is an index bound.
CROSS JOIN LATERAL (SELECT greatest(span.last_day + 365, current_date) OFFSET 0) AS bound (last_day)
CROSS JOIN LATERAL (
    SELECT day, width_bucket(day - 1, sums.days) AS latest, determined.days @> day AS has_form
    FROM psr.calendar
    WHERE day BETWEEN span.first_day AND bound.last_day
) AS calendar
CROSS JOIN LATERAL (
    SELECT CASE WHEN has_form THEN
               coalesce(fit[latest] * psr.decay(day - sums.days[latest], tau_fit)
                        - del[latest] * psr.decay(day - sums.days[latest], tau_del), 0)
           END AS fitness,
           CASE WHEN has_form THEN
               coalesce(k * fat[latest] * psr.decay(day - sums.days[latest], tau_fat), 0)
           END AS fatigue
) AS effect;

COMMENT ON VIEW features.fitness_fatigue IS
    'One row per athlete and day: the Fitness-Fatigue model that morning. '
    'NULL outside the log, and for 28 days after a gap in it.';
COMMENT ON COLUMN features.fitness_fatigue.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.fitness_fatigue.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.fitness_fatigue.day IS 'The date. Its own training is not counted.';
COMMENT ON COLUMN features.fitness_fatigue.fitness IS
    'The lasting gain, in units of the input: load, unless psr.fitness_parameters says otherwise.';
COMMENT ON COLUMN features.fitness_fatigue.fatigue IS
    'The tiredness, times K, in units of the input.';
COMMENT ON COLUMN features.fitness_fatigue.form IS 'Fitness minus fatigue, in units of the input.';
COMMENT ON COLUMN features.fitness_fatigue.athlete_day_key IS 'The athlete and day as one key, for BI tools.';
