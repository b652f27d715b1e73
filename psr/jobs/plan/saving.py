"""Save a proposal, or an edited plan with optimistic locking by day."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self

import pandas as pd

from psr.errors import StaleWriteError
from psr.jobs.plan.run import PlanResult
from psr.store.connection import Connection
from psr.store.queries import plans
from psr.store.queries.name_lookup import Athlete
from psr.store.queries.squad_overview import read_upcoming_races
from psr.store.writes.locks import save_transaction


@dataclass(frozen=True)
class PlanVersion:
    """What was `stored` and what was `displayed` when the editor opened, from `describe_days`.

    They differ on days without a saved plan, which the editor fills with suggested sessions.
    """

    stored: dict[str, str] = field(default_factory=dict)
    displayed: dict[str, str] = field(default_factory=dict)

    def acknowledge(self, stored_days: dict[str, str]) -> Self:
        """Return the version of an editor that has also displayed `stored_days`."""
        return type(self)(self.stored | stored_days, self.displayed | stored_days)

    def merge(self, other: PlanVersion) -> Self:
        return type(self)(self.stored | other.stored, self.displayed | other.displayed)

    def select_days(self, days: Collection[str]) -> Self:
        return type(self)(
            {day: text for day, text in self.stored.items() if day in days},
            {day: text for day, text in self.displayed.items() if day in days},
        )


def describe_days(sessions: pd.DataFrame) -> dict[str, str]:
    """Map each ISO date in `sessions` to a text that changes whenever its training does."""
    descriptions: dict[str, list[str]] = {}
    locked_days = set()
    for row in sessions.itertuples():
        day_descriptions = descriptions.setdefault(day := f"{row.day:%Y-%m-%d}", [])
        if description := _describe_session(row):
            day_descriptions.append(description)
        if row.is_locked:
            locked_days.add(day)
    return {
        day: (" and ".join(sorted(texts)) or "rest") + " (locked)" * (day in locked_days)
        for day, texts in descriptions.items()
    }


def save_draft(
    connection: Connection, athlete: Athlete, draft: pd.DataFrame, version: PlanVersion
) -> None:
    """Store the days of `draft` that were edited since `version`, and those never yet saved.

    Raises `StaleWriteError`, keyed by ISO date, if an edited day has also changed in the store.
    """
    with save_transaction(connection, athlete.id):
        stored = describe_days(plans.read_planned_sessions(connection, athlete))
        submitted = describe_days(draft)
        differing = {day for day in submitted if submitted[day] != stored.get(day)}
        edited = {day for day in differing if submitted[day] != version.displayed.get(day)}
        outdated = {day for day in differing if stored.get(day, "") != version.stored.get(day, "")}
        if conflicts := sorted(edited & outdated):
            raise StaleWriteError({day: stored.get(day, "") for day in conflicts})
        days = edited | (differing - outdated - stored.keys())
        plans.replace_days(connection, athlete, draft[draft["day"].isin(pd.to_datetime([*days]))])


def save_plan(connection: Connection, plan: PlanResult) -> None:
    """Store the proposed days of `plan`, and enter its races."""
    proposed = plan.sessions[plan.sessions["source"] == "proposed"]
    athlete = plan.athlete
    with save_transaction(connection, athlete.id):
        plans.replace_days(connection, athlete, proposed)
        entered_days = set(read_upcoming_races(connection, [athlete.id], date.min)["day"])
        for event in plan.events:
            if event.day not in entered_days:
                plans.enter_race(connection, athlete, event.day.date(), event.name or "Race")


def _describe_session(row: Any) -> str:
    """Return "" for a row without training, such as a listed rest day."""
    amounts = row.duration_min, row.given_load, row.distance_m
    if row.duration_min == 0 or not any(pd.notna(amount) and amount > 0 for amount in amounts):
        return ""
    needs_load = pd.isna(row.duration_min) or pd.isna(row.intensity)
    parts = [
        ("{}", row.part_of_day),
        ("{}", row.sport),
        ("{}", row.type),
        ("({})", row.category),
        ("{:g} min", row.duration_min),
        ("at {:g}", row.intensity),
        ("load {:g}", row.given_load if needs_load else None),
        ("over {:g} m", row.distance_m),
        ("with {}", row.structure),
        ("as on {:%Y-%m-%d}", row.example_day),
    ]
    text = " ".join(pattern.format(value) for pattern, value in parts if pd.notna(value))
    return " ".join(text.split())
