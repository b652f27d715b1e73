-- PostgreSQL rejects a whole query that names a column which the user may not read. So each table
-- with free text has a view in schema visible, on which SELECT * always works. That view reads with
-- the owner's rights, and therefore applies its table's rule for rows itself.
DO $$
DECLARE
    target record;
BEGIN
    FOR target IN
        SELECT table_name, sees,
               string_agg(CASE WHEN needed IS NULL THEN format('%I', attname)
                               ELSE format('CASE WHEN (SELECT (psr.me()).%1$I) THEN %2$I ELSE %3$s END
                                            AS %2$I', needed, attname,
                                           coalesce(veil || format('(%I)', attname), 'NULL')) END,
                          ', ' ORDER BY attnum) AS columns,
               string_agg(format('%L', attname), ', ') FILTER (WHERE veil IS NOT NULL) AS veiled,
               string_agg(format('COMMENT ON COLUMN visible.%I.%I IS %L', table_name, attname,
                                 col_description(attrelid, attnum)), '; ') AS comments
        FROM psr.row_rules()
        JOIN pg_attribute ON attrelid = format('psr.%I', table_name)::regclass
        CROSS JOIN psr.needed_grant(table_name, attname, atttypid) AS needed
        LEFT JOIN (VALUES ('psr.veiled', psr.free_text()),
                          ('psr.veiled_row', '{typed, corrections, old_row, old_values, new_values,
                                               loaded, first_loaded, by_hand}')) AS veils (veil, names)
               ON needed = 'comments' AND attname = ANY (names)
        WHERE attnum > 0 AND NOT attisdropped
        GROUP BY table_name, sees
        HAVING bool_or(needed = 'comments') AND sees !~ 'FROM psr.recording'
    LOOP
        EXECUTE format('CREATE OR REPLACE VIEW visible.%1$I WITH (security_barrier) AS
                        SELECT %2$s FROM psr.%1$I WHERE (SELECT psr.is_at_least(''admin'')) OR (%3$s);
                        COMMENT ON VIEW visible.%1$I IS %4$L; %5$s',
                       target.table_name, target.columns, target.sees,
                       format('psr.%s, with free text blank unless you may read it.', target.table_name),
                       target.comments);
        CONTINUE WHEN target.veiled IS NULL;
        -- Triggers fire in the order of their names, and the others must see the text.
        EXECUTE format('CREATE OR REPLACE TRIGGER _unseal BEFORE INSERT OR UPDATE ON psr.%I FOR EACH ROW
                        WHEN (current_setting(''psr.sealing'', true) = ''on'')
                        EXECUTE FUNCTION psr.unseal(%s);
                        ALTER TABLE psr.%1$I ENABLE ALWAYS TRIGGER _unseal',
                       target.table_name, target.veiled);
    END LOOP;
END $$;

-- A load must know which stored rows came from one file, whoever loaded that. Its name can tell
-- whom it is about, so that stays with the user who loaded it.
CREATE OR REPLACE VIEW visible.source_file WITH (security_barrier) AS
SELECT id, load_id, version_of, overlaps_ids,
       loaded_by IS NOT DISTINCT FROM (SELECT (psr.me()).name)                  AS is_mine,
       CASE WHEN shown THEN path ELSE 'another user''s file' END                AS path,
       CASE WHEN shown THEN sha256 ELSE '' END                                  AS sha256,
       CASE WHEN shown THEN options WHEN options IS NOT NULL THEN '{}'::jsonb END AS options,
       coalesce(version_of, id)                                                 AS family_id,
       is_outdated
FROM psr.source_file,
     LATERAL (SELECT (SELECT psr.is_at_least('admin')) OR loaded_by = (SELECT (psr.me()).name))
         AS rule (shown)
WHERE psr.require_sql_access() AND (SELECT psr.is_at_least('athlete'));
COMMENT ON VIEW visible.source_file IS 'How all loaded files relate, without naming other users'' files.';
COMMENT ON COLUMN visible.source_file.id IS 'Key.';
COMMENT ON COLUMN visible.source_file.load_id IS 'The load that it is undone with.';
COMMENT ON COLUMN visible.source_file.version_of IS 'Its first version; NULL if this is the first.';
COMMENT ON COLUMN visible.source_file.overlaps_ids IS 'Earlier files that had some of its rows.';
COMMENT ON COLUMN visible.source_file.is_mine IS 'Whether you loaded it.';
COMMENT ON COLUMN visible.source_file.path IS 'Where the file was, if you may know.';
COMMENT ON COLUMN visible.source_file.sha256 IS 'SHA-256 of the file, if you may know.';
COMMENT ON COLUMN visible.source_file.options IS 'How a file of tables was read, if you may know.';
COMMENT ON COLUMN visible.source_file.family_id IS 'The first version''s id. A filter on it reaches the index.';
COMMENT ON COLUMN visible.source_file.is_outdated IS 'Whether it was loaded without session metrics.';

CREATE OR REPLACE FUNCTION psr.track(recording_id bigint, axis text) RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER AS $$
DECLARE
    me psr.member := psr.me();
BEGIN
    RETURN (SELECT CASE axis WHEN 'latitude' THEN latitude_e7 WHEN 'longitude' THEN longitude_e7 END
            FROM psr.recording JOIN psr.recording_samples AS stored ON stored.recording_id = id
            WHERE id = $1 AND me.positions
              AND (me.all_athletes OR athlete_id IN (SELECT psr.my_athletes())));
END $$;
COMMENT ON FUNCTION psr.track IS
    'A recording''s latitude or longitude, in degrees times 10 million. NULL if you may not read it.';
