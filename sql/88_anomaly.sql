-- Data quality, as psr check lists it. Loads record what only a file shows, in
-- psr.recording_anomaly and psr.excluded_row. The rest is derived here from the stored rows.

-- One row per session and check that its stored values fail.
CREATE OR REPLACE VIEW psr.session_anomaly AS
SELECT exercise.id AS exercise_id, finding.*
FROM psr.exercise
LEFT JOIN psr.recording ON recording.id = exercise.recording_id
-- The highest mean speeds are a little above the world records over 5 minutes or more.
LEFT JOIN (VALUES ('running', '\m(run|jog)', 7.2), ('walking', '\mwalk', 4.8),
                  ('hiking', '\mhik', 4.8), ('swimming', '\mswim', 2.2),
                  ('rowing', '\mrow', 6.8), ('cycling', '\m(cycl|bik|ride)', 20.0)
          ) AS bound (sport, type_pattern, max_speed_m_s)
       ON bound.sport = exercise.sport
          OR exercise.sport IS NULL AND exercise.type ~ ('^' || type_pattern || '\w*$')
CROSS JOIN LATERAL (
    SELECT exercise.distance_m / nullif(exercise.duration_min * 60, 0)   AS speed_m_s,
           recording.speed_seconds_from[1] / recording.active_s          AS speed_coverage,
           recording.speed_seconds_from[1] * recording.avg_speed_m_s     AS sampled_m,
           recording.spans_s[cardinality(recording.spans_s)] / 60.0      AS sampled_min,
           exercise.day + 1024 * 7                                       AS day_after_rollover
) AS derived
CROSS JOIN LATERAL (
    SELECT 'implausible_speed', 'suspect',
           format('%s km in %s min is %s km/h, which is too fast for %s.',
                  round(exercise.distance_m::numeric / 1000, 1), round(exercise.duration_min),
                  round(speed_m_s::numeric * 3.6, 1), bound.sport),
           NULL, NULL
    WHERE exercise.duration_min >= 5 AND speed_m_s > max_speed_m_s
    UNION ALL
    SELECT 'implausible_distance', 'suspect',
           format('%s m in %s min of %s is probably a distance in kilometres.',
                  trim_scale(round(exercise.distance_m::numeric, 2)), round(exercise.duration_min),
                  bound.sport),
           'distance_m', round(exercise.distance_m * 1000)::text
    WHERE coalesce(recording.samples, 0) = 0 AND exercise.duration_min >= 10
      AND speed_m_s * 1000 BETWEEN max_speed_m_s / 6 AND max_speed_m_s
    UNION ALL
    SELECT 'implausible_duration', 'suspect',
           format('The session lasts %s hours%s. The timer was probably left running.',
                  round(exercise.duration_min::numeric / 60, 1),
                  ' for ' || round(exercise.distance_m::numeric / 1000, 1) || ' km'),
           NULL, NULL
    WHERE recording.id IS NOT NULL AND exercise.duration_min > 10 * 60
      AND coalesce(speed_m_s, 0) < 0.5
    UNION ALL
    SELECT 'distance_mismatch', 'conflict',
           format('The file''s total is %s km, and its samples cover %s km. The total is used.',
                  round(exercise.distance_m::numeric / 1000, 2), round(sampled_m::numeric / 1000, 2)),
           'distance_m', round(sampled_m)::text
    WHERE recording.has_timer AND exercise.distance_m = recording.distance_m AND speed_coverage > 0.9
      AND abs(exercise.distance_m - sampled_m) > greatest(500, 0.2 * exercise.distance_m)
    UNION ALL
    SELECT 'duration_mismatch', 'conflict',
           format('The file''s timer has %s min, and its samples span %s min. The timer is used.',
                  round(exercise.duration_min), round(sampled_min)),
           'duration_min', round(sampled_min::numeric, 2)::text
    WHERE recording.samples > 1 AND abs(exercise.duration_min * 60 - recording.active_s) < 1
      AND exercise.duration_min > 1.5 * sampled_min + 5
    UNION ALL
    (SELECT 'duration_conflict', 'conflict',
            format('The duration is %s min, but the row''s %s %s min. The duration is used.',
                   round(exercise.duration_min), source, round(implied_min)),
            'duration_min', round(implied_min::numeric, 2)::text
     FROM psr.merge_metrics(exercise.metrics, exercise.entered_metrics) AS stored,
          LATERAL (VALUES
         (1, 'distance and pace give', 1.5,
          CASE WHEN stored #>> '{avg_pace,unit}' = 'min/km'
               THEN exercise.distance_m / 1000 * (stored #>> '{avg_pace,value}')::float8 END),
         (2, 'distance and speed give', 1.5,
          CASE WHEN stored #>> '{avg_speed,unit}' = 'm/s'
               THEN exercise.distance_m / 60 / nullif((stored #>> '{avg_speed,value}')::float8, 0) END),
         -- TSS = 100 × hours × IF²
         (3, 'TSS and intensity factor give', 1.5,
          0.6 * psr.get_load_metric('tss', exercise.given_load, exercise.load_metric,
                                    exercise.metrics, exercise.entered_metrics)
              / nullif((coalesce(stored -> 'intensity_factor', stored -> 'if') ->> 'value')::float8, 0) ^ 2),
         -- A pause of any length is consistent with an elapsed time above the duration.
         (4, 'elapsed time is', 1,
          CASE WHEN stored #>> '{elapsed_time,unit}' = 'min'
               THEN least((stored #>> '{elapsed_time,value}')::float8, exercise.duration_min) END)
          ) AS reference (precedence, source, max_ratio, implied_min)
     WHERE exercise.recording_id IS NULL AND implied_min > 0
       AND greatest(exercise.duration_min, implied_min)
           > max_ratio * least(exercise.duration_min, implied_min) + 1
     ORDER BY precedence LIMIT 1)
    UNION ALL
    SELECT 'e_bike', 'excluded',
           'It is recorded as an e-bike ride, so cycling thresholds exclude it.',
           'sport', 'cycling'
    WHERE exercise.sport = 'e-biking' AND recording.id IS NOT NULL
    UNION ALL
    -- GPS counts weeks in 10 bits. Since April 2019, old receivers are 1,024 weeks behind.
    SELECT 'gps_week_rollover', 'suspect',
           format('The date is probably %s: a GPS receiver with an outdated week counter is '
                  '1,024 weeks behind.', to_char(day_after_rollover, 'YYYY-MM-DD')),
           'day', to_char(day_after_rollover, 'YYYY-MM-DD')
    WHERE recording.samples > 0
      AND day_after_rollover BETWEEN date '2019-04-07' AND current_date + 1
) AS finding (kind, category, description, fix_column, fix_value);

COMMENT ON VIEW psr.session_anomaly IS
    'One row per session and check that its stored values fail. Query psr.anomaly.';
COMMENT ON COLUMN psr.session_anomaly.exercise_id IS 'The session.';
COMMENT ON COLUMN psr.session_anomaly.kind IS 'The check.';
COMMENT ON COLUMN psr.session_anomaly.category IS 'conflict or suspect.';
COMMENT ON COLUMN psr.session_anomaly.description IS 'The values, and which of them is used.';
COMMENT ON COLUMN psr.session_anomaly.fix_column IS 'The column that the proposed correction changes.';
COMMENT ON COLUMN psr.session_anomaly.fix_value IS 'The proposed value of that column.';

-- One row per anomaly. Its key is a hash of content, not of row ids, so that an acceptance
-- survives an undo, a reload and an export.
CREATE OR REPLACE VIEW psr.anomaly AS
SELECT athlete.name AS athlete, finding.athlete_id, finding.athlete_id || '-' || anomaly_key AS id,
       day, kind, category, description, table_name, row_id, fix_column, fix_value,
       EXISTS (SELECT FROM psr.accepted_anomaly AS accepted
               WHERE accepted.athlete_id = finding.athlete_id
                 AND accepted.anomaly_key = keyed.anomaly_key) AS accepted
FROM (
    -- A proposal lapses once its column has been corrected, to any value.
    SELECT exercise.athlete_id, day, kind, category, description, 'exercise', exercise.id,
           fix_column, fix_value, digest
    FROM psr.recording_anomaly
    JOIN psr.exercise USING (recording_id)
    -- Join conditions do not pass this view's security barrier, but a query's athlete_id does.
    JOIN visible.recording ON recording.id = recording_id AND recording.athlete_id = exercise.athlete_id
    WHERE NOT coalesce(corrections ? fix_column, false)
    UNION ALL
    SELECT athlete_id, day, kind, category, description, 'exercise', exercise.id,
           fix_column, fix_value,
           -- Equal findings in one day's sessions are numbered.
           concat(to_char(day, 'YYYY-MM-DD'), description,
                  (SELECT nullif(count(*), 0)
                   FROM psr.exercise AS earlier
                   JOIN psr.session_anomaly AS equal ON equal.exercise_id = earlier.id
                   WHERE earlier.athlete_id = exercise.athlete_id AND earlier.day = exercise.day
                     AND earlier.id < exercise.id
                     AND equal.description = session_anomaly.description))
    FROM psr.session_anomaly JOIN psr.exercise ON exercise.id = exercise_id
    UNION ALL
    SELECT athlete_id, day, 'implausible_date', 'excluded',
           format('This %s is dated %s, so features and analyses skip it.',
                  CASE table_name WHEN 'exercise' THEN 'session' WHEN 'readiness' THEN 'reading'
                                  ELSE replace(table_name, '_', ' ') END,
                  CASE WHEN day < '1950-01-01' THEN 'before 1950' ELSE 'in the future' END),
           table_name, row_id, NULL, NULL, table_name || row_id
    FROM psr.implausible_date
    UNION ALL
    SELECT athlete_id, day, 'excluded_row', 'excluded',
           format('%s, %s: %s', coalesce(substring(path FROM '[^/\\]*$'), 'A file'), location,
                  coalesce(reason, 'The row is invalid.')),
           'excluded_row', excluded_row.id, NULL, NULL, digest
    FROM visible.excluded_row LEFT JOIN psr.source_file ON source_file.id = source_file_id
) AS finding (athlete_id, day, kind, category, description, table_name, row_id,
              fix_column, fix_value, content)
JOIN psr.athlete ON athlete.id = finding.athlete_id
CROSS JOIN LATERAL (SELECT left(md5(kind || content), 10)) AS keyed (anomaly_key);

COMMENT ON VIEW psr.anomaly IS 'One row per piece of data that is excluded, in conflict or suspect.';
COMMENT ON COLUMN psr.anomaly.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN psr.anomaly.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.anomaly.id IS 'The identifier that psr check takes.';
COMMENT ON COLUMN psr.anomaly.day IS 'The date of the data; NULL if it could not be read.';
COMMENT ON COLUMN psr.anomaly.kind IS 'The type of anomaly, such as distance_mismatch.';
COMMENT ON COLUMN psr.anomaly.category IS
    'excluded (unused), conflict (one of two values is used) or suspect (used, but implausible).';
COMMENT ON COLUMN psr.anomaly.description IS 'The values, and which of them is used.';
COMMENT ON COLUMN psr.anomaly.table_name IS 'The table in schema psr that holds the data.';
COMMENT ON COLUMN psr.anomaly.row_id IS 'Its key there.';
COMMENT ON COLUMN psr.anomaly.fix_column IS 'The column that the proposed correction changes.';
COMMENT ON COLUMN psr.anomaly.fix_value IS 'The proposed value of that column.';
COMMENT ON COLUMN psr.anomaly.accepted IS 'Whether a user has accepted it, or retried the row.';
