"""Render the squad's flags and races on one morning."""

from typing import Any

import pandas as pd

from psr.formatting import (
    capitalize_first,
    format_date,
    format_number,
    humanize_identifier,
    pluralize,
)
from psr.jobs.flags.signals import SIGNAL_LABELS, Flag, Observation
from psr.jobs.squad_overview import SquadOverview
from psr.methods.baseline_scores import RUN_DAYS
from psr.reporting.registration import register_renderers
from psr.reporting.serialization import serialize_frame
from psr.reporting.text_layout import Table, join_paragraphs, join_sentences, wrap_text

MAX_LISTED_RACES = 8
ACRONYMS = {"hrv", "rmssd", "sdnn", "rhr", "hr"}
UNIT_LABELS = {"h": "(h)", "ms": "(ms)", "bpm": "(bpm)", "kg": "(kg)", "pct": "(%)"}
BAND_AXIS_SDS = 6  # The half-width of the axis on which a flag's value is drawn.
JSON_COLUMNS = [
    *("athlete", "day", "is_assessed", "marked", "acute_load", "acute_chronic_ratio", "form"),
    "silent_days",
]


def format_signal(signal: str) -> str:
    words = humanize_identifier(SIGNAL_LABELS.get(signal) or signal.partition(":")[2]).split()
    if len(words) > 1:
        words[-1] = UNIT_LABELS.get(words[-1], words[-1])
    return " ".join(word.upper() if word in ACRONYMS else word for word in words)


def format_band(observation: Observation) -> str:
    digits = 3 if abs(observation.value) >= 10 else 2
    return " to ".join(format_number(end, digits) for end in observation.band or ())


def describe_flag(flag: Flag) -> str:
    """Return one sentence with the value of `flag` and what is usual for its athlete."""
    value, name = format_number(flag.value), format_signal(flag.signal)
    if flag.signal == "silence":
        return f"Nothing logged for {pluralize(int(flag.value), 'day')}."
    if flag.components:
        parts = (f"{format_signal(p.signal)} {format_number(p.value)}" for p in flag.components)
        return f"Several readings are worse than usual: {', '.join(parts)}."
    if flag.is_report and flag.measure == "availability":
        return "Can train only partly." if flag.value else "Cannot train."
    if flag.is_report:
        return "Reports illness." if flag.measure == "illness" else f"Reports {name} of {value}."
    if flag.bound is not None:
        side = "below" if flag.value < flag.bound else "above"
        bound = format_number(flag.bound)
        return f"{capitalize_first(name)} is {value}, {side} the limit of {bound}."
    if flag.signal == "load":
        ratio = f"{flag.value:.1f} times" if flag.value > 1 else f"{flag.value:.0%} of"
        return f"The last 7 days' load is {ratio} the four-week average."
    direction = "high" if flag.value > sum(flag.band or ()) / 2 else "low"
    duration = f" over {RUN_DAYS} days: now" if flag.is_run else ":"
    return f"Unusually {direction} {name}{duration} {value}, against a usual {format_band(flag)}."


def compute_band_position(flag: Flag) -> float:
    """Return the position of `flag` from 0 to 1, on an axis that is centred on its band."""
    low, high = flag.band or (0, 1)
    z = (2 * flag.value - low - high) / (high - low)
    return min(max((1 + z / BAND_AXIS_SDS) / 2, 0), 1)


def format_title(overview: SquadOverview) -> str:
    return f"Squad on {format_date(overview.day, weekday=True)}"


def format_headline(overview: SquadOverview) -> str:
    if count := len(overview.flagged_athletes):
        return f"{pluralize(count, 'athlete needs', 'athletes need')} a look"
    return "Nobody needs a look" if overview.athletes["is_assessed"].any() else "Nothing to judge"


def describe_coverage(overview: SquadOverview) -> str:
    """Describe the athletes of `overview` who have no flag."""
    rows = overview.athletes
    is_assessed = rows["is_assessed"][
        rows["flags"].map(len) + rows["dismissed_flags"].map(len) == 0
    ]
    usual_count, unknown_count = int(is_assessed.sum()), len(is_assessed) - int(is_assessed.sum())
    return join_sentences(
        f"{pluralize(usual_count, 'athlete has', 'athletes have')} nothing unusual."
        if usual_count
        else "",
        f"{pluralize(unknown_count, 'athlete has', 'athletes have')} too little recent data to "
        "compare."
        if unknown_count
        else "",
    )


def describe_day(overview: SquadOverview) -> str:
    text = "Nothing was logged in the last four weeks, so this is the morning after the logs end."
    return text if overview.is_past else ""


def build_race_table(overview: SquadOverview) -> Table:
    rows = [
        [
            format_date(entries["day"].iloc[0]),
            entries["name"].iloc[0],
            ", ".join(entries["athlete"]),
        ]
        for _, entries in overview.races.groupby(["day", "name"])
    ]
    return ["Date", "Race", "Athletes"], rows[:MAX_LISTED_RACES]


def format_report(overview: SquadOverview) -> str:
    flagged = (
        "\n".join(
            [
                row["athlete"] + (f" ({row['marked']})" if pd.notna(row["marked"]) else ""),
                *(wrap_text(describe_flag(flag), "  ") for flag in row["flags"]),
            ]
        )
        for row in overview.flagged_athletes.to_dict("records")
    )
    races = (wrap_text("{}, {}: {}".format(*row), "  ") for row in build_race_table(overview)[1])
    return join_paragraphs(
        f"{format_title(overview)}\n{format_headline(overview)}.",
        describe_day(overview),
        *flagged,
        describe_coverage(overview),
        "\n".join(["Next races", *races]) if len(overview.races) else "",
    )


def serialize_flag(flag: Flag) -> dict[str, Any]:
    return {
        "kind": flag.kind,
        "signal": flag.signal,
        "measure": flag.measure,
        "day": flag.day.isoformat(),
        "value": flag.value,
        "band": flag.band and list(flag.band),
        "score": flag.score,
        "text": describe_flag(flag),
    }


def serialize_overview(overview: SquadOverview) -> dict[str, Any]:
    athletes = serialize_frame(overview.athletes[JSON_COLUMNS])
    for column in "flags", "dismissed_flags":
        for athlete, flags in zip(athletes, overview.athletes[column], strict=True):
            athlete[column] = list(map(serialize_flag, flags))
    races = serialize_frame(overview.races[["athlete", "day", "name"]])
    return {"day": overview.day.isoformat(), "athletes": athletes, "races": races}


register_renderers(
    SquadOverview,
    text=format_report,
    json=serialize_overview,
    headline=format_headline,
    template="squad_overview.html",
)
