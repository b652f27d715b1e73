"""Apply a plan to a group, and manage the calendar feeds of plans."""

from datetime import date
from importlib import import_module
from typing import Any

from psr.analyses.arguments import Names, as_list
from psr.repository.base import RepositoryBase
lazy from psr.jobs.date_arguments import parse_date_argument
lazy from psr.jobs.plan.assignment import AssignmentResult, assign_plan
lazy from psr.jobs.plan.feeds import CalendarFeed, create_feed, revoke_feed
lazy from psr.store.queries.name_lookup import find_athlete
lazy from psr.store.writes.calendar_feeds import list_feeds


class PlanMethods(RepositoryBase):
    def assign(
        self,
        athlete: str | None = None,
        to: Names = None,
        *,
        since: date | str | None = None,
        until: date | str | None = None,
        enter_races: bool = False,
        save: bool = False,
    ) -> AssignmentResult:
        """Apply an athlete's saved plan to a group, scaled to each athlete.

        Args:
            athlete: The athlete whose plan is applied.
            to: An athlete who gets the plan. Can be a list.
            since: The first day. Default: today.
            until: The last day. Default: the end of the plan.
            enter_races: Also enter these athletes for the plan's races.
            save: Store the plans. Without it, nothing changes.
        """
        import_module("psr.reporting.plan.assignment")
        return assign_plan(
            self.connection,
            athlete,
            as_list(to),
            since=parse_date_argument(since, "since") if since else None,
            until=parse_date_argument(until, "until") if until else None,
            enter_races=enter_races,
            save=save,
        )

    def add_feed(self, athlete: str | None = None) -> CalendarFeed:
        """Create a private calendar feed of a plan. Its `path` is available only in the result.

        Args:
            athlete: Not needed in a store of one athlete.
        """
        return create_feed(self.connection, find_athlete(self.connection, athlete))

    def feeds(self, athlete: str | None = None) -> list[dict[str, Any]]:
        """List your calendar feeds, or as an administrator everyone's, without their links.

        Args:
            athlete: Only the feeds of this athlete's plan.
        """
        subject = find_athlete(self.connection, athlete) if athlete else None
        return list_feeds(self.connection, subject)

    def remove_feed(self, feed: int) -> None:
        """Revoke a calendar feed.

        Args:
            feed: Its id, from `feeds`.
        """
        revoke_feed(self.connection, feed)
