"""Render a plan that is applied to a group."""

from typing import Any

from psr.formatting import format_date
from psr.jobs.plan.assignment import Assignment, AssignmentResult
from psr.reporting.registration import register_renderers
from psr.reporting.serialization import serialize_daily_frame
from psr.reporting.text_layout import Table, format_table, join_paragraphs, wrap_lines, wrap_text


def format_headline(result: AssignmentResult) -> str:
    races = [f"{race.name} on {format_date(race.day)}" for race in result.races.itertuples()]
    return (
        f"{result.source.name}'s plan from {format_date(result.first_day)} to "
        f"{format_date(result.last_day)}, scaled by each athlete's usual weekly minutes."
    ) + f" Each athlete is entered for {', '.join(races)}." * bool(races)


def build_assignment_table(result: AssignmentResult) -> Table:
    rows = [
        [item.athlete.name, *_format_totals(item)] for item in result.assignments if not item.error
    ]
    return ["Athlete", "Scale", "Sessions", "Minutes", "Longest"], rows


def list_notes(result: AssignmentResult) -> list[str]:
    return [
        f"Skipped: {item.error}" if item.error else f"{item.athlete.name}: {' '.join(item.notes)}"
        for item in result.assignments
        if item.error or item.notes
    ]


def format_report(result: AssignmentResult) -> str:
    table = build_assignment_table(result)
    return join_paragraphs(
        wrap_text(format_headline(result)),
        format_table(table) if table[1] else "",
        wrap_lines(*list_notes(result)),
        "The plans are saved." if result.is_saved and table[1] else "",
    )


def serialize_assignments(result: AssignmentResult) -> dict[str, Any]:
    return {
        "athlete": result.source.name,
        "since": result.first_day.isoformat(),
        "until": result.last_day.isoformat(),
        "saved": result.is_saved,
        "races": serialize_daily_frame(result.races),
        "athletes": [
            {
                "athlete": item.athlete.name,
                "factor": item.factor,
                "error": item.error,
                "notes": list(item.notes),
                "sessions": [] if item.error else serialize_daily_frame(item.sessions),
            }
            for item in result.assignments
        ],
    }


def _format_totals(item: Assignment) -> list[str]:
    training = item.sessions[item.sessions["duration_min"] != 0]
    minutes = training["duration_min"].dropna()
    totals = [f"{minutes.sum():,.0f}", f"{minutes.max():.0f}"] if len(minutes) else ["", ""]
    return [f"{item.factor:.0%}", str(len(training)), *totals]


register_renderers(AssignmentResult, text=format_report, json=serialize_assignments)
