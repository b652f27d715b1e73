CREATE OR REPLACE FUNCTION psr.event_key(event text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(replace(psr.fold_case(event), ' ', ''), '(?<=\d)m$', '');

COMMENT ON FUNCTION psr.event_key IS 'The same for spellings of one event: 1500, 1500m, 1500 M.';

-- One row per race, with its relative time (Knobbe et al., definition 1). An athlete's races of
-- one event share one basis: the venues' records if at least half have one, else the personal best.
CREATE OR REPLACE VIEW features.result AS
WITH race AS (
    SELECT athlete.name AS athlete,
           result.*,
           CASE WHEN status = 'finished' THEN time_s END AS finish_s,
           -- Without a gender on the race, a record counts only if there is no other to choose.
           (SELECT CASE WHEN result.gender IS NOT NULL OR count(DISTINCT record.gender) <= 1
                        THEN min(record.time_s) END
            FROM psr.venue_record AS record
            WHERE psr.fold_case(record.venue) = psr.fold_case(result.venue)
              AND psr.event_key(record.event) = psr.event_key(result.event)
              AND (record.gender = result.gender) IS NOT FALSE) AS record_s
    FROM psr.result
    JOIN psr.athlete ON athlete.id = result.athlete_id
), compared AS (
    SELECT *,
           min(finish_s) OVER event AS best_s,
           2 * count(finish_s / record_s) OVER event >= count(finish_s) OVER event AS has_records
    FROM race
    WINDOW event AS (PARTITION BY athlete, athlete_id, event)
)
SELECT athlete,
       athlete_id,
       id AS result_id,
       day,
       start,
       event,
       venue,
       wind_m_s,
       indoor,
       status,
       time_s,
       record_s,
       best_s,
       CASE WHEN has_records THEN 'record' ELSE 'own best' END       AS basis,
       finish_s / CASE WHEN has_records THEN record_s ELSE best_s END AS relative_time,
       psr.build_day_key(athlete_id, day)                     AS athlete_day_key,
       psr.build_day_key(athlete_id, psr.get_week_start(day)) AS athlete_week_key
FROM compared;

COMMENT ON VIEW features.result IS 'One row per race, with its relative time.';
COMMENT ON COLUMN features.result.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.result.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.result.result_id IS 'The row in psr.result.';
COMMENT ON COLUMN features.result.day IS 'The athlete''s local date.';
COMMENT ON COLUMN features.result.start IS 'Local time of the start.';
COMMENT ON COLUMN features.result.event IS 'The distance or discipline.';
COMMENT ON COLUMN features.result.venue IS 'The track, rink, pool or course.';
COMMENT ON COLUMN features.result.wind_m_s IS 'Tailwind in metres per second.';
COMMENT ON COLUMN features.result.indoor IS 'Whether the race was indoors.';
COMMENT ON COLUMN features.result.status IS 'finished, dnf, dq or dns.';
COMMENT ON COLUMN features.result.time_s IS 'Time in seconds.';
COMMENT ON COLUMN features.result.record_s IS 'The record for venue, event and gender, in seconds.';
COMMENT ON COLUMN features.result.best_s IS 'The athlete''s best time in this event, in seconds.';
COMMENT ON COLUMN features.result.basis IS 'What relative_time divides by: record or own best.';
COMMENT ON COLUMN features.result.relative_time IS
    'Time divided by the basis, so 1.04 is 4% slower. NULL without a finish or without that basis.';
COMMENT ON COLUMN features.result.athlete_day_key IS 'The athlete and day as one key, for BI tools.';
COMMENT ON COLUMN features.result.athlete_week_key IS 'The athlete and week as one key, for BI tools.';
