-- The differential model of Skiba et al. (2015), as in psr.methods.critical_power. A sample covers
-- the time since its predecessor. A gap of over 30 s, or a missing reading, counts as rest.
CREATE OR REPLACE FUNCTION psr.compute_reserve_balances(
    elapsed_ms integer[], outputs float8[], critical_value float8, reserve float8)
RETURNS float8[] LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    balances float8[] := '{}';
    readings float8[] := array_replace(outputs, NULL, 0);  -- NULLs make a subscript take linear time.
    deficit float8 := 0;
    step_s float8;
    excess float8;
BEGIN
    FOR i IN 1..cardinality(elapsed_ms) LOOP
        step_s := coalesce(elapsed_ms[i] - elapsed_ms[i - 1], 0) / 1e3::float8;
        excess := step_s * (CASE WHEN step_s <= 30 THEN readings[i] ELSE 0 END
                            - critical_value);
        -- PostgreSQL raises an error on underflow.
        deficit := CASE WHEN excess >= 0 THEN deficit + excess
                        WHEN deficit < 1e-9 THEN 0
                        ELSE deficit * exp(greatest(excess / reserve, -100)) END;
        balances[i] := reserve - deficit;
    END LOOP;
    RETURN balances;
END
$$;
COMMENT ON FUNCTION psr.compute_reserve_balances IS 'The remaining W′ or D′ at each sample.';

-- One row per sample of a session with power and a fit of critical power. Filter on exercise_id.
CREATE OR REPLACE VIEW features.w_prime_balance AS
SELECT exercise.id AS exercise_id, exercise.athlete_id, sample.elapsed_s, sample.balance AS balance_j,
       athlete.name AS athlete
FROM psr.athlete
JOIN psr.exercise ON exercise.athlete_id = athlete.id AND exercise.recording_id IS NOT NULL
JOIN psr.recording_samples AS stored USING (recording_id)
CROSS JOIN LATERAL psr.find_critical_power(exercise.id, 'power_w') AS fit
CROSS JOIN LATERAL (
    -- The subquery runs once per session, and not at all for count(*).
    SELECT time_ms / 1e3::float8 AS elapsed_s,
           (SELECT psr.compute_reserve_balances(stored.elapsed_ms, stored.power_w::float8[],
                                                fit.critical_value, fit.reserve))[index] AS balance
    FROM (SELECT unnest(stored.elapsed_ms), generate_subscripts(stored.elapsed_ms, 1))
        AS timed (time_ms, index)
    OFFSET 0
) AS sample
WHERE stored.power_w IS NOT NULL AND ('power_w' = ANY (exercise.suspect_measures)) IS NOT TRUE;

COMMENT ON VIEW features.w_prime_balance IS 'One row per sample with power: the W′ that remains.';
COMMENT ON COLUMN features.w_prime_balance.exercise_id IS 'The session.';
COMMENT ON COLUMN features.w_prime_balance.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.w_prime_balance.elapsed_s IS 'Seconds since the start, pauses included.';
COMMENT ON COLUMN features.w_prime_balance.balance_j IS
    'The remaining W′ in joules. Below zero, the fit underestimates the athlete.';
COMMENT ON COLUMN features.w_prime_balance.athlete IS 'The athlete''s name.';
