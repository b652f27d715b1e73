-- The definition of a logged day: one from first_day to covered_until of a period. A logged day
-- without a session is rest, and any other day is missing data.
--
-- Entries (sessions and listed rest days) with at most 14 days between them form one period. The
-- period also covers the days up to a race, a test or today, if that is within 7 days of its end.
--
-- Only the entries that can affect the days from `since` to `until` are read, so the periods are
-- clipped somewhere outside that range. The planner inlines the function.
CREATE OR REPLACE FUNCTION psr.find_logged_periods(athlete_id integer, since date, until date)
RETURNS TABLE (first_day date, last_day date, covered_until date)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT first_day,
           last_day,
           CASE WHEN last_day >= $3 THEN last_day
                WHEN current_date BETWEEN last_day AND last_day + 7 THEN current_date
                ELSE greatest(
                    last_day,
                    (SELECT max(day) FROM psr.result
                     WHERE athlete_id = $1 AND day BETWEEN last_day AND last_day + 7),
                    (SELECT max(day) FROM psr.test_result
                     WHERE athlete_id = $1 AND day BETWEEN last_day AND last_day + 7))
           END
    FROM (SELECT unnest(range_agg(daterange(first_entry, last_entry + 15))) AS days
          FROM (SELECT min(day) AS first_entry, max(day) AS last_entry
                FROM (SELECT day FROM psr.exercise
                      WHERE athlete_id = $1 AND day BETWEEN $2 - 15 AND $3 + 15
                      UNION ALL
                      SELECT day FROM psr.rest_day
                      WHERE athlete_id = $1 AND day BETWEEN $2 - 15 AND $3 + 15) AS entry
                WHERE psr.is_plausible_day(day)
                -- No gap fits in a bucket of 16 days, and merging fewer ranges is faster.
                GROUP BY (day - date '1900-01-01') / 16) AS bucket
         ) AS merged
    CROSS JOIN LATERAL (SELECT lower(days) AS first_day, upper(days) - 15 AS last_day) AS period
$$;

COMMENT ON FUNCTION psr.find_logged_periods IS
    'One row per unbroken stretch of an athlete''s log. Exact for the days from since to until.';

-- The COST makes the planner call it once per athlete, before it joins the days.
CREATE OR REPLACE FUNCTION psr.get_logged_days(athlete_id integer) RETURNS datemultirange
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 100000 SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT coalesce(range_agg(daterange(first_day, covered_until, '[]')), '{}')
            FROM psr.find_logged_periods($1, '-infinity', 'infinity'));
END $$;

COMMENT ON FUNCTION psr.get_logged_days IS 'An athlete''s logged days, with a range per period.';

-- Under row-level security, a join condition reaches the index of psr.calendar only if it compares
-- plain columns. So this returns the bounds as columns, and is not inlined.
CREATE OR REPLACE FUNCTION psr.split_periods(days datemultirange)
RETURNS TABLE (first_day date, end_day date) LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 AS $$
    SELECT lower(period), upper(period) FROM unnest(days) AS period
$$;

COMMENT ON FUNCTION psr.split_periods IS 'One row per range: its first day, and the day after its last.';
