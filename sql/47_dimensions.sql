-- The two dimensions of a star schema. Every view joins them by athlete_id, and by day or week.
CREATE OR REPLACE VIEW features.athlete_dimension AS
SELECT athlete_id, athlete, time_zone, first_day, last_day
FROM psr.log_span
JOIN psr.athlete AS stored ON stored.id = athlete_id;

COMMENT ON VIEW features.athlete_dimension IS 'One row per athlete: the athlete table of a BI model.';
COMMENT ON COLUMN features.athlete_dimension.athlete_id IS 'Key.';
COMMENT ON COLUMN features.athlete_dimension.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.athlete_dimension.time_zone IS 'The home time zone, if it is set.';
COMMENT ON COLUMN features.athlete_dimension.first_day IS 'The first session, rest day or race.';
COMMENT ON COLUMN features.athlete_dimension.last_day IS 'The last session, rest day or race.';

-- Power BI requires unique, contiguous dates that span whole years. These start with the week of the
-- first visible record. They reach a year past the last and include today, as fitness_fatigue does.
CREATE OR REPLACE VIEW features.date_dimension AS
WITH record (first_day, last_day) AS MATERIALIZED (
    SELECT first_day, last_day + 365 FROM psr.log_span
    UNION ALL
    SELECT span.*
    FROM psr.athlete_measure AS series,
         LATERAL (SELECT min(day), max(day) FROM psr.readiness
                  WHERE (athlete_id, measure) = (series.athlete_id, series.measure)
                    AND psr.is_plausible_day(day)) AS span
    UNION ALL
    SELECT min(day), max(day) FROM psr.test_result WHERE psr.is_plausible_day(day)
    UNION ALL
    SELECT min(day), max(day) FROM psr.planned_session
    UNION ALL
    SELECT current_date, current_date
)
SELECT day,
       extract(year FROM day)::integer             AS year,
       extract(quarter FROM day)::integer          AS quarter,
       date_trunc('month', day::timestamp)::date   AS month,
       extract(month FROM day)::integer            AS month_number,
       to_char(day::timestamp, 'FMMonth')          AS month_name,
       psr.get_week_start(day)                     AS week,
       to_char(day::timestamp, 'IYYY-"W"IW')       AS week_name,
       extract(isodow FROM day)::integer           AS weekday_number,
       to_char(day::timestamp, 'FMDay')            AS weekday_name
FROM psr.calendar
WHERE day >= (SELECT date_trunc('year', psr.get_week_start(min(first_day))::timestamp)::date FROM record)
  AND day < (SELECT (date_trunc('year', max(last_day)::timestamp) + interval '1 year')::date FROM record);

COMMENT ON VIEW features.date_dimension IS
    'One row per date of the years that the views span: the date table of a BI model.';
COMMENT ON COLUMN features.date_dimension.day IS 'Key.';
COMMENT ON COLUMN features.date_dimension.year IS 'The calendar year.';
COMMENT ON COLUMN features.date_dimension.quarter IS '1 to 4.';
COMMENT ON COLUMN features.date_dimension.month IS 'The first day of its month.';
COMMENT ON COLUMN features.date_dimension.month_number IS '1 to 12. Sort month_name by it.';
COMMENT ON COLUMN features.date_dimension.month_name IS 'January to December.';
COMMENT ON COLUMN features.date_dimension.week IS 'The Monday of its week, as in features.weekly.';
COMMENT ON COLUMN features.date_dimension.week_name IS 'The ISO 8601 week, such as 2025-W01.';
COMMENT ON COLUMN features.date_dimension.weekday_number IS
    '1 for Monday to 7 for Sunday. Sort weekday_name by it.';
COMMENT ON COLUMN features.date_dimension.weekday_name IS 'Monday to Sunday.';
