"""Read and write the zones' lower bounds, in percent of threshold. Zone 1 starts at 0."""

from collections.abc import Sequence

from psr.store.connection import Connection


def read_zone_bounds(connection: Connection) -> dict[str, list[float]]:
    """Return, by measure, the bounds from zone 2 on."""
    query = """SELECT measure, array_agg((100 * from_share)::numeric::float8 ORDER BY zone)
               FROM psr.zone WHERE zone > 1 GROUP BY measure ORDER BY measure"""
    return dict(connection.execute(query).fetchall())


def write_zone_bounds(connection: Connection, measure: str, percent: Sequence[float]) -> None:
    connection.execute(t"""
        UPDATE psr.zone SET from_share = ({list(map(float, percent))}::numeric[])[position] / 100
        FROM (SELECT zone, row_number() OVER (ORDER BY zone) AS position FROM psr.zone
              WHERE measure = {measure} AND zone > 1) AS bound
        WHERE zone.measure = {measure} AND zone.zone = bound.zone""")
