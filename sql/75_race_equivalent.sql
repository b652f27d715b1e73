CREATE OR REPLACE FUNCTION psr.hour_speed(speed_m_s double precision, duration_s double precision)
RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN speed_m_s * (duration_s / 3600) ^ (0.06 / 1.06)::float8;

COMMENT ON FUNCTION psr.hour_speed IS
    'The speed over one hour that equals an effort, by Riegel''s formula with the exponent 1.06.';

-- One row per run: the race times that the best efforts of the last 120 days imply. An effort is a
-- session's best grade-adjusted speed over 20 minutes or more, or else the whole session. The best
-- session counts for at most 5% more than the second best, so that one GPS error has little effect.
CREATE OR REPLACE VIEW features.race_equivalent AS
SELECT athlete.name AS athlete,
       athlete.id   AS athlete_id,
       run.day,
       run.exercise_id,
       envelope.hour_speed_m_s,
       3600 * (5000 / (3600 * envelope.hour_speed_m_s)) ^ 1.06    AS time_5km_s,
       3600 * (10000 / (3600 * envelope.hour_speed_m_s)) ^ 1.06   AS time_10km_s,
       3600 * (21097.5 / (3600 * envelope.hour_speed_m_s)) ^ 1.06 AS time_half_marathon_s,
       3600 * (42195 / (3600 * envelope.hour_speed_m_s)) ^ 1.06   AS time_marathon_s
FROM psr.athlete
CROSS JOIN LATERAL (
    SELECT day, exercise_id,
           array_agg(speed) OVER (ORDER BY day RANGE interval '119 days' PRECEDING) AS speeds
    FROM (
        SELECT exercise.day, exercise.id AS exercise_id,
               coalesce((SELECT max(psr.hour_speed(value, duration_s))
                         FROM features.mean_maximal AS point
                         WHERE point.exercise_id = exercise.id
                           AND point.measure = 'speed_m_s' AND point.duration_s >= 1200),
                        psr.hour_speed(distance_m / (60 * duration_min), 60 * duration_min)) AS speed
        FROM psr.exercise
        WHERE exercise.athlete_id = athlete.id AND exercise.distance_m > 0 AND duration_min >= 5
          AND coalesce(sport, psr.detect_sport(type)) = 'running'
          AND ('speed_m_s' = ANY (suspect_measures)) IS NOT TRUE
          AND psr.is_plausible_day(exercise.day)
        OFFSET 0  -- Evaluate speed once per session.
    ) AS effort
    WHERE speed BETWEEN 1 AND 6  -- The world record is 5.9 m/s.
) AS run
CROSS JOIN LATERAL (
    SELECT least(top[1], 1.05 * top[2]) AS hour_speed_m_s
    FROM (SELECT ARRAY(SELECT unnest(run.speeds) ORDER BY 1 DESC LIMIT 2) OFFSET 0) AS ranked (top)
    OFFSET 0
) AS envelope
WHERE cardinality(run.speeds) >= 5;

COMMENT ON VIEW features.race_equivalent IS
    'One row per run: race times from the best efforts of 120 days alone. psr predict starts from these.';
COMMENT ON COLUMN features.race_equivalent.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.race_equivalent.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.race_equivalent.day IS 'The last of the 120 days.';
COMMENT ON COLUMN features.race_equivalent.exercise_id IS 'The run on that day.';
COMMENT ON COLUMN features.race_equivalent.hour_speed_m_s IS 'The implied speed over one hour.';
COMMENT ON COLUMN features.race_equivalent.time_5km_s IS 'Seconds for 5 km.';
COMMENT ON COLUMN features.race_equivalent.time_10km_s IS 'Seconds for 10 km.';
COMMENT ON COLUMN features.race_equivalent.time_half_marathon_s IS 'Seconds for a half marathon.';
COMMENT ON COLUMN features.race_equivalent.time_marathon_s IS 'Seconds for a marathon.';
