-- A reading changes daily, but one session stays in the load ratio for a week.
CREATE OR REPLACE FUNCTION psr.is_dismissal_active(signal text, dismissed_on date, day date)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN day - dismissed_on BETWEEN 0 AND CASE WHEN starts_with(signal, 'reading') THEN 2 ELSE 6 END;

COMMENT ON FUNCTION psr.is_dismissal_active IS
    'Whether a dismissal holds on a day: for 3 days for readings, and 7 for other signals.';
