-- One row per recorded session that is long enough: see psr/loaders/devices/curves.py. The measure is
-- the one that select_output_channel chooses there.
CREATE OR REPLACE VIEW features.decoupling AS
SELECT athlete.name AS athlete,
       exercise.athlete_id,
       exercise.day,
       exercise.id  AS exercise_id,
       exercise.sport,
       exercise.type,
       output.measure,
       recording.decoupling_pct
FROM psr.athlete
JOIN psr.exercise ON exercise.athlete_id = athlete.id AND exercise.recording_id IS NOT NULL
JOIN psr.recording ON recording.id = exercise.recording_id
CROSS JOIN LATERAL (
    SELECT CASE WHEN power_seconds_from[1] > 0.5 * active_s
                     AND (recording.sport <> 'running' OR curve_speed_m_s IS NULL)
                THEN 'power_w' ELSE 'speed_m_s' END
) AS output (measure)
WHERE recording.decoupling_pct IS NOT NULL
  AND (exercise.suspect_measures && ARRAY['heart_rate_bpm', output.measure]) IS NOT TRUE;

COMMENT ON VIEW features.decoupling IS
    'One row per session: the drift of its heart rate against its output. Suspect sensors are omitted.';
COMMENT ON COLUMN features.decoupling.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.decoupling.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.decoupling.day IS 'The athlete''s local date.';
COMMENT ON COLUMN features.decoupling.exercise_id IS 'The session.';
COMMENT ON COLUMN features.decoupling.sport IS 'The sport, such as running.';
COMMENT ON COLUMN features.decoupling.type IS 'The kind of training.';
COMMENT ON COLUMN features.decoupling.measure IS 'The output: power_w, or speed_m_s adjusted for grade.';
COMMENT ON COLUMN features.decoupling.decoupling_pct IS
    'The fall in output per heartbeat from the first half to the second, in percent.';
