-- The speed of each sample. On foot it is adjusted with the cost of psr/loaders/devices/grade.py,
-- for the grade between the samples within 50 m on either side.
CREATE OR REPLACE FUNCTION psr.compute_level_speeds(
    elapsed_ms integer[], distances_m real[], speeds_m_s real[], altitudes_m real[], is_on_foot boolean)
RETURNS float8[] LANGUAGE sql IMMUTABLE AS $$
    SELECT array_agg(speed * CASE WHEN is_on_foot THEN 1 + 2.9 * grade + 15 * grade ^ 2 ELSE 1 END
                     ORDER BY ordinal)
    FROM (
        SELECT ordinal,
               coalesce(1000 * (distance_m - lag(distance_m) OVER by_time)
                        / nullif(time_ms - lag(time_ms) OVER by_time, 0), speed_m_s) AS speed,
               greatest(-0.35, least(0.35, coalesce(
                   (last_value(altitude_m) OVER span - first_value(altitude_m) OVER span)
                   / nullif(last_value(distance_m) OVER span - first_value(distance_m) OVER span, 0),
                   0)))::float8 AS grade
        FROM unnest(elapsed_ms, distances_m, speeds_m_s, altitudes_m)
            WITH ORDINALITY AS sample (time_ms, distance_m, speed_m_s, altitude_m, ordinal)
        WINDOW by_time AS (ORDER BY ordinal),
               span AS (ORDER BY distance_m RANGE BETWEEN 50 PRECEDING AND 50 FOLLOWING)
    ) AS graded
$$;

COMMENT ON FUNCTION psr.compute_level_speeds IS 'The speed at each sample, adjusted for grade on foot.';

-- One row per sample of a session with a fit of critical speed. Filter on exercise_id.
CREATE OR REPLACE VIEW features.d_prime_balance AS
SELECT athlete.name AS athlete, exercise.athlete_id, exercise.id AS exercise_id, sample.elapsed_s,
       sample.balance AS balance_m
FROM psr.athlete
JOIN psr.exercise ON exercise.athlete_id = athlete.id AND exercise.recording_id IS NOT NULL
JOIN psr.recording_samples AS stored USING (recording_id)
CROSS JOIN LATERAL psr.find_critical_power(exercise.id, 'speed_m_s') AS fit
CROSS JOIN LATERAL (
    -- The subquery runs once per session, and not at all for count(*).
    SELECT time_ms / 1e3::float8 AS elapsed_s,
           (SELECT psr.compute_reserve_balances(
                stored.elapsed_ms,
                psr.compute_level_speeds(stored.elapsed_ms, stored.distance_m, stored.speed_m_s,
                                         stored.altitude_m, exercise.sport = 'running'),
                fit.critical_value, fit.reserve))[index] AS balance
    FROM (SELECT unnest(stored.elapsed_ms), generate_subscripts(stored.elapsed_ms, 1))
        AS timed (time_ms, index)
    OFFSET 0
) AS sample
WHERE (stored.distance_m IS NOT NULL OR stored.speed_m_s IS NOT NULL)
  AND ('speed_m_s' = ANY (exercise.suspect_measures)) IS NOT TRUE;

COMMENT ON VIEW features.d_prime_balance IS
    'One row per sample of a session with a fit of critical speed: the remaining D′.';
COMMENT ON COLUMN features.d_prime_balance.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.d_prime_balance.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.d_prime_balance.exercise_id IS 'The session.';
COMMENT ON COLUMN features.d_prime_balance.elapsed_s IS 'Seconds since the start, pauses included.';
COMMENT ON COLUMN features.d_prime_balance.balance_m IS
    'The remaining D′ in metres. Below zero, the fit underestimates the athlete.';
