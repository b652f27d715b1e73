-- One row per session that relates speed or power to heart rate. A recording with samples gives
-- its steady seconds (psr/loaders/devices/steady_state.py), and any other session its averages.
CREATE OR REPLACE VIEW features.heart_rate_response AS
SELECT athlete.name AS athlete,
       exercise.athlete_id,
       exercise.day,
       exercise.id  AS exercise_id,
       resolved.sport,
       response.measure,
       response.output,
       response.heart_rate_bpm,
       response.source,
       recording.steady_s,
       recording.steady_iqr,
       recording.steady_temperature_c AS temperature_c,
       exercise.elevation_gain_m / nullif(exercise.distance_m, 0) AS ascent_ratio,
       recording.steady_grade,
       recording.steady_time_s,
       exercise.duration_min,
       peak.ratio AS peak_ratio,
       extract(epoch FROM exercise.local_start::time)::float8 / 3600 AS start_hour,
       recording.sensor
FROM psr.athlete
JOIN psr.exercise ON exercise.athlete_id = athlete.id
LEFT JOIN psr.recording ON recording.id = exercise.recording_id
CROSS JOIN LATERAL (SELECT coalesce(exercise.sport, psr.detect_sport(exercise.type))) AS resolved (sport)
LEFT JOIN LATERAL (
    SELECT greatest(1, (exercise.metrics #>> '{max_heart_rate, value}')::float8
                       / nullif(exercise.avg_heart_rate_bpm, 0))
    WHERE exercise.metrics ? 'max_heart_rate'
) AS peak (ratio) ON true
CROSS JOIN LATERAL (
    SELECT recording.steady_measure, recording.steady_output, recording.steady_heart_rate_bpm,
           -- A recording has a time zone if it has real positions.
           CASE WHEN recording.time_zone IS NULL THEN 'indoor' ELSE 'outdoor' END
    WHERE recording.steady_iqr <= CASE recording.steady_measure WHEN 'power_w' THEN 0.25 ELSE 0.1 END
    UNION ALL
    SELECT CASE WHEN has_power THEN 'power_w' ELSE 'speed_m_s' END,
           CASE WHEN has_power THEN exercise.avg_power_w
                ELSE exercise.distance_m / nullif(60 * exercise.duration_min, 0) END,
           exercise.avg_heart_rate_bpm,
           'averages'
    FROM (SELECT resolved.sport IN ('cycling', 'rowing') AND exercise.avg_power_w IS NOT NULL)
        AS sensor (has_power)
    WHERE recording.heart_rate_seconds_from IS NULL
      AND exercise.duration_min BETWEEN 15 AND 240 AND exercise.avg_heart_rate_bpm >= 85
      -- The averages of a run with intervals mix running and standing.
      AND (resolved.sport = 'running' AND peak.ratio > 1.28) IS NOT TRUE
) AS response (measure, output, heart_rate_bpm, source)
WHERE exercise.avg_heart_rate_bpm IS NOT NULL
  AND resolved.sport IN ('running', 'cycling', 'rowing', 'cross country skiing', 'skating')
  AND response.output > CASE response.measure WHEN 'power_w' THEN 40 ELSE 1.5 END
  AND (exercise.suspect_measures && ARRAY['heart_rate_bpm', response.measure]) IS NOT TRUE
  AND psr.is_plausible_day(exercise.day);

COMMENT ON VIEW features.heart_rate_response IS
    'One row per session with a usable relation of speed or power to heart rate.';
COMMENT ON COLUMN features.heart_rate_response.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.heart_rate_response.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.heart_rate_response.day IS 'The athlete''s local date.';
COMMENT ON COLUMN features.heart_rate_response.exercise_id IS 'The session.';
COMMENT ON COLUMN features.heart_rate_response.sport IS 'The sport, such as running.';
COMMENT ON COLUMN features.heart_rate_response.measure IS 'What output is: speed_m_s or power_w.';
COMMENT ON COLUMN features.heart_rate_response.output IS 'The speed or power at heart_rate_bpm.';
COMMENT ON COLUMN features.heart_rate_response.heart_rate_bpm IS 'The session''s typical heart rate.';
COMMENT ON COLUMN features.heart_rate_response.source IS
    'outdoor or indoor (without real positions) samples, or the session''s averages.';
COMMENT ON COLUMN features.heart_rate_response.steady_s IS 'The number of steady seconds used.';
COMMENT ON COLUMN features.heart_rate_response.steady_iqr IS
    'The interquartile range of log output at heart_rate_bpm, over those seconds.';
COMMENT ON COLUMN features.heart_rate_response.temperature_c IS 'Degrees Celsius at the device.';
COMMENT ON COLUMN features.heart_rate_response.ascent_ratio IS 'Total ascent divided by distance.';
COMMENT ON COLUMN features.heart_rate_response.steady_grade IS 'The mean absolute grade of the steady seconds.';
COMMENT ON COLUMN features.heart_rate_response.steady_time_s IS 'Their mean time from the start, in seconds.';
COMMENT ON COLUMN features.heart_rate_response.duration_min IS 'The session''s duration in minutes.';
COMMENT ON COLUMN features.heart_rate_response.peak_ratio IS
    'The maximum heart rate in a list or log, divided by the average.';
COMMENT ON COLUMN features.heart_rate_response.start_hour IS 'The local time of the start, from 0 to 24.';
COMMENT ON COLUMN features.heart_rate_response.sensor IS 'The device and its type of heart-rate sensor.';
