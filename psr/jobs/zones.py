"""Validate and store the bounds of the training zones, which all athletes share."""

from collections.abc import Sequence
from itertools import pairwise

from psr.errors import InvalidParameterError
from psr.store.connection import Connection
from psr.store.queries.zones import read_zone_bounds, write_zone_bounds
from psr.store.writes.members import require_admin

# The lower limit also rejects a fraction, such as 0.81, in place of a percentage.
MIN_PERCENT, MAX_PERCENT = 10, 300


def set_zone_bounds(connection: Connection, measure: str, percent: Sequence[float]) -> None:
    """Set the lower bounds of the zones of `measure` from zone 2 on, in `percent` of threshold."""
    require_admin(connection)
    stored = read_zone_bounds(connection)
    if measure not in stored:
        cause, hint = f'"{measure}" has no zones.', f"Use one of: {', '.join(stored)}."
        raise InvalidParameterError(cause, parameter="measure", value=measure, hint=hint)
    if len(percent) != len(stored[measure]):
        cause = f"Give {len(stored[measure])} bounds: one for each zone from zone 2 on."
    elif not all(MIN_PERCENT <= bound <= MAX_PERCENT for bound in percent):
        cause = f"Each bound must be {MIN_PERCENT} to {MAX_PERCENT}% of the threshold."
    elif any(lower >= upper for lower, upper in pairwise(percent)):
        cause = "Each zone must start above the previous one."
    else:
        return write_zone_bounds(connection, measure, percent)
    raise InvalidParameterError(cause, parameter="percent", value=percent)
