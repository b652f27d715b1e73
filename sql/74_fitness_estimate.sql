-- A Kalman filter over one athlete's sessions in one sport, with one row per session:
--     log output = level + coefficients · covariates + noise.
-- The level is a random walk. The coefficients start from priors and are constant states, so every
-- row depends on earlier sessions only. The noise variance adapts to the innovations.
CREATE OR REPLACE FUNCTION psr.filter_fitness(athlete_id integer, sport text, measure text)
RETURNS TABLE (day date, ordinal integer, weight double precision, log_observed double precision,
               log_value double precision, log_sd double precision, is_step boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    -- The states are the level, the effects of a session, two sources and up to six sensors.
    last_source CONSTANT integer := 13;
    max_sensor_count CONSTANT integer := 6;
    max_state_count CONSTANT integer := last_source + max_sensor_count;
    reference_heart_rate_bpm CONSTANT float8 := 140;
    huber_threshold CONSTANT float8 := 2;
    step_session_count CONSTANT integer := 4;
    -- Power varies more than speed does. Air drag makes speed vary less in sports other than running.
    scale CONSTANT float8 := CASE $3 WHEN 'power_w' THEN 1.6 ELSE 1 END;
    exponent CONSTANT float8 := CASE WHEN $3 = 'power_w' THEN 1.6 WHEN $2 = 'running' THEN 1.2
                                     ELSE 0.7 END;
    daily_variance CONSTANT float8 := (0.003 * scale) ^ 2;
    sensor_variance CONSTANT float8 := (0.025 * scale) ^ 2;
    is_speed CONSTANT integer := ($3 = 'speed_m_s')::integer;
    -- In the order of `covariates`.
    state float8[] := ARRAY[0, exponent, 0, 0, -0.015, 0, -1.5 * is_speed, 0, -is_speed, 0, 0, 0, 0]
                      || array_fill(0::float8, ARRAY[max_sensor_count]);
    prior_sd CONSTANT float8[] := ARRAY[1, 0.3 * scale, 0.01, 0.01, 0.015, 0.3, 1.5, 0.05, 1.5, 0.03,
                                        0.3, 0.05 * scale, 0.02 * scale];
    covariance float8[] := array_fill(0::float8, ARRAY[max_state_count, max_state_count]);
    state_count integer := last_source;
    sensors text[] := '{}';
    sensor_count integer := 0;
    sensor_state integer;
    noise_variance float8 := (0.035 * scale) ^ 2;
    outlier_run integer := 0;
    session record;
    first_source text;
    covariates float8[];
    gain float8[];
    total float8;
    fitted float8;
    fitted_variance float8;
    innovation float8;
    innovation_variance float8;
    z float8;
BEGIN
    FOR i IN 1..last_source LOOP
        covariance[i][i] := prior_sd[i] ^ 2;
    END LOOP;
    ordinal := 0;
    FOR session IN SELECT * FROM features.heart_rate_response AS response
                   WHERE (response.athlete_id, response.sport, response.measure) = ($1, $2, $3)
                   ORDER BY response.day, response.output, response.heart_rate_bpm LOOP
        ordinal := ordinal + 1;
        IF ordinal = 1 THEN
            -- Offsets are relative to the first source, so a new source leaves the scale unchanged.
            first_source := session.source;
            state[1] := ln(session.output);
        ELSE
            covariance[1][1] := covariance[1][1] + daily_variance * least(session.day - day, 730);
        END IF;
        day := session.day;
        covariates := ARRAY[1, ln(session.heart_rate_bpm / reference_heart_rate_bpm),
                            coalesce(sin(session.start_hour * pi() / 12), 0),
                            coalesce(cos(session.start_hour * pi() / 12), 0)]
            || CASE WHEN session.source = 'averages'
                    THEN ARRAY[0, 0, 0, 0, least(coalesce(session.ascent_ratio, 0), 0.1),
                               ln(session.duration_min / 45),
                               least(coalesce(ln(session.peak_ratio) - 0.12, 0), 0.3)]
                    ELSE ARRAY[coalesce(session.temperature_c - 20, 0) / 10,
                               session.steady_iqr - 0.05 * scale,
                               coalesce(session.steady_grade, 0),
                               coalesce(session.steady_time_s / 3600 - 0.4, 0), 0, 0, 0] END
            || ARRAY[(session.source = 'indoor')::integer - (first_source = 'indoor')::integer,
                     (session.source = 'averages')::integer - (first_source = 'averages')::integer
                    ]::float8[]
            || array_fill(0::float8, ARRAY[max_sensor_count]);
        sensor_state := last_source + array_position(sensors, session.sensor);
        IF session.sensor IS NOT NULL AND sensor_state IS NULL THEN
            -- A new sensor replaces the oldest. That of the first session defines the scale.
            sensor_state := last_source + sensor_count % max_sensor_count + 1;
            sensors[sensor_state - last_source] := session.sensor;
            sensor_count := sensor_count + 1;
            state_count := greatest(state_count, sensor_state);
            state[sensor_state] := 0;
            FOR i IN 1..state_count LOOP
                covariance[i][sensor_state] := 0;
                covariance[sensor_state][i] := 0;
            END LOOP;
            covariance[sensor_state][sensor_state] := sensor_variance * (ordinal > 1)::integer;
        END IF;
        IF session.sensor IS NOT NULL THEN
            covariates[sensor_state] := 1;
        END IF;
        weight := coalesce(1 / ((0.6 + (session.steady_iqr / (0.1 * scale)) ^ 2)
                                * (1 + 300.0 / session.steady_s)), 0.7);
        fitted := 0;
        FOR i IN 1..state_count LOOP
            fitted := fitted + state[i] * covariates[i];
        END LOOP;
        innovation := ln(session.output) - fitted;
        log_observed := state[1] + innovation;

        -- A run of outliers on one side is a step, such as an unidentified sensor or an illness.
        z := innovation / sqrt(noise_variance / weight);
        outlier_run := CASE WHEN abs(z) <= huber_threshold OR ordinal <= step_session_count THEN 0
                            WHEN z * outlier_run > 0 THEN outlier_run + sign(z) ELSE sign(z) END;
        is_step := abs(outlier_run) = step_session_count;
        IF is_step THEN
            covariance[1][1] := covariance[1][1] + innovation ^ 2;
            outlier_run := 0;
        END IF;

        gain := array_fill(0::float8, ARRAY[state_count]);
        FOR j IN 1..state_count LOOP
            total := covariates[j];
            CONTINUE WHEN total = 0;
            FOR i IN 1..state_count LOOP
                gain[i] := gain[i] + total * covariance[j][i];
            END LOOP;
        END LOOP;
        fitted_variance := 0;
        FOR i IN 1..state_count LOOP
            fitted_variance := fitted_variance + gain[i] * covariates[i];
        END LOOP;
        innovation_variance := fitted_variance + noise_variance / weight;
        z := abs(innovation) / sqrt(innovation_variance);
        innovation_variance := innovation_variance * greatest(1, z / huber_threshold) ^ 2;
        FOR i IN 1..state_count LOOP
            total := gain[i] / innovation_variance;
            CONTINUE WHEN total = 0;
            state[i] := state[i] + total * innovation;
            FOR j IN 1..state_count LOOP
                covariance[i][j] := covariance[i][j] - total * gain[j];
            END LOOP;
        END LOOP;
        -- Errors in heart rate bias its exponent towards zero, where fitness would be mere pace.
        total := greatest(0, exponent / 2 - state[2]);
        state[1] := state[1] - total * covariates[2];
        state[2] := state[2] + total;
        -- 0.92 is the mean of min(z², 4) for a standard normal z.
        noise_variance := greatest((0.005 * scale) ^ 2, noise_variance
            * exp((least(z, huber_threshold) ^ 2 - 0.92) / (least(ordinal, 40) + 4)));

        log_value := state[1];
        log_sd := sqrt(fitted_variance - fitted_variance ^ 2 / innovation_variance);
        RETURN NEXT;
    END LOOP;
END $$;

COMMENT ON FUNCTION psr.filter_fitness IS
    'One row per session of an athlete, sport and measure: the filtered log output at 140 bpm.';

-- One row per athlete, sport and day with a usable session. A sport has one measure: power if at
-- least a fifth of its sessions have it, or 30 do.
CREATE OR REPLACE VIEW features.fitness_estimate AS
SELECT athlete.name AS athlete,
       athlete.id   AS athlete_id,
       series.sport,
       daily.day,
       daily.observed,
       daily.value,
       daily.value * daily.log_sd AS sd,
       CASE series.measure WHEN 'power_w' THEN 'W' ELSE 'm/s' END AS unit,
       daily.sessions,
       daily.is_step
FROM psr.athlete
CROSS JOIN LATERAL (
    SELECT sport,
           CASE WHEN count(*) FILTER (WHERE measure = 'power_w') >= least(count(*) / 5.0, 30)
                THEN 'power_w' ELSE 'speed_m_s' END AS measure
    FROM features.heart_rate_response
    WHERE athlete_id = athlete.id
    GROUP BY sport
) AS series
CROSS JOIN LATERAL (
    SELECT day,
           exp(sum(weight * log_observed) / sum(weight))        AS observed,
           exp((array_agg(log_value ORDER BY ordinal DESC))[1]) AS value,
           (array_agg(log_sd ORDER BY ordinal DESC))[1]         AS log_sd,
           count(*)::integer                                    AS sessions,
           bool_or(is_step)                                     AS is_step
    FROM psr.filter_fitness(athlete.id, series.sport, series.measure)
    GROUP BY day
) AS daily;

COMMENT ON VIEW features.fitness_estimate IS
    'One row per athlete, sport and day with a usable session: speed or power at 140 bpm.';
COMMENT ON COLUMN features.fitness_estimate.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.fitness_estimate.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.fitness_estimate.sport IS 'The sport, such as running.';
COMMENT ON COLUMN features.fitness_estimate.day IS 'The athlete''s local date.';
COMMENT ON COLUMN features.fitness_estimate.observed IS 'From that day''s sessions alone, in unit.';
COMMENT ON COLUMN features.fitness_estimate.value IS 'From the sessions up to that day, in unit.';
COMMENT ON COLUMN features.fitness_estimate.sd IS
    'The standard deviation of value, for comparisons between days. It omits constant errors of scale.';
COMMENT ON COLUMN features.fitness_estimate.unit IS 'W, or m/s on level ground.';
COMMENT ON COLUMN features.fitness_estimate.sessions IS 'The number of that day''s usable sessions.';
COMMENT ON COLUMN features.fitness_estimate.is_step IS
    'Whether the filter restarted after an abrupt change, as from an illness or an unidentified sensor.';
