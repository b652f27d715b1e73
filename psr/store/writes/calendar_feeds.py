"""Insert, list, find and delete the rows of psr.calendar_feed."""

from typing import Any

from psycopg.rows import dict_row

from psr.store.connection import Connection
from psr.store.queries.name_lookup import Athlete
from psr.store.statements import fetch_value


def insert_feed(connection: Connection, athlete: Athlete, digest: bytes) -> int:
    """Insert a feed of the connected user, and return its id."""
    statement = t"""INSERT INTO psr.calendar_feed (athlete_id, member, digest)
                    VALUES ({athlete.id}, (psr.me()).name, {digest}) RETURNING id"""
    return fetch_value(connection, statement)


def list_feeds(connection: Connection, athlete: Athlete | None) -> list[dict[str, Any]]:
    query = t"""SELECT feed.id AS feed, name AS athlete, member AS "user", created_at
                FROM psr.calendar_feed AS feed JOIN psr.athlete ON athlete.id = athlete_id
                WHERE {athlete is None} OR athlete_id = {athlete.id if athlete else 0}
                ORDER BY feed.id"""
    with connection.cursor(row_factory=dict_row) as cursor:
        return cursor.execute(query).fetchall()


def delete_feed(connection: Connection, feed_id: int) -> bool:
    statement = t"DELETE FROM psr.calendar_feed WHERE id = {feed_id}"
    return bool(connection.execute(statement).rowcount)


def find_feed(connection: Connection, digest: bytes) -> tuple[Athlete, bool] | None:
    """Return the athlete of the feed `digest`, and whether the feed's user may read comments.

    Return None if there is no such feed, or its user can no longer see the athlete.
    """
    query = t"""
        SELECT athlete.id, athlete.name, feed.member IS NULL OR member.comments
        FROM psr.calendar_feed AS feed
        JOIN psr.athlete ON athlete.id = feed.athlete_id
        LEFT JOIN psr.member ON member.name = feed.member
        WHERE digest = {digest}
          AND (feed.member IS NULL OR member.all_athletes
               OR (feed.member, athlete.id) IN (SELECT squad.member, athlete_id FROM psr.squad))"""
    row = connection.execute(query).fetchone()
    return (Athlete(row[0], row[1]), row[2]) if row else None
