-- An athlete's loads share one scale: minutes times intensity if any session has that, else the
-- load metric that most sessions have. A trigger converts the loads that are on another scale.
CREATE OR REPLACE VIEW psr.load_scale (name, precedence, session_rpe_per_unit) AS
VALUES ('session_rpe', 0, 1::float8),
       ('logged_load', 1, 1),
       ('tss',         2, 4),
       ('trimp',       3, 2.5),
       ('player_load', 4, 1);
COMMENT ON VIEW psr.load_scale IS 'One row per scale that a load can have.';
COMMENT ON COLUMN psr.load_scale.name IS 'session_rpe for minutes times intensity, else a metric.';
COMMENT ON COLUMN psr.load_scale.precedence IS 'A session''s load comes from the lowest it has.';
COMMENT ON COLUMN psr.load_scale.session_rpe_per_unit IS
    'The conventional factor, for an athlete who has no session on both scales.';

CREATE OR REPLACE FUNCTION psr.get_load_metric(
    metric text, given_load double precision, load_metric text, metrics jsonb, entered_metrics jsonb
) RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce((entered_metrics -> metric ->> 'value')::float8,
                CASE WHEN metric = coalesce(load_metric, 'session_rpe') THEN given_load END,
                (psr.merge_metrics(metrics, entered_metrics) -> metric ->> 'value')::float8);
COMMENT ON FUNCTION psr.get_load_metric IS 'A session''s logged load on the scale `metric`, or NULL.';

-- The factor is the ratio of the totals on the two scales, over the sessions of the same sport or
-- type, up to that day, that have both.
CREATE OR REPLACE FUNCTION psr.compute_converted_loads(athlete_id integer)
RETURNS TABLE (exercise_id bigint, load double precision, from_scale text, to_scale text)
LANGUAGE sql STABLE AS $$
    WITH measured AS MATERIALIZED (
        SELECT id, day, coalesce(sport, type) AS activity, scale.*, value
        FROM psr.exercise
        CROSS JOIN psr.load_scale AS scale
        CROSS JOIN LATERAL (SELECT coalesce(
            CASE WHEN name = 'session_rpe' THEN duration_min * intensity END,
            psr.get_load_metric(name, given_load, load_metric, metrics, entered_metrics))
        ) AS logged (value)
        WHERE exercise.athlete_id = $1 AND value >= 0
    ), target AS MATERIALIZED (
        SELECT name, session_rpe_per_unit FROM measured
        GROUP BY name, precedence, session_rpe_per_unit
        ORDER BY precedence > 0, count(*) DESC, precedence LIMIT 1
    ), paired AS (
        SELECT measured.*, target.name AS target_name,
               measured.session_rpe_per_unit / target.session_rpe_per_unit AS conventional_factor,
               max(value) FILTER (WHERE measured.name = target.name) OVER (PARTITION BY id)
                   AS target_value
        FROM measured, target
    ), calibrated AS (
        SELECT *,
               sum(target_value) FILTER (WHERE is_pair) OVER earlier
                   / sum(value) FILTER (WHERE is_pair) OVER earlier AS earlier_factor,
               sum(target_value) FILTER (WHERE is_pair) OVER whole
                   / sum(value) FILTER (WHERE is_pair) OVER whole AS overall_factor
        FROM paired, LATERAL (SELECT value > 0 AND target_value > 0) AS flag (is_pair)
        WINDOW earlier AS (PARTITION BY name, activity ORDER BY day), whole AS (PARTITION BY name)
    )
    SELECT DISTINCT ON (id) id,
           -- A log's own unit has no convention, so any of its sessions calibrates it.
           coalesce(target_value, value * coalesce(
               earlier_factor, CASE WHEN name = 'logged_load' THEN overall_factor END,
               conventional_factor)),
           name, target_name
    FROM calibrated
    WHERE target_name <> 'session_rpe' OR target_value IS NULL
    ORDER BY id, name <> target_name, precedence
$$;
COMMENT ON FUNCTION psr.compute_converted_loads IS
    'The loads, on the athlete''s scale, of the sessions whose load comes from a metric.';

CREATE OR REPLACE FUNCTION psr.convert_loads() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET jit = off AS $$
DECLARE
    changed_id integer;
BEGIN
    FOR changed_id IN SELECT DISTINCT athlete_id FROM changed_rows LOOP
        -- This is the predicate of the index exercise_with_load_metric.
        CONTINUE WHEN NOT EXISTS (
            SELECT FROM psr.exercise
            WHERE athlete_id = changed_id
              AND (load_metric IS NOT NULL OR converted_to IS NOT NULL
                   OR metrics ?| '{tss, trimp, player_load}'
                   OR entered_metrics ?| '{tss, trimp, player_load}'));
        -- A full join is never planned as a nested loop, regardless of the statistics.
        WITH changed AS MATERIALIZED (
            SELECT id, load, from_scale, to_scale
            FROM (SELECT * FROM psr.exercise WHERE athlete_id = changed_id) AS stored
            FULL JOIN psr.compute_converted_loads(changed_id) ON exercise_id = id
            WHERE (converted_load, converted_from, converted_to)
                  IS DISTINCT FROM (load, from_scale, to_scale))
        UPDATE psr.exercise
        SET (converted_load, converted_from, converted_to) = (load, from_scale, to_scale)
        FROM changed WHERE changed.id = exercise.id;
    END LOOP;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION psr.convert_loads IS 'Trigger: keeps each athlete''s loads on one scale.';

CREATE OR REPLACE TRIGGER convert_loads_after_insert AFTER INSERT ON psr.exercise
REFERENCING NEW TABLE AS changed_rows FOR EACH STATEMENT WHEN (pg_trigger_depth() = 0)
EXECUTE FUNCTION psr.convert_loads();
-- A large load runs in replica mode: see psr/store/writes/bulk_references.py.
ALTER TABLE psr.exercise ENABLE ALWAYS TRIGGER convert_loads_after_insert;
CREATE OR REPLACE TRIGGER convert_loads_after_update AFTER UPDATE ON psr.exercise
REFERENCING NEW TABLE AS changed_rows FOR EACH STATEMENT WHEN (pg_trigger_depth() = 0)
EXECUTE FUNCTION psr.convert_loads();
CREATE OR REPLACE TRIGGER convert_loads_after_delete AFTER DELETE ON psr.exercise
REFERENCING OLD TABLE AS changed_rows FOR EACH STATEMENT WHEN (pg_trigger_depth() = 0)
EXECUTE FUNCTION psr.convert_loads();

CREATE OR REPLACE FUNCTION psr.get_load_scale(athlete_id integer) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce((SELECT converted_to FROM psr.exercise
                 WHERE exercise.athlete_id = $1 AND converted_to <> 'session_rpe' LIMIT 1),
                'session_rpe');
COMMENT ON FUNCTION psr.get_load_scale IS 'The scale of all loads of an athlete: see psr.load_scale.';

CREATE OR REPLACE FUNCTION psr.get_session_rpe_per_unit(athlete_id integer) RETURNS double precision
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT session_rpe_per_unit FROM psr.load_scale WHERE name = (SELECT psr.get_load_scale($1)));
COMMENT ON FUNCTION psr.get_session_rpe_per_unit IS
    'Minutes times intensity per unit of an athlete''s load, by convention.';
