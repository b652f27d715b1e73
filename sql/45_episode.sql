-- One row per report of an injury or illness: a mark, or a day's answers to the morning questions.
-- Limited availability is an injury, unless the athlete reports illness that day.
CREATE OR REPLACE VIEW psr.health_report AS
SELECT athlete_id, kind, first_day, last_day, last_day > first_day AS is_absence
FROM psr.mark
WHERE kind IN ('injury', 'illness') AND psr.is_plausible_mark(first_day)
UNION ALL
SELECT athlete_id, kind, day, day, is_unavailable
FROM (SELECT athlete_id, day,
             bool_or(value >= injury_threshold) IS TRUE      AS has_pain,
             bool_or(measure = 'illness' AND value > 0)      AS is_ill,
             bool_or(measure = 'availability' AND value < 1) AS is_limited,
             bool_or(measure = 'availability' AND value = 0) AS is_unavailable
      FROM psr.morning_question
      CROSS JOIN LATERAL (
          SELECT day, value FROM psr.readiness
          WHERE (athlete_id, measure) = (morning_question.athlete_id, morning_question.measure)
            AND psr.is_plausible_day(day)
      ) AS answer
      WHERE injury_threshold IS NOT NULL OR measure IN ('availability', 'illness')
      GROUP BY athlete_id, day) AS answers
JOIN (VALUES ('injury'), ('illness')) AS kinds (kind)
  ON CASE kind WHEN 'illness' THEN is_ill ELSE has_pain OR is_limited AND NOT is_ill END;

COMMENT ON VIEW psr.health_report IS 'One row per report of an injury or illness.';
COMMENT ON COLUMN psr.health_report.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.health_report.kind IS 'injury or illness.';
COMMENT ON COLUMN psr.health_report.first_day IS 'The first date.';
COMMENT ON COLUMN psr.health_report.last_day IS 'The last date.';
COMMENT ON COLUMN psr.health_report.is_absence IS
    'Whether its days are lost even with sessions: a mark of several days, or availability 0.';

-- One row per injury or illness. Reports repeat while it lasts, so one that starts at most 7 days
-- after an episode's last day continues that episode.
CREATE OR REPLACE VIEW features.episode AS
SELECT athlete.name AS athlete,
       athlete.id   AS athlete_id,
       kind,
       onset,
       last_day,
       (SELECT count(*)::integer
        FROM generate_series(0, last_day - onset) AS offset_days
        WHERE absences @> onset + offset_days
           OR NOT EXISTS (SELECT FROM psr.session
                          WHERE athlete_id = athlete.id AND day = onset + offset_days OFFSET 0)
       ) AS days_lost,
       last_day - onset + 1 AS duration_days
FROM psr.athlete
CROSS JOIN LATERAL (
    SELECT kind,
           unnest(range_agg(daterange(first_day, last_day + 7))) AS days,
           range_agg(daterange(first_day, last_day, '[]')) FILTER (WHERE is_absence) AS absences
    FROM psr.health_report
    WHERE athlete_id = athlete.id
    GROUP BY kind
) AS merged
CROSS JOIN LATERAL (SELECT lower(days) AS onset, upper(days) - 7 AS last_day) AS bounds;

COMMENT ON VIEW features.episode IS
    'One row per injury or illness: reports of one kind that are at most 7 days apart.';
COMMENT ON COLUMN features.episode.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.episode.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.episode.kind IS 'injury or illness.';
COMMENT ON COLUMN features.episode.onset IS 'The first reported date.';
COMMENT ON COLUMN features.episode.last_day IS 'The last reported date.';
COMMENT ON COLUMN features.episode.days_lost IS
    'Its days that have no session, a mark of several days, or availability 0.';
COMMENT ON COLUMN features.episode.duration_days IS 'Days from onset to last_day, inclusive.';

-- One row per athlete, kind and calendar year with logged training. An episode counts in the year
-- of its onset. For a squad, divide the sums of the counts by the sum of the hours.
CREATE OR REPLACE VIEW features.episode_rate AS
SELECT athlete.name AS athlete,
       athlete.id   AS athlete_id,
       kinds.kind,
       exposure.year,
       exposure_hours,
       onsets,
       days_lost,
       1000 * onsets / exposure_hours    AS incidence,
       1000 * days_lost / exposure_hours AS burden
FROM psr.athlete
CROSS JOIN LATERAL (
    SELECT date_part('year', day)::integer AS year, sum(duration) / 60 AS exposure_hours
    FROM psr.session
    WHERE athlete_id = athlete.id
    GROUP BY 1
    HAVING sum(duration) > 0
) AS exposure
CROSS JOIN (VALUES ('injury'), ('illness')) AS kinds (kind)
CROSS JOIN LATERAL (
    SELECT count(*)::integer AS onsets, coalesce(sum(days_lost), 0)::integer AS days_lost
    FROM features.episode
    WHERE athlete_id = athlete.id AND kind = kinds.kind
      AND date_part('year', onset) = exposure.year AND psr.is_plausible_day(onset)
) AS totals;

COMMENT ON VIEW features.episode_rate IS
    'One row per athlete, kind and year with training: incidence and burden per 1,000 hours.';
COMMENT ON COLUMN features.episode_rate.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.episode_rate.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.episode_rate.kind IS 'injury or illness.';
COMMENT ON COLUMN features.episode_rate.year IS 'The calendar year.';
COMMENT ON COLUMN features.episode_rate.exposure_hours IS 'Logged hours of training and racing.';
COMMENT ON COLUMN features.episode_rate.onsets IS 'Number of episodes that began in the year.';
COMMENT ON COLUMN features.episode_rate.days_lost IS 'The days lost to those episodes.';
COMMENT ON COLUMN features.episode_rate.incidence IS 'Onsets per 1,000 hours.';
COMMENT ON COLUMN features.episode_rate.burden IS 'Days lost per 1,000 hours.';
