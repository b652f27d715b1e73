-- One row if the day has a session or is one of `logged_days`. The planner inlines the function.
CREATE OR REPLACE FUNCTION psr.compute_day_totals(
    athlete_id integer, day date, logged_days datemultirange
) RETURNS TABLE (
    sessions bigint, duration_min double precision, load double precision,
    max_intensity double precision
) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT count(*), coalesce(sum(duration), 0), coalesce(sum(load), 0), max(intensity)
    FROM psr.session
    WHERE athlete_id = $1 AND day = $2
    HAVING count(*) > 0 OR $3 @> $2
$$;

COMMENT ON FUNCTION psr.compute_day_totals IS 'The totals of one day, or no row in a gap of the log.';

-- One row per athlete and day from the first record to the last. A rest day has zeros, and a day
-- in a gap of the log has NULLs.
CREATE OR REPLACE VIEW features.daily AS
SELECT span.athlete,
       span.athlete_id,
       calendar.day,
       totals.sessions,
       totals.duration_min,
       totals.load,
       totals.max_intensity,
       psr.build_day_key(span.athlete_id, calendar.day)                     AS athlete_day_key,
       psr.build_day_key(span.athlete_id, psr.get_week_start(calendar.day)) AS athlete_week_key
FROM psr.log_span AS span
CROSS JOIN LATERAL psr.get_logged_days(span.athlete_id) AS logged_days
JOIN psr.calendar ON calendar.day BETWEEN span.first_day AND span.last_day
LEFT JOIN LATERAL psr.compute_day_totals(span.athlete_id, calendar.day, logged_days) AS totals
       ON true;

COMMENT ON VIEW features.daily IS 'One row per athlete and day: that day''s own training.';
COMMENT ON COLUMN features.daily.athlete IS 'The athlete''s name.';
COMMENT ON COLUMN features.daily.athlete_id IS 'The athlete.';
COMMENT ON COLUMN features.daily.day IS 'The athlete''s local date.';
COMMENT ON COLUMN features.daily.sessions IS
    'Number of sessions; 0 on a rest day, and NULL, like the totals, in a gap of the log.';
COMMENT ON COLUMN features.daily.duration_min IS 'Total duration in minutes.';
COMMENT ON COLUMN features.daily.load IS 'Total load: minutes times intensity, or as logged.';
COMMENT ON COLUMN features.daily.max_intensity IS 'The hardest session, 0 to 10.';
COMMENT ON COLUMN features.daily.athlete_day_key IS 'The athlete and day as one key, for BI tools.';
COMMENT ON COLUMN features.daily.athlete_week_key IS 'The athlete and week as one key, for BI tools.';
