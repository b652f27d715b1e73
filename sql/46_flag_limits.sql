-- One row per athlete and signal with limits: the athlete's own, or else the latest that one of
-- their coaches has set for everyone. Users cannot read each other's squads, hence SECURITY DEFINER.
CREATE OR REPLACE FUNCTION psr.flag_limits()
RETURNS TABLE (athlete_id integer, signal text, max_score double precision,
               minimum double precision, maximum double precision, is_muted boolean,
               is_default boolean)
LANGUAGE sql STABLE SECURITY DEFINER AS $$
    WITH inherited AS (
        SELECT DISTINCT ON (id, signal)
               id AS athlete_id, signal, max_score, minimum, maximum, is_muted
        FROM psr.my_athletes() AS id
        JOIN psr.flag_default
            ON flag_default.member IS NULL
            OR flag_default.member IN (SELECT name FROM psr.member WHERE all_athletes)
            OR (flag_default.member, id) IN (SELECT squad.member, squad.athlete_id FROM psr.squad)
        ORDER BY id, signal, set_at DESC
    ), own AS (
        SELECT athlete_id, signal, max_score, minimum, maximum, is_muted
        FROM psr.flag_limit WHERE athlete_id IN (SELECT psr.my_athletes())
    ), overriding AS (
        TABLE own EXCEPT TABLE inherited
    )
    SELECT * FROM (
        SELECT *, false FROM overriding
        UNION ALL
        SELECT *, true FROM inherited
        WHERE (athlete_id, signal) NOT IN (SELECT athlete_id, signal FROM overriding)
          AND (is_muted OR num_nonnulls(max_score, minimum, maximum) > 0)
    ) AS effective
    WHERE (psr.me()).role IS NOT NULL AND psr.require_sql_access()
$$;

COMMENT ON FUNCTION psr.flag_limits IS
    'The limits of flags in force for your athletes. is_default marks those set for everyone.';
