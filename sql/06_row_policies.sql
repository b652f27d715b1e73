-- Who may read and write which rows. docs/server.md states these rules for users.

-- One row per table that users can access. `writer` is the lowest role that may change the rows
-- it sees. A table that has no rule, by its name or by its columns, is accessible only to the owner.
CREATE OR REPLACE FUNCTION psr.row_rules() RETURNS TABLE (table_name name, sees text, writer text)
LANGUAGE sql STABLE AS $$
    WITH test (anyone, admin, me, mine) AS (
        -- Each subquery runs once. The athlete list is hashed, so the query keeps its index scan.
        VALUES ('(SELECT psr.is_at_least(''analyst''))', '(SELECT psr.is_at_least(''admin''))',
                '(SELECT (psr.me()).name)', 'IN (SELECT psr.my_athletes())')
    ), rule (precedence, tables, with_column, sees, writer) AS (
        SELECT rule.* FROM test, LATERAL (VALUES
            (1, '{calendar, alembic_version, schema_digest}'::name[], NULL::name, anyone, NULL),
            (1, '{zone, speed_limit}', NULL, anyone, 'admin'),
            (1, '{venue_record, triathlon_result}', NULL, anyone, 'coach'),
            (1, '{athlete}', NULL, 'id ' || mine, 'athlete'),
            (1, '{member}', NULL, admin || ' OR name = ' || me, NULL),
            (1, '{squad}', NULL, admin || ' OR member = ' || me, NULL),
            (1, '{load, source_file, file_options}', NULL, admin || ' OR loaded_by = ' || me, 'athlete'),
            (1, '{secret}', NULL, 'added_by = ' || me, 'athlete'),
            (1, '{sync_source}', NULL,
             admin || ' OR added_by = ' || me || ' AND (athlete_id IS NULL OR athlete_id ' || mine || ')',
             'athlete'),
            (1, '{calendar_feed}', NULL,
             admin || ' OR member = ' || me || ' AND athlete_id ' || mine, 'athlete'),
            (1, '{flag_default}', NULL, 'member = ' || me, 'coach'),
            (1, '{sync_account}', NULL, admin, 'admin'),
            (1, '{replaced_row}', NULL,
             admin || ' OR source_file_id IN (SELECT id FROM psr.source_file WHERE loaded_by = ' || me
                   || ') AND CASE WHEN table_name IN (''athlete'', ''venue_record'', ''triathlon_result'')
                                  THEN (SELECT psr.is_at_least(''coach''))
                                  ELSE (old_row ->> ''athlete_id'')::integer ' || mine || ' END',
             'athlete'),
            -- A result can quote comments, and other athletes than the one that it is about.
            (1, '{saved_analysis}', NULL,
             admin || ' OR made_by = ' || me || ' AND (athlete_id IS NULL OR athlete_id ' || mine || ')',
             'analyst'),
            (1, '{exercise, rest_day, readiness, recording, threshold, mark, correction, amendment,
                  forecast, removed_mark, recording_override, excluded_row, accepted_anomaly,
                  entry_receipt}',
             NULL, 'athlete_id ' || mine, 'athlete'),
            (1, '{athlete_alias}', NULL, 'athlete_id ' || mine, 'admin'),
            (2, NULL, 'athlete_id', 'athlete_id ' || mine, 'coach'),
            (3, NULL, 'recording_id',
             'EXISTS (SELECT FROM psr.recording WHERE recording.id = recording_id)', 'athlete')
        ) AS rule
    )
    SELECT DISTINCT ON (relname) relname,
           -- Connecting reads the schema's version, and any user may connect to set their password.
           CASE WHEN relname IN ('alembic_version', 'schema_digest') THEN sees
                ELSE format('psr.require_sql_access() AND (%s)', sees) END,
           writer
    FROM pg_class
    JOIN rule ON relname = ANY (tables)
              OR with_column IN (SELECT attname FROM pg_attribute WHERE attrelid = pg_class.oid)
    WHERE relnamespace = 'psr'::regnamespace AND relkind = 'r'
    ORDER BY relname, precedence
$$;
COMMENT ON FUNCTION psr.row_rules IS 'For each table, the rows that a user sees and who may write.';

CREATE OR REPLACE FUNCTION psr.free_text() RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN '{comment, title, reason, note}'::text[];
COMMENT ON FUNCTION psr.free_text IS 'The names of the columns that hold free text.';

-- Positions and free text need a grant of their own. JSON counts as free text unless it is listed.
CREATE OR REPLACE FUNCTION psr.needed_grant(table_name name, column_name name, type regtype)
RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN table_name IN ('source_file', 'file_options', 'saved_analysis')
                THEN NULL  -- Users see only their own rows.
            WHEN column_name = 'gave_way' THEN NULL  -- Only files' ids.
            WHEN column_name IN ('metrics', 'entered_metrics') THEN NULL  -- Names and numbers.
            WHEN table_name = 'forecast' THEN NULL  -- Its model is numbers and measures' names.
            WHEN column_name ~ '^(latitude|longitude)' THEN 'positions'
            WHEN column_name = ANY (psr.free_text()) THEN 'comments'
            WHEN type IN ('json'::regtype, 'jsonb'::regtype) THEN 'comments' END;
COMMENT ON FUNCTION psr.needed_grant IS 'positions or comments, if reading a column takes that grant.';
