-- One row per athlete and day of a plan. A day that the plan skips, between two that it lists up
-- to a week apart, is planned rest. The done columns are NULL beyond the end of the log.
CREATE OR REPLACE VIEW features.plan_against_actual AS
SELECT span.athlete,
       span.athlete_id,
       listed.day + later AS day,
       CASE WHEN later = 0 THEN listed.sessions ELSE 0 END                  AS planned_sessions,
       CASE WHEN later = 0 THEN coalesce(listed.duration_min, 0) ELSE 0 END AS planned_min,
       CASE WHEN later = 0 THEN coalesce(listed.load, 0) ELSE 0 END         AS planned_load,
       done.sessions     AS done_sessions,
       done.duration_min AS done_min,
       done.load         AS done_load,
       psr.build_day_key(span.athlete_id, listed.day + later) AS athlete_day_key
FROM psr.log_span AS span
CROSS JOIN LATERAL psr.get_logged_days(span.athlete_id) AS logged_days
CROSS JOIN LATERAL (
    SELECT day,
           lead(day) OVER (ORDER BY day) - day                         AS days_to_next,
           count(*) FILTER (WHERE duration_min IS DISTINCT FROM 0)     AS sessions,
           sum(duration_min)                                           AS duration_min,
           sum(psr.compute_planned_load(athlete_id, type, duration_min, intensity, given_load,
                                        load_metric))                  AS load
    FROM psr.planned_session
    WHERE athlete_id = span.athlete_id
    GROUP BY day
) AS listed
CROSS JOIN generate_series(0, CASE WHEN days_to_next <= 7 THEN days_to_next - 1 ELSE 0 END) AS later
LEFT JOIN LATERAL psr.compute_day_totals(span.athlete_id, listed.day + later, logged_days) AS done
       ON listed.day + later BETWEEN span.first_day AND span.last_day;

COMMENT ON VIEW features.plan_against_actual IS
    'One row per athlete and day of a plan: what was planned, and what was done.';
COMMENT ON COLUMN features.plan_against_actual.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.plan_against_actual.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.plan_against_actual.day IS 'The athlete''s local date.';
COMMENT ON COLUMN features.plan_against_actual.planned_sessions IS 'Number of planned sessions.';
COMMENT ON COLUMN features.plan_against_actual.planned_min IS 'Planned duration in minutes.';
COMMENT ON COLUMN features.plan_against_actual.planned_load IS
    'Planned load, on the scale of done_load.';
COMMENT ON COLUMN features.plan_against_actual.done_sessions IS
    'Number of sessions done; NULL outside the log.';
COMMENT ON COLUMN features.plan_against_actual.done_min IS 'Duration done, in minutes.';
COMMENT ON COLUMN features.plan_against_actual.done_load IS
    'Load done, on the athlete''s scale: see psr.session.';
COMMENT ON COLUMN features.plan_against_actual.athlete_day_key IS 'The athlete and day as one key, for BI tools.';
