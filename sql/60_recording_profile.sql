-- A recording's profiles are computed once, when its samples are stored. The functions read the
-- arrays behind psr.gps_sample, since a recording is stored before it has a session.

-- P(v) = Σ (T_j − T_j−1) · I(V_j > v): Kosmidis and Passfield, equation 3, at every multiple of
-- `step`. A reading stands for the time since the reading before. Over 30 s, that is standing still.
CREATE OR REPLACE FUNCTION psr.time_above(elapsed_ms integer[], readings real[], step float8)
RETURNS TABLE (seconds_above real[], span_s float8, gap_s float8)
LANGUAGE sql IMMUTABLE STRICT AS $$
    WITH timed AS (
        SELECT reading, at_ms - lag(at_ms) OVER (ROWS UNBOUNDED PRECEDING) AS ms
        FROM (SELECT unnest(elapsed_ms) AS at_ms, unnest(readings) AS reading) AS sample
        WHERE reading IS NOT NULL
    ), binned AS (
        -- Single precision stores 5.3 as 5.3000002, which is not above 5.3.
        SELECT CASE WHEN ms > 30000 THEN -1
                    ELSE ceil(least(reading / step, 1001) - 1e-4)::integer END AS bin,
               sum(ms) AS ms
        FROM timed GROUP BY 1
    )
    SELECT ARRAY(SELECT (sum(ms) OVER (ORDER BY bin DESC) / 1e3)::real
                 FROM generate_series(1, (SELECT max(bin) FROM binned WHERE ms > 0)) AS bin
                 LEFT JOIN binned USING (bin) ORDER BY bin),
           sum(ms)::float8 / 1e3,
           coalesce(sum(ms) FILTER (WHERE bin = -1), 0)::float8 / 1e3
    FROM binned HAVING sum(ms) > 0
$$;

-- The energy cost of running on a slope as a multiple of the cost on the flat, by Minetti's curve.
CREATE OR REPLACE FUNCTION psr.slope_cost(i float8) RETURNS float8 LANGUAGE sql IMMUTABLE AS $$
    SELECT (((((155.4 * i - 30.4) * i - 43.3) * i + 46.3) * i + 19.5) * i + 3.6) / 3.6
$$;

-- Altitude is noisy, so the slope is taken over `reach` samples either side, and at least 10 m.
CREATE OR REPLACE FUNCTION psr.flat_speeds(speeds real[], distances real[], altitudes real[], reach integer)
RETURNS real[] LANGUAGE sql IMMUTABLE STRICT AS $$
    SELECT array_agg((speed * psr.slope_cost(slope))::real)
    FROM (
        SELECT speed,
               CASE WHEN run >= 10 AND rise IS NOT NULL
                    THEN greatest(-0.45, least(0.45, rise::float8 / run)) ELSE 0 END AS slope
        FROM (
            SELECT speed,
                   lead(altitude, reach, altitude) OVER () - lag(altitude, reach, altitude) OVER () AS rise,
                   lead(distance, reach, distance) OVER () - lag(distance, reach, distance) OVER () AS run
            FROM (SELECT unnest(speeds) AS speed, unnest(distances) AS distance,
                         unnest(altitudes) AS altitude) AS sample
        ) AS around
        OFFSET 0  -- The slope is computed once, not at each use in the cost.
    ) AS sloped
$$;

CREATE OR REPLACE FUNCTION psr.store_profiles(s psr.recording_samples) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    samples integer := cardinality(s.elapsed_ms);
    -- The half-width is 15 s, at the median sample interval in the middle of the recording.
    middle integer[] := s.elapsed_ms[greatest(samples / 2 - 50, 1) : samples / 2 + 50];
    reach integer := (SELECT greatest(1, 15000 / percentile_disc(0.5) WITHIN GROUP (ORDER BY b - a))
                      FROM unnest(middle, middle[2:]) AS pair (a, b) WHERE b > a);
BEGIN
    DELETE FROM psr.recording_profile WHERE recording_id = s.recording_id;
    INSERT INTO psr.recording_profile
    SELECT s.recording_id, measure, step, profile.*
    FROM (VALUES ('speed', 0.05::float8, s.speed_m_s),
                 ('flat_speed', 0.05, psr.flat_speeds(s.speed_m_s, s.distance_m, s.altitude_m, reach)),
                 ('heart_rate', 1, s.heart_rate_bpm::real[]),
                 ('power', 5, s.power_w::real[])) AS channel (measure, step, readings),
         psr.time_above(s.elapsed_ms, readings, step) AS profile;
END $$;

CREATE OR REPLACE FUNCTION psr.keep_profiles() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- A load inserts equal profiles in the statement that inserts the samples.
    IF TG_OP = 'UPDATE'
       OR NOT EXISTS (SELECT FROM psr.recording_profile WHERE recording_id = NEW.recording_id) THEN
        PERFORM psr.store_profiles(NEW);
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER keep_profiles AFTER INSERT OR UPDATE ON psr.recording_samples
FOR EACH ROW EXECUTE FUNCTION psr.keep_profiles();

-- For samples that were stored before there were profiles.
SELECT count(psr.store_profiles(stored)) FROM psr.recording_samples AS stored
WHERE NOT EXISTS (SELECT FROM psr.recording_profile WHERE recording_id = stored.recording_id);

COMMENT ON FUNCTION psr.time_above IS 'The seconds above each multiple of a step, from samples.';
COMMENT ON FUNCTION psr.slope_cost IS 'Energy per metre on a slope (rise / run), with 1 for flat.';
COMMENT ON FUNCTION psr.flat_speeds IS 'Each speed as the speed on the flat at equal energy cost.';
COMMENT ON FUNCTION psr.store_profiles IS 'Writes the rows of psr.recording_profile for a recording.';
COMMENT ON FUNCTION psr.keep_profiles IS 'Trigger: keeps psr.recording_profile true to the samples.';
