"""Private links that carry one athlete's stored plan to a calendar application."""

import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import timedelta

import pandas as pd

from psr.errors import NotFoundError
from psr.jobs.entries.daily_entry import get_athlete_today
from psr.store.connection import Connection
from psr.store.queries import plans
from psr.store.queries.name_lookup import Athlete
from psr.store.queries.squad_overview import read_upcoming_races
from psr.store.writes import calendar_feeds

TOKEN_BYTES = 32
FEED_HISTORY = timedelta(days=28)


@dataclass(frozen=True)
class CalendarFeed:
    """A new feed. Only the digest of `token` is stored, so it cannot be shown again."""

    id: int
    athlete: str
    token: str = field(repr=False)

    @property
    def path(self) -> str:
        """The path of the feed on the dashboard."""
        return f"/feeds/{self.token}.ics"


@dataclass(frozen=True)
class FeedContent:
    athlete: Athlete
    sessions: pd.DataFrame
    race_names: dict[pd.Timestamp, str]


def create_feed(connection: Connection, athlete: Athlete) -> CalendarFeed:
    token = secrets.token_urlsafe(TOKEN_BYTES)
    feed_id = calendar_feeds.insert_feed(connection, athlete, _hash_token(token))
    return CalendarFeed(feed_id, athlete.name, token)


def revoke_feed(connection: Connection, feed_id: int) -> None:
    if not calendar_feeds.delete_feed(connection, feed_id):
        cause = f"There is no feed {feed_id} that you may revoke."
        raise NotFoundError(cause, parameter="feed", value=feed_id, hint=plans.REMOVED_HINT)


def read_feed(connection: Connection, token: str) -> FeedContent:
    """Return the plan that `token` gives access to, from `FEED_HISTORY` before today on."""
    if not (match := calendar_feeds.find_feed(connection, _hash_token(token))):
        raise NotFoundError("This calendar link is unknown, or has been revoked.")
    athlete, has_comments = match
    first_day = get_athlete_today(connection, athlete.id) - FEED_HISTORY
    sessions = plans.read_planned_sessions(connection, athlete, first_day)
    races = read_upcoming_races(connection, [athlete.id], first_day)
    return FeedContent(
        athlete,
        sessions if has_comments else sessions.assign(comment=None),
        {day: ", ".join(rows["name"]) for day, rows in races.groupby("day")},
    )


def _hash_token(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
