-- One row per athlete and week of a plan, up to the athlete's today. Today counts once it has a
-- session. A past day after the end of the log counts as a day without training while that end is
-- at most 14 days back, as in a proposal; otherwise it is unlogged. A race day with no planned
-- session does not count.
CREATE OR REPLACE VIEW features.plan_compliance AS
SELECT plan.athlete,
       plan.athlete_id,
       date_trunc('week', plan.day::timestamp)::date                             AS week,
       count(*) FILTER (WHERE is_known)                                          AS days,
       count(*) FILTER (WHERE NOT is_known)                                      AS unlogged_days,
       count(*) FILTER (WHERE is_known AND planned_sessions > 0)                 AS training_days,
       count(*) FILTER (WHERE is_known AND planned_sessions > 0 AND NOT is_done) AS missed_days,
       count(*) FILTER (WHERE planned_sessions = 0 AND is_done)                  AS extra_days,
       sum(planned_sessions) FILTER (WHERE is_known)::bigint                     AS planned_sessions,
       sum(coalesce(done_sessions, 0)) FILTER (WHERE is_known)::bigint           AS done_sessions,
       sum(planned_min) FILTER (WHERE is_known)                                  AS planned_min,
       sum(coalesce(done_min, 0)) FILTER (WHERE is_known)                        AS done_min,
       sum(planned_load) FILTER (WHERE is_known)                                 AS planned_load,
       sum(coalesce(done_load, 0)) FILTER (WHERE is_known)                       AS done_load,
       coalesce(sum(coalesce(done_min, 0)) FILTER (WHERE is_known)
                    / nullif(sum(planned_min) FILTER (WHERE is_known), 0),
                sum(coalesce(done_load, 0)) FILTER (WHERE is_known)
                    / nullif(sum(planned_load) FILTER (WHERE is_known), 0))      AS done_fraction
FROM psr.athlete
CROSS JOIN LATERAL (
    SELECT coalesce((now() AT TIME ZONE athlete.time_zone)::date, current_date) AS today,
           (SELECT last_day FROM psr.log_span WHERE athlete_id = athlete.id)    AS log_end
    OFFSET 0  -- Once per athlete.
) AS span
JOIN features.plan_against_actual AS plan ON plan.athlete_id = athlete.id
CROSS JOIN LATERAL (
    SELECT coalesce(plan.done_sessions > 0, false) AS is_done,
           plan.done_sessions IS NOT NULL
               OR coalesce(plan.day > log_end AND today - log_end <= 15, false) AS is_known
) AS status
WHERE (plan.day < today OR plan.day = today AND is_done)
  AND (plan.planned_sessions > 0
       OR NOT EXISTS (SELECT FROM psr.planned_race
                      WHERE athlete_id = athlete.id AND day = plan.day))
GROUP BY plan.athlete, plan.athlete_id, week;

COMMENT ON VIEW features.plan_compliance IS
    'One row per athlete and week of a plan, up to today: what was planned, and what was done.';
COMMENT ON COLUMN features.plan_compliance.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.plan_compliance.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.plan_compliance.week IS 'The Monday of the week.';
COMMENT ON COLUMN features.plan_compliance.days IS
    'Days of the plan that the other columns count, including rest days.';
COMMENT ON COLUMN features.plan_compliance.unlogged_days IS
    'Days of the plan in a gap of the log, which no other column counts.';
COMMENT ON COLUMN features.plan_compliance.training_days IS 'Days with a planned session.';
COMMENT ON COLUMN features.plan_compliance.missed_days IS 'Training days without a session.';
COMMENT ON COLUMN features.plan_compliance.extra_days IS 'Planned rest days with a session.';
COMMENT ON COLUMN features.plan_compliance.planned_sessions IS 'Number of planned sessions.';
COMMENT ON COLUMN features.plan_compliance.done_sessions IS 'Number of sessions done.';
COMMENT ON COLUMN features.plan_compliance.planned_min IS 'Planned duration in minutes.';
COMMENT ON COLUMN features.plan_compliance.done_min IS 'Duration done, in minutes.';
COMMENT ON COLUMN features.plan_compliance.planned_load IS 'Planned load, on the athlete''s scale.';
COMMENT ON COLUMN features.plan_compliance.done_load IS 'Load done, on the athlete''s scale.';
COMMENT ON COLUMN features.plan_compliance.done_fraction IS
    'done_min over planned_min, or the same for loads if the plan has no minutes.';
