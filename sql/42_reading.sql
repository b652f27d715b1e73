-- One row per athlete, measure and day: the day's first reading, since later ones may follow that
-- day's training.
CREATE OR REPLACE VIEW psr.morning_reading AS
SELECT DISTINCT ON (athlete_id, measure, day) athlete_id, measure, day, value
FROM psr.readiness
ORDER BY athlete_id, measure, day, time, id;

COMMENT ON VIEW psr.morning_reading IS 'One row per athlete, measure and day: the first reading.';
COMMENT ON COLUMN psr.morning_reading.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.morning_reading.measure IS 'What was measured.';
COMMENT ON COLUMN psr.morning_reading.day IS 'The athlete''s local date.';
COMMENT ON COLUMN psr.morning_reading.value IS 'The reading, in the unit of its measure.';

-- The same, relative to the athlete's readings of the previous 28 days. It requires 7 of those.
CREATE OR REPLACE VIEW features.reading AS
SELECT athlete.name AS athlete,
       athlete.id AS athlete_id,
       reading.day,
       reading.measure,
       reading.value,
       usual.mean                                         AS usual_mean,
       usual.sd                                           AS usual_sd,
       (reading.value - usual.mean) / nullif(usual.sd, 0) AS z_score,
       reading.id                                         AS reading_id,
       psr.build_day_key(athlete.id, reading.day)         AS athlete_day_key,
       psr.build_day_key(athlete.id, psr.get_week_start(reading.day)) AS athlete_week_key
FROM psr.athlete
CROSS JOIN LATERAL (
    -- Reading from the table here lets a filter on the athlete's name use the index.
    SELECT DISTINCT ON (measure, day) id, measure, day, value
    FROM psr.readiness WHERE athlete_id = athlete.id
    ORDER BY measure, day, time, id
) AS reading
LEFT JOIN LATERAL (
    SELECT avg(value) AS mean,
           CASE WHEN min(value) < max(value) THEN stddev_samp(value) ELSE 0 END AS sd
    FROM psr.morning_reading AS earlier
    WHERE earlier.athlete_id = athlete.id
      AND earlier.measure = reading.measure
      AND earlier.day BETWEEN reading.day - 28 AND reading.day - 1
    HAVING count(*) >= 7
) AS usual ON true;

COMMENT ON VIEW features.reading IS
    'One row per athlete, measure and day, against the athlete''s own last four weeks.';
COMMENT ON COLUMN features.reading.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.reading.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.reading.day IS 'The athlete''s local date.';
COMMENT ON COLUMN features.reading.measure IS 'What was measured.';
COMMENT ON COLUMN features.reading.value IS 'The day''s first reading, in the unit of its measure.';
COMMENT ON COLUMN features.reading.usual_mean IS 'Mean of the 28 days before, in that unit.';
COMMENT ON COLUMN features.reading.usual_sd IS 'Their sample standard deviation, in that unit.';
COMMENT ON COLUMN features.reading.z_score IS 'Standard deviations above (+) or below (-) usual.';
COMMENT ON COLUMN features.reading.reading_id IS 'Key: the row in psr.readiness.';
COMMENT ON COLUMN features.reading.athlete_day_key IS 'The athlete and day as one key, for BI tools.';
COMMENT ON COLUMN features.reading.athlete_week_key IS 'The athlete and week as one key, for BI tools.';
