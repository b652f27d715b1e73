"""Read triathlon result lists, and link their names to athletes."""

import re

import pandas as pd

from psr.errors import InvalidParameterError, NotFoundError
from psr.store.connection import Connection
from psr.store.frames import read_frame
from psr.store.queries import name_lookup
from psr.store.queries.name_lookup import Athlete, find_athlete, normalize_name
from psr.store.writes.canonical_names import add_athlete


def list_races(connection: Connection) -> list[str]:
    return [race for (race,) in connection.execute("SELECT race FROM psr.triathlon_race")]


def find_race(connection: Connection, name: str | None) -> str:
    """Return the race that equals `name`, or the only one that contains all its tokens."""
    races, tokens = list_races(connection), _tokenize_name(name or "")
    matches = [race for race in races if set(tokens) <= set(_tokenize_name(race))]
    exact_matches = [race for race in matches if _tokenize_name(race) == tokens]
    if exact_matches or len(matches) == 1:
        return min(exact_matches or matches, key=lambda race: race != name)
    if name and matches:
        cause = f'"{name}" matches several races: {name_lookup.format_name_list(matches)}.'
        raise InvalidParameterError(cause, parameter="race", value=name)
    return name_lookup.resolve_name(name, races, "race")


def read_finishers(connection: Connection, race: str) -> pd.DataFrame:
    """Return the finishers of `race` by finish time, including rows with a quality flag."""
    query = t"""SELECT * FROM psr.triathlon_result
                WHERE race = {race} AND status = 'finished' AND finish_s IS NOT NULL
                ORDER BY finish_s, id"""
    return read_frame(connection, query)


def list_linked_names(connection: Connection, athlete_id: int | None) -> list[str]:
    query = t"SELECT name FROM psr.triathlon_link WHERE athlete_id = {athlete_id}"
    return [name for (name,) in connection.execute(query)]


def read_link_candidates(connection: Connection, athlete: str) -> pd.DataFrame:
    """Return the names linked to `athlete`, and up to 10 listed ones with all its name's tokens."""
    subject = find_athlete(connection, athlete)
    # Tokens are alphanumeric, so they need no escaping. A single letter is an initial.
    patterns = [rf"\m{token}" + r"\M" * (len(token) > 1) for token in _tokenize_name(subject.name)]
    query = t"""
        WITH link AS (SELECT name FROM psr.triathlon_link WHERE athlete_id = {subject.id}),
             listed AS (SELECT psr.name_key(name) AS key, min(name) AS name, count(*) AS results
                        FROM psr.triathlon_result WHERE name IS NOT NULL GROUP BY 1)
        SELECT link.name, coalesce(results, 0) AS results, true AS is_linked
        FROM link LEFT JOIN listed ON key = psr.name_key(link.name)
        UNION ALL
        (SELECT name, results, false FROM listed
         WHERE key ~ ALL ({patterns or None}::text[])
           AND key NOT IN (SELECT psr.name_key(name) FROM link)
         ORDER BY results DESC, name LIMIT 10)"""
    return read_frame(connection, query)


def read_athlete_results(connection: Connection, athlete: str) -> pd.DataFrame:
    """Return the id and race of each valid finish under the name `athlete` or its linked names.

    A list that has the name twice is ambiguous, and is skipped.
    """
    member = _find_squad_member(connection, athlete)
    names = list_linked_names(connection, member.id if member else None) or [athlete]
    query = t"""
        SELECT min(id) AS id, race,
               count(*) = 1 AND bool_and(status = 'finished' AND doubt IS NULL) AS is_valid
        FROM psr.triathlon_result
        WHERE psr.name_key(name) = ANY(ARRAY(SELECT psr.name_key(unnest({names}::text[]))))
        GROUP BY race ORDER BY min(day), race"""
    rows = read_frame(connection, query)
    if rows.empty and member is None:
        raise _build_unlisted_error("athlete", athlete)
    return rows[rows["is_valid"].eq(True)]


def link_athlete(connection: Connection, athlete: str, name: str, remove: bool = False) -> int:
    """Link `athlete`, who is created if new, to `name` in the result lists, or `remove` the link.

    Returns the number of result rows with that name.
    """
    has_name = t"psr.name_key(name) = psr.name_key({name})"
    query = t"SELECT min(name), count(*) FROM psr.triathlon_result WHERE {has_name:q}"
    canonical_name, row_count = connection.execute(query).fetchall()[0]
    if remove:
        athlete_id = find_athlete(connection, athlete).id
        statement = t"""DELETE FROM psr.triathlon_link
                        WHERE athlete_id = {athlete_id} AND {has_name:q}"""
        if not connection.execute(statement).rowcount:
            cause = f'{athlete} is not linked to "{name}".'
            raise NotFoundError(cause, parameter="name", value=name)
        return row_count
    if not row_count:
        raise _build_unlisted_error("name", name)
    with connection.transaction():
        if not _find_squad_member(connection, athlete):
            add_athlete(connection, " ".join(athlete.split()), None)
        athlete_id = find_athlete(connection, athlete).id
        connection.execute(t"""INSERT INTO psr.triathlon_link
                               VALUES ({athlete_id}, {canonical_name}) ON CONFLICT DO NOTHING""")
    return row_count


def _find_squad_member(connection: Connection, name: str) -> Athlete | None:
    athletes = name_lookup.list_athletes(connection)
    return next((a for a in athletes if normalize_name(a.name) == normalize_name(name)), None)


def _build_unlisted_error(parameter: str, name: str) -> NotFoundError:
    cause, hint = f'No result list has "{name}".', "Write the name as the lists do."
    return NotFoundError(cause, parameter=parameter, value=name, hint=hint)


def _tokenize_name(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"\.(csv|tsv|xlsx?|ods)$", "", normalize_name(name)))
