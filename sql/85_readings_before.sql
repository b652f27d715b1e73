-- A daily total, or a rating of the day's training or match, is unknown in the morning. It is
-- identified by its name, or by the time 23:59:59, which the readers assign to such values.
CREATE OR REPLACE FUNCTION psr.is_whole_day(measure text, taken time) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN taken IS NOT DISTINCT FROM time '23:59:59'
    OR measure ~ '(^|_)naps?(_|$)'
    OR (measure ~ '(^|_)(post(match|game|race|training|session)?|after|evening|abends?)(_|$)'
        AND measure !~ 'sleep|wak[ei]|previous|yesterday|morning')
    OR (measure ~ ('(^|_)(steps?|strain|(k|kilo)?cal(ories)?|kj|kilojoules?|burn(ed)?|distance'
                   || '|floors|flights|stand_hours|load|s?rpe|trimp|tss|training|workouts?|exercise'
                   || '|(in)?active|sedentary|activity|intensity|performance|played'
                   || '|(match|game|race|session)_(rating|score|grade)'
                   -- A model of training load includes the day's own training.
                   || '|ctl|atl|tsb|acwr|ramp|monotony)(_|$)')
        AND measure !~ 'sleep|sympathetic|pns|sns|previous|yesterday|readiness|motivation');

COMMENT ON FUNCTION psr.is_whole_day IS 'Whether a reading is known only when its day is over.';

-- If the start time is unknown, only readings before 10:00 are assumed to precede it.
CREATE OR REPLACE FUNCTION psr.first_start(athlete_id integer, day date, is_race boolean)
RETURNS time LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT coalesce(least(min(coalesce(start, '10:00')),
                              CASE WHEN NOT is_race THEN time '10:00' END), '10:00')
        FROM psr.result
        WHERE result.athlete_id = first_start.athlete_id AND result.day = first_start.day);

COMMENT ON FUNCTION psr.first_start IS 'The local time before which a day''s readings are inputs.';

-- One row per measure for a day and each of the two before it: the first reading. On the day
-- itself it must precede the start; a reading with no time is taken as the morning's.
CREATE OR REPLACE FUNCTION features.readings_before(athlete_id integer, day date, start time)
RETURNS TABLE (days_before integer, measure text, value double precision, taken time)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT DISTINCT ON (reading.day, reading.measure)
           $2 - reading.day, reading.measure, reading.value, reading.time
    FROM psr.readiness AS reading
    WHERE reading.athlete_id = $1
      AND reading.day BETWEEN $2 - 2 AND $2
      AND (reading.day < $2
           OR (reading.time < $3) IS NOT FALSE
              AND NOT psr.is_whole_day(reading.measure, reading.time))
    ORDER BY reading.day, reading.measure, reading.time, reading.id
$$;

COMMENT ON FUNCTION features.readings_before IS
    'The readings of a day and the two before it that were known at a start on that day.';

-- One row per race or test, measure, and day from two days before to its own morning.
CREATE OR REPLACE VIEW features.result_reading AS
SELECT athlete.name AS athlete,
       outcome.athlete_id,
       outcome.day,
       outcome.kind,
       outcome.id AS outcome_id,
       outcome.event,
       outcome.result,
       reading.days_before,
       reading.measure,
       reading.value,
       reading.taken
FROM (SELECT athlete_id, day, 'race' AS kind, id, event,
             CASE WHEN status = 'finished' THEN time_s END AS result
      FROM psr.result
      UNION ALL
      SELECT athlete_id, day, 'test', id, test, value FROM psr.test_result) AS outcome
JOIN psr.athlete ON athlete.id = outcome.athlete_id
CROSS JOIN LATERAL (
    SELECT psr.first_start(outcome.athlete_id, outcome.day, outcome.kind = 'race') AS start OFFSET 0
) AS first
CROSS JOIN LATERAL features.readings_before(outcome.athlete_id, outcome.day, first.start) AS reading;

COMMENT ON VIEW features.result_reading IS
    'One row per race or test, measure and day: what was known before the day''s first start.';
COMMENT ON COLUMN features.result_reading.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.result_reading.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.result_reading.day IS 'The local date of the race or test.';
COMMENT ON COLUMN features.result_reading.kind IS 'race or test.';
COMMENT ON COLUMN features.result_reading.outcome_id IS 'The row in psr.result or psr.test_result.';
COMMENT ON COLUMN features.result_reading.event IS 'The event, or the name of the test.';
COMMENT ON COLUMN features.result_reading.result IS
    'Seconds for a race, the test''s own unit for a test. NULL without a finish.';
COMMENT ON COLUMN features.result_reading.days_before IS '0 for that morning, 1 or 2 days.';
COMMENT ON COLUMN features.result_reading.measure IS 'What was measured.';
COMMENT ON COLUMN features.result_reading.value IS
    'That day''s first reading, in the unit of its measure.';
COMMENT ON COLUMN features.result_reading.taken IS 'Its local time, if the file gave one.';
