-- One row per athlete and week, Monday to Sunday. Monotony is the mean daily load over its standard
-- deviation, and strain the week's load times that (Foster). Both need all seven days in the log.
CREATE OR REPLACE VIEW features.weekly AS
SELECT athlete,
       athlete_id,
       week,
       days,
       sessions,
       duration_min,
       load,
       monotony,
       load * monotony AS strain,
       psr.build_day_key(athlete_id, week) AS athlete_week_key
FROM (SELECT athlete,
             athlete_id,
             psr.get_week_start(day)                                              AS week,
             count(sessions)                                                      AS days,
             CASE WHEN count(sessions) = count(*) THEN sum(sessions)::bigint END  AS sessions,
             CASE WHEN count(sessions) = count(*) THEN sum(duration_min) END      AS duration_min,
             CASE WHEN count(sessions) = count(*) THEN sum(load) END              AS load,
             CASE WHEN count(sessions) = 7 AND min(load) < max(load)
                  THEN avg(load) / stddev_samp(load) END                          AS monotony
      FROM features.daily
      GROUP BY athlete, athlete_id, week) AS totals;

COMMENT ON VIEW features.weekly IS 'One row per athlete and week, Monday to Sunday.';
COMMENT ON COLUMN features.weekly.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.weekly.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.weekly.week IS 'The date of its Monday.';
COMMENT ON COLUMN features.weekly.days IS
    'Logged days: 7, except at the ends of the log and in a gap. A gap makes the totals NULL.';
COMMENT ON COLUMN features.weekly.sessions IS 'Number of sessions.';
COMMENT ON COLUMN features.weekly.duration_min IS 'Total duration in minutes.';
COMMENT ON COLUMN features.weekly.load IS 'Total load: minutes times intensity, or as logged.';
COMMENT ON COLUMN features.weekly.monotony IS 'Mean daily load over its sample SD. A ratio.';
COMMENT ON COLUMN features.weekly.strain IS 'Load times monotony, in units of load.';
COMMENT ON COLUMN features.weekly.athlete_week_key IS 'The athlete and week as one key, for BI tools.';
