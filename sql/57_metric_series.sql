CREATE OR REPLACE FUNCTION psr.is_additive(metric text, unit text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN metric !~ '(^|_)(avg|average|mean|median|max|maximum|min|minimum|peak|top|normalized)_'
   AND metric !~ '(^|_)(cadence|pace|temperature|ratio|factor|rate|per|pct|percent|percentage)(_|$)'
   AND coalesce(unit, '') !~* '/|%|°|^(bpm|rpm|spm|w|ms)$';

COMMENT ON FUNCTION psr.is_additive IS
    'Whether a sum over sessions has a meaning: true for distance, false for a mean heart rate.';

-- One row per athlete and metric. The arrays let every window of every sport share one read of
-- features.session_metric.
CREATE OR REPLACE VIEW psr.athlete_metric AS
SELECT athlete.name AS athlete,
       athlete.id   AS athlete_id,
       measured.metric,
       measured.unit,
       measured.exercise_ids,
       measured.amounts
FROM psr.athlete
CROSS JOIN LATERAL (
    SELECT metric, max(unit), array_agg(exercise_id), array_agg(value)
    FROM features.session_metric
    WHERE athlete_id = athlete.id AND metric NOT IN ('duration', 'load')
    GROUP BY metric
    UNION ALL
    VALUES ('duration', 'min', NULL::bigint[], NULL::float8[]), ('load', NULL, NULL, NULL)
) AS measured (metric, unit, exercise_ids, amounts);

COMMENT ON VIEW psr.athlete_metric IS
    'One row per athlete and metric of their sessions, and one each for duration and load.';
COMMENT ON COLUMN psr.athlete_metric.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN psr.athlete_metric.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.athlete_metric.metric IS 'As in features.session_metric, duration or load.';
COMMENT ON COLUMN psr.athlete_metric.unit IS 'The metric''s unit. NULL if unknown.';
COMMENT ON COLUMN psr.athlete_metric.exercise_ids IS
    'The sessions that measured it. NULL for duration and load, which psr.session has.';
COMMENT ON COLUMN psr.athlete_metric.amounts IS 'Its value in each of those sessions, in its unit.';

-- One row per session of `sport` to which a metric applies, with a NULL value where it was not
-- measured. A NULL `sport` selects all sessions, and 'other' those of an unknown sport.
--
-- A metric does not apply to a sport or type that never has it, as distance to strength training.
-- That holds only within 14 days of a measurement: an earlier log may use other names for types.
CREATE OR REPLACE FUNCTION psr.select_metric_sessions(series psr.athlete_metric, sport text)
RETURNS TABLE (day date, value double precision) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH session AS MATERIALIZED (
        SELECT day, coalesce(exercise.sport, '') AS recorded, coalesce(type, '') AS type, value
        FROM psr.exercise
        LEFT JOIN (SELECT unnest(($1).exercise_ids) AS id, unnest(($1).amounts) AS value)
            AS measured USING (id)
        WHERE athlete_id = ($1).athlete_id AND psr.is_plausible_day(day)
          AND ($1).exercise_ids IS NOT NULL
    ), kind AS MATERIALIZED (
        SELECT recorded, type, sport,
               bool_or(has_metric) OVER (PARTITION BY coalesce(sport, type)) AS has_metric
        FROM (SELECT recorded, type, count(value) > 0 AS has_metric,
                     coalesce(nullif(recorded, ''), psr.detect_sport(nullif(type, ''))) AS sport
              FROM session GROUP BY recorded, type) AS grouped
    )
    SELECT day, value
    FROM session JOIN kind USING (recorded, type)
    WHERE CASE WHEN has_metric AND coalesce(coalesce(kind.sport, 'other') = $2, true) THEN true
               WHEN value IS NOT NULL OR kind.sport <> $2 THEN false
               ELSE NOT (SELECT range_agg(daterange(day - 14, day + 15))
                         FROM session WHERE value IS NOT NULL) @> day
          END
    UNION ALL
    SELECT day, CASE ($1).metric WHEN 'duration' THEN duration ELSE load END
    FROM psr.session
    WHERE athlete_id = ($1).athlete_id AND ($1).exercise_ids IS NULL
$$;

COMMENT ON FUNCTION psr.select_metric_sessions IS
    'One row per session to which a metric applies. value is NULL where it was not measured.';

-- A metric as arrays with an element per day, from the day after the log back to its first day, so
-- that a window is a slice. They have no NULLs, since a subscript would then take linear time.
CREATE OR REPLACE FUNCTION psr.build_daily_arrays(
    series psr.athlete_metric,
    sport text,
    OUT logged_days datemultirange,
    OUT last_day date,
    OUT is_additive boolean,
    OUT totals double precision[],
    OUT maxima double precision[],
    OUT measured_counts integer[],  -- Cumulative, like session_counts.
    OUT session_counts integer[],
    -- Always NULL. json has no hash function, so the planner cannot put a Memoize node on a lateral
    -- subquery that refers to it. That node would hash and copy the whole arrays for every day.
    OUT memoize_guard json
) LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1000000
SET jit = off SET enable_nestloop = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    is_additive := psr.is_additive(series.metric, series.unit);
    logged_days := psr.get_logged_days(series.athlete_id);
    last_day := upper(logged_days);

    SELECT array_agg(total), array_agg(maximum), array_agg(measured), array_agg(sessions)
    INTO totals, maxima, measured_counts, session_counts
    FROM (SELECT coalesce(total, 0)                        AS total,
                 coalesce(maximum, '-Infinity')            AS maximum,
                 coalesce(sum(measured) OVER receding, 0)  AS measured,
                 coalesce(sum(sessions) OVER receding, 0)  AS sessions
          FROM generate_series(0, last_day - lower(logged_days)) AS days_before
          LEFT JOIN (SELECT last_day - day AS days_before, sum(value) AS total,
                            max(value) AS maximum, count(value)::integer AS measured,
                            count(*)::integer AS sessions
                     FROM psr.select_metric_sessions(series, sport)
                     GROUP BY 1) AS daily USING (days_before)
          WINDOW receding AS (ORDER BY days_before ROWS UNBOUNDED PRECEDING)
          ORDER BY days_before) AS dense;
END
$$;

COMMENT ON FUNCTION psr.build_daily_arrays IS
    'A metric''s daily totals, maxima and cumulative session counts, the latest day first.';
