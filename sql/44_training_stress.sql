CREATE OR REPLACE FUNCTION psr.smooth_exponentially(
    daily_values double precision[], time_constant_days double precision
) RETURNS double precision[] LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    decay_factor double precision := exp(-1 / time_constant_days);
    level        double precision := 0;
    smoothed     double precision[] := '{}';
BEGIN
    FOR i IN 1..cardinality(daily_values) LOOP
        level := level * decay_factor + coalesce(daily_values[i], 0) * (1 - decay_factor);
        -- PostgreSQL raises an error on underflow, which a break of 14 years would reach.
        level := CASE WHEN abs(level) > 1e-100 THEN level ELSE 0 END;
        smoothed[i] := level;
    END LOOP;
    RETURN smoothed;
END $$;
COMMENT ON FUNCTION psr.smooth_exponentially IS
    'The exponentially weighted mean up to each element, starting from 0. NULL counts as 0.';

-- One row per athlete and day from the first record to the last. A session's TSS is the one that
-- its file gives. Otherwise it comes from a ride's power, or else from the session's load, by the
-- athlete's ratio of TSS to load up to that day. CTL and ATL are defined as in intervals.icu.
CREATE OR REPLACE VIEW features.training_stress AS
SELECT span.athlete,
       span.athlete_id,
       series.day,
       series.tss,
       series.ctl,
       series.atl,
       series.ctl - series.atl AS tsb,
       series.estimated_tss,
       psr.build_day_key(span.athlete_id, series.day) AS athlete_day_key
FROM psr.log_span AS span
CROSS JOIN LATERAL (
    WITH measured AS (
        SELECT session.day,
               session.load,
               psr.get_load_metric('tss', given_load, load_metric, exercise.metrics, entered_metrics)
                   AS logged_tss,
               CASE WHEN exercise.sport = 'cycling' AND power_seconds_from[1] >= 0.9 * active_s
                         AND ('power_w' = ANY (suspect_measures)) IS NOT TRUE
                    THEN active_s / 36 * (weighted_power_w / nullif(threshold_power_w, 0)) ^ 2
               END AS power_tss
        FROM psr.session
        LEFT JOIN psr.exercise ON exercise.id = session.exercise_id
        LEFT JOIN psr.recording ON recording.id = exercise.recording_id
        WHERE session.athlete_id = span.athlete_id
    ), scored AS (
        SELECT day,
               logged_tss,
               coalesce(logged_tss, power_tss, load * coalesce(
                   sum(logged_tss) FILTER (WHERE load > 0) OVER earlier
                       / sum(load) FILTER (WHERE load > 0 AND logged_tss >= 0) OVER earlier,
                   (SELECT psr.get_session_rpe_per_unit(span.athlete_id) / session_rpe_per_unit
                    FROM psr.load_scale WHERE name = 'tss'))) AS tss
        FROM measured
        WINDOW earlier AS (ORDER BY day)
    ), daily AS (
        SELECT day,
               coalesce(sum(tss), 0)                                   AS tss,
               coalesce(sum(tss) FILTER (WHERE logged_tss IS NULL), 0) AS estimated_tss
        FROM (TABLE scored UNION ALL SELECT day, NULL, NULL FROM psr.calendar) AS sessions
        WHERE day BETWEEN span.first_day AND span.last_day
        GROUP BY day
    )
    SELECT unnest(array_agg(day ORDER BY day))                               AS day,
           unnest(array_agg(tss ORDER BY day))                               AS tss,
           unnest(psr.smooth_exponentially(array_agg(tss ORDER BY day), 42)) AS ctl,
           unnest(psr.smooth_exponentially(array_agg(tss ORDER BY day), 7))  AS atl,
           unnest(array_agg(estimated_tss ORDER BY day))                     AS estimated_tss
    FROM daily
) AS series;

COMMENT ON VIEW features.training_stress IS 'One row per athlete and day: TSS, CTL, ATL and TSB.';
COMMENT ON COLUMN features.training_stress.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.training_stress.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.training_stress.day IS 'The date. Its own training is included.';
COMMENT ON COLUMN features.training_stress.tss IS
    'Training stress score: 100 for an hour at threshold. 0 on a day without a session.';
COMMENT ON COLUMN features.training_stress.ctl IS
    'Chronic training load: the mean of tss, weighted with a time constant of 42 days.';
COMMENT ON COLUMN features.training_stress.atl IS 'Acute training load: the same with 7 days.';
COMMENT ON COLUMN features.training_stress.tsb IS 'Training stress balance: ctl minus atl.';
COMMENT ON COLUMN features.training_stress.estimated_tss IS
    'The part of tss that no file gave, and that is derived from power or load.';
COMMENT ON COLUMN features.training_stress.athlete_day_key IS 'The athlete and day as one key, for BI tools.';
