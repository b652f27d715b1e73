"""What today_plan.html shows of one day of an athlete's plan."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from psr.dashboard.request_context import RequestContext
from psr.formatting import capitalize_first
from psr.reporting.plan.examples import Example, describe_examples
from psr.reporting.plan.tables import format_race, format_session
from psr.store.queries import plans
from psr.store.queries.name_lookup import Athlete
from psr.store.queries.squad_overview import read_upcoming_races

PREFIXES = {"am": "Morning: ", "pm": "Afternoon or evening: "}


@dataclass(frozen=True)
class PlannedItem:
    label: str
    comment: str | None = None
    example: Example | None = None


def list_planned_items(context: RequestContext, athlete: Athlete, day: date) -> list[PlannedItem]:
    """Return the races and the planned sessions of `athlete` on `day`."""
    connection = context.connection
    races = read_upcoming_races(connection, [athlete.id], day)
    items = [PlannedItem(format_race(r.name)) for r in races.itertuples() if r.day.date() == day]
    sessions = plans.read_planned_sessions(connection, athlete, day, day)
    sessions = sessions[sessions["duration_min"] != 0] if items else sessions
    for session in sessions.itertuples():
        example = None
        if pd.notna(example_day := session.example_day):
            rows = plans.read_example_sessions(connection, athlete, [example_day.date()])
            examples, key = describe_examples(rows), f"{example_day:%Y-%m-%d}"
            example = examples.get((key, session.sport)) or examples.get((key, ""))
        comment = session.comment if pd.notna(session.comment) else None
        label = capitalize_first(format_session(session._replace(part_of_day=None)))
        items.append(PlannedItem(PREFIXES.get(session.part_of_day, "") + label, comment, example))
    return items
