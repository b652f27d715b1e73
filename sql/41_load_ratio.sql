-- One row per athlete and day: the load of the 7 days before it, against the weekly average of the
-- 28 days before it. A value is NULL unless all of its days are logged.
CREATE OR REPLACE VIEW features.load_ratio AS
SELECT span.athlete,
       span.athlete_id,
       calendar.day,
       CASE WHEN has_week THEN loads.acute_load END    AS acute_load,
       CASE WHEN has_month THEN loads.chronic_load END AS chronic_load,
       CASE WHEN has_month THEN acute_load / nullif(chronic_load, 0) END AS acute_chronic_ratio,
       psr.build_day_key(span.athlete_id, calendar.day) AS athlete_day_key
FROM psr.log_span AS span
CROSS JOIN LATERAL psr.get_logged_days(span.athlete_id) AS logged_days
-- Under row-level security, only a plain column is an index bound.
CROSS JOIN LATERAL (SELECT span.last_day + 28 OFFSET 0) AS bound (last_day)
JOIN psr.calendar ON calendar.day BETWEEN span.first_day AND bound.last_day
CROSS JOIN LATERAL (
    SELECT logged_days @> daterange(calendar.day - 7, calendar.day)  AS has_week,
           logged_days @> daterange(calendar.day - 28, calendar.day) AS has_month
) AS logged
LEFT JOIN LATERAL (
    SELECT coalesce(sum(load) FILTER (WHERE session.day >= calendar.day - 7), 0) AS acute_load,
           coalesce(sum(load), 0) / 4                                           AS chronic_load
    FROM psr.session
    WHERE session.athlete_id = span.athlete_id
      AND session.day BETWEEN calendar.day - 28 AND calendar.day - 1
) AS loads ON true;

COMMENT ON VIEW features.load_ratio IS 'One row per athlete and day: acute against chronic load.';
COMMENT ON COLUMN features.load_ratio.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.load_ratio.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.load_ratio.day IS 'The date. Its own training is not counted.';
COMMENT ON COLUMN features.load_ratio.acute_load IS 'Total load of the last 7 days, if all are logged.';
COMMENT ON COLUMN features.load_ratio.chronic_load IS
    'Load per week over the last 28 days, if all are logged.';
COMMENT ON COLUMN features.load_ratio.acute_chronic_ratio IS 'Acute over chronic load. A ratio.';
COMMENT ON COLUMN features.load_ratio.athlete_day_key IS 'The athlete and day as one key, for BI tools.';
