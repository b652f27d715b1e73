"""The drop-down list of targets. Its values are like event:1500m or reading:sleep."""

from typing import Any

from psr.errors import InvalidParameterError
from psr.formatting import humanize_identifier
from psr.jobs.targets import TargetSpec, list_available_targets
from psr.store.connection import Connection
from psr.store.queries.athlete_list import has_recorded_samples
from psr.store.queries.episodes import read_episodes
from psr.store.queries.name_lookup import Athlete

EFFORT_LABELS = {
    "fitness": "Fitness estimate",
    "1min": "Weekly best minute",
    "5min": "Weekly best 5 minutes",
    "20min": "Weekly best 20 minutes",
    "efficiency": "Aerobic efficiency",
}
TARGET_KINDS = ("event", "test", "reading", "effort")
type OptionGroups = dict[str, dict[str, str]]


def list_target_options(connection: Connection, athlete: Athlete | None) -> OptionGroups:
    """Return the targets of `athlete`, or of the squad, by group. The first is the default."""
    targets = list_available_targets(connection, athlete)
    has_recordings = athlete and has_recorded_samples(connection, athlete.id)
    groups = {
        "Races": {f"event:{name}": name for name in targets["event"]},
        "Tests": {f"test:{name}": name for name in targets["test"]},
        "From watch files": {
            f"effort:{key}": EFFORT_LABELS[key] for key in EFFORT_LABELS if has_recordings
        },
        "Readings": {
            f"reading:{key}": label for key, label in label_measures(targets["reading"]).items()
        },
    }
    if len(targets["event"]) > 1:
        groups["Races"] = {"event:": "All races"} | groups["Races"]
    return {name: group for name, group in groups.items() if group}


def list_onset_options(connection: Connection, athlete: Athlete | None) -> OptionGroups:
    """Return a group with the kinds of episode that `athlete` or the squad has, if any."""
    kinds = sorted(set(read_episodes(connection, athlete.id if athlete else None)["kind"]))
    return {"Onsets": {f"onset:{kind}": f"Onsets of {kind}" for kind in kinds}} if kinds else {}


def label_measures(names: list[str]) -> dict[str, str]:
    """Return a label for each of `names`, with readiness and HRV first."""
    ordered = sorted(names, key=lambda name: (name != "readiness", not name.startswith("hrv")))
    return {name: humanize_identifier(name) for name in ordered}


def select_option(groups: OptionGroups, value: str) -> str:
    """Return `value` if it is in `groups`, else the default, or "" if `groups` is empty."""
    values = [key for group in groups.values() for key in group]
    return value if value in values else next(iter(values), "")


def parse_target_arguments(value: str) -> dict[str, Any]:
    """Return the `Repository` keyword argument for the list's `value`."""
    kind, _, name = value.partition(":")
    if name and kind not in TARGET_KINDS:
        raise InvalidParameterError(
            "Choose the results from the list.", parameter="results", value=value
        )
    return {kind: name} if name else {}


def parse_target_spec(value: str) -> TargetSpec:
    return TargetSpec.from_arguments(*map(parse_target_arguments(value).get, TARGET_KINDS))
