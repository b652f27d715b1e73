-- SECURITY DEFINER functions, for the operations that exceed a user's own privileges.

-- The feature views evaluate a plan by temporarily inserting its sessions into the log. Whoever
-- may read an athlete may do that, since the transaction can then no longer commit.
CREATE OR REPLACE FUNCTION psr.suppose(athlete_id integer, sessions json, last_day date)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    metric_scale text := nullif(psr.get_load_scale(athlete_id), 'session_rpe');
BEGIN
    PERFORM psr.require('analyst', athlete_id), set_config('psr.supposing', 'on', true);
    INSERT INTO psr.rest_day (athlete_id, day) VALUES (athlete_id, last_day);
    -- One session with minutes and intensity would change metric_scale to session_rpe.
    INSERT INTO psr.exercise
        (athlete_id, day, part_of_day, type, duration_min, intensity, given_load, load_metric)
    SELECT $1, day, part_of_day, type, duration_min,
           CASE WHEN metric_scale IS NULL OR duration_min IS NULL THEN intensity END,
           CASE WHEN metric_scale IS NULL THEN given_load
                ELSE psr.compute_planned_load($1, type, duration_min, intensity, given_load, NULL) END,
           metric_scale
    FROM json_populate_recordset(NULL::psr.exercise, sessions);
END $$;
COMMENT ON FUNCTION psr.suppose IS 'Adds sessions to a log, in a transaction that can only roll back.';

CREATE OR REPLACE FUNCTION psr.refuse_commit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'Sessions that were added with psr.suppose cannot be kept.';
END $$;
COMMENT ON FUNCTION psr.refuse_commit IS 'Trigger: stops the commit of what was only supposed.';

DROP TRIGGER IF EXISTS refuse_commit ON psr.rest_day;
CREATE CONSTRAINT TRIGGER refuse_commit AFTER INSERT ON psr.rest_day INITIALLY DEFERRED FOR EACH ROW
WHEN (current_setting('psr.supposing', true) = 'on') EXECUTE FUNCTION psr.refuse_commit();
ALTER TABLE psr.rest_day ENABLE ALWAYS TRIGGER refuse_commit;

-- Later files may have replaced rows, and overlapping ones may hold other squads' rows.
CREATE OR REPLACE FUNCTION psr.is_intact(files integer[], tables text[]) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    name text;
    stored bigint := 0;
BEGIN
    PERFORM psr.require('athlete');
    FOREACH name IN ARRAY tables LOOP
        EXECUTE format('SELECT $2 + count(*) FROM psr.%I WHERE source_file_id = ANY ($1)', name)
        INTO stored USING files, stored;
    END LOOP;
    RETURN (SELECT stored + (SELECT count(*) FROM psr.amendment
                             WHERE file_id = ANY (files) AND deleted AND NOT gave_way ? 'deleted')
                          + count(*) FILTER (WHERE (old_row ->> 'source_file_id')::int = ANY (files))
                   >= count(*) FILTER (WHERE source_file_id = ANY (files))
                      + (SELECT sum(rows_added - rows_removed) FROM psr.source_file
                         WHERE id = ANY (files))
            FROM psr.replaced_row
            WHERE table_name <> 'athlete'
              AND (source_file_id = ANY (files) OR (old_row ->> 'source_file_id')::int = ANY (files)));
END $$;
COMMENT ON FUNCTION psr.is_intact IS
    'Whether each row that these files added or took over is stored, deleted or replaced.';

CREATE OR REPLACE FUNCTION psr.reaches_other_squads(load_id integer) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    me psr.member := psr.me();
    files integer[] := ARRAY(SELECT id FROM psr.source_file
                             WHERE source_file.load_id = $1 AND loaded_by = me.name);
    others integer[] := ARRAY(SELECT id FROM psr.athlete EXCEPT SELECT psr.my_athletes());
    has_other_squad boolean := EXISTS (SELECT FROM psr.replaced_row WHERE source_file_id = ANY (files)
                                   AND (old_row ->> 'athlete_id')::integer = ANY (others));
    relation regclass;
BEGIN
    FOR relation IN SELECT attrelid FROM pg_attribute JOIN pg_class ON oid = attrelid
                    WHERE relnamespace = 'psr'::regnamespace AND relkind = 'r'
                      AND attname IN ('athlete_id', 'source_file_id')
                    GROUP BY attrelid HAVING count(*) = 2 LOOP
        EXECUTE format('SELECT $3 OR EXISTS (SELECT FROM %s WHERE source_file_id = ANY ($1)
                                               AND athlete_id = ANY ($2))', relation)
        INTO has_other_squad USING files, others, has_other_squad;
    END LOOP;
    RETURN has_other_squad;
END $$;
COMMENT ON FUNCTION psr.reaches_other_squads IS
    'Whether a load of yours touched an athlete whom you no longer see.';
