-- A BI tool relates two tables by one column, so these keys combine an athlete and a date.
CREATE OR REPLACE FUNCTION psr.build_day_key(athlete_id integer, day date) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN athlete_id * 10000000::bigint + CASE WHEN isfinite(day) THEN day - date '0001-01-01' END;
COMMENT ON FUNCTION psr.build_day_key IS 'The athlete_day_key of an athlete and a date.';

CREATE OR REPLACE FUNCTION psr.get_week_start(day date) RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN date_trunc('week', day::timestamp)::date;
COMMENT ON FUNCTION psr.get_week_start IS 'The Monday of the week of a date.';
