"""Find the athletes with the same outcomes, and the scales of their loads."""

from collections.abc import Sequence

from psr.store.connection import Connection
from psr.store.queries.name_lookup import Athlete
from psr.store.queries.targets import TARGET_NAME_COLUMNS


def list_athletes_with_outcomes(
    connection: Connection, parameter: str, names: list[str]
) -> list[Athlete]:
    """Return the athletes with one of the `names` of `parameter`, by descending number of rows."""
    column, table = TARGET_NAME_COLUMNS[parameter]
    query = t"""SELECT athlete.id, athlete.name
                FROM psr.athlete JOIN psr.{table:i} AS outcome ON athlete_id = athlete.id
                WHERE outcome.{column:i} = ANY ({names})
                GROUP BY 1, 2 ORDER BY count(*) DESC, 2"""
    return [Athlete(*row) for row in connection.execute(query)]


def read_load_scales(
    connection: Connection, athletes: Sequence[Athlete]
) -> dict[int, tuple[str, float]]:
    """Return by id of `athletes` their load scale, and its factor to minutes times intensity."""
    query = t"""SELECT id, psr.get_load_scale(id), psr.get_session_rpe_per_unit(id)
                FROM unnest({[athlete.id for athlete in athletes]}::integer[]) AS id"""
    return {athlete_id: (name, factor) for athlete_id, name, factor in connection.execute(query)}
