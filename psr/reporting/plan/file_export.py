"""Export a plan as a spreadsheet that can be loaded again, or as an iCalendar file."""

import re
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from io import BytesIO
from os import PathLike
from pathlib import Path

import pandas as pd
lazy from icalendar import Calendar, Event, vText
lazy from xlsxwriter import Workbook

from psr.errors import InvalidParameterError
from psr.jobs.plan.run import PlanResult
from psr.reporting.plan.tables import format_race, format_session

# The header "planned_date" makes the loader store the rows as planned sessions.
HEADERS = {"day": "planned_date", "given_load": "load", "is_locked": "locked"}
OPTIONAL_HEADERS = ("load", "sport", "distance_m", "category", "structure", "example_day")
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def write_spreadsheet(plan: PlanResult, path: str | PathLike[str]) -> None:
    """Write the sessions of `plan` to `path`, which must end in .xlsx."""
    if Path(path).suffix.lower() != ".xlsx":
        cause, hint = "The spreadsheet is an Excel file.", f"Name it {Path(path).stem}.xlsx."
        raise InvalidParameterError(cause, parameter="spreadsheet", value=path, hint=hint)
    Path(path).write_bytes(build_spreadsheet(plan))


def write_calendar(plan: PlanResult, path: str | PathLike[str]) -> None:
    Path(path).write_bytes(build_calendar(plan))


def build_spreadsheet(plan: PlanResult) -> bytes:
    """Return an .xlsx workbook with a row for each scheduled session of `plan`."""
    rows = plan.scheduled_sessions.drop(columns="source").rename(columns=HEADERS)
    rows["locked"] = rows["locked"].map({True: "yes"})
    empty = [name for name in OPTIONAL_HEADERS if rows[name].isna().all()]
    rows = rows.drop(columns=empty)
    rows.insert(0, "athlete", plan.athlete.name)
    file = BytesIO()
    with Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet("Plan")
        sheet.write_row(0, 0, list(rows), workbook.add_format({"bold": True}))
        for row_index, cells in enumerate(rows.itertuples(index=False), 1):
            for column_index, cell in enumerate(cells):
                if isinstance(cell, str):  # `write` would convert some text to formulas or links.
                    sheet.write_string(row_index, column_index, cell)
                elif pd.notna(cell):
                    sheet.write(row_index, column_index, cell)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(rows.columns) - 1, 16)
    return file.getvalue()


def build_calendar(plan: PlanResult) -> bytes:
    """Return the iCalendar file of the scheduled sessions and the races of `plan`."""
    race_names = {event.day: event.name or "" for event in plan.events}
    return encode_calendar(plan.athlete.name, plan.scheduled_sessions, race_names)


def encode_calendar(
    name: str, all_sessions: pd.DataFrame, race_names: Mapping[pd.Timestamp, str]
) -> bytes:
    """Return an all-day event per day of the athlete `name`. A later import replaces each event."""

    class CalendarText(vText):
        def to_ical(self) -> bytes:
            # vText takes a literal backslash before "N" for a line break, so escape it separately.
            segments = CONTROL_CHARACTERS.sub(" ", self).split("\\")
            return b"\\\\".join(vText(segment).to_ical() for segment in segments)

    calendar = Calendar()
    calendar.add("prodid", "-//PSR//Performance Sports Repository//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", CalendarText(f"{name}: training plan"))
    for day in sorted({*all_sessions["day"], *race_names}):
        sessions = all_sessions[all_sessions["day"] == day]
        labels = list(map(format_session, sessions.itertuples()))
        if day in race_names:
            labels = [format_race(race_names[day]), *(text for text in labels if text != "rest")]
        event = Event()
        event.add("uid", str(uuid.uuid5(uuid.NAMESPACE_OID, f"psr plan {name} {day:%Y-%m-%d}")))
        event.add("dtstamp", datetime.now(UTC))
        event.add("dtstart", day.date())
        event.add("dtend", day.date() + timedelta(days=1))
        event.add("transp", "TRANSPARENT")
        event.add("summary", CalendarText(f"{name}: {'; '.join(labels)}"))
        if comments := "\n".join(sessions["comment"].dropna()):
            event.add("description", CalendarText(comments))
        calendar.add_component(event)
    return calendar.to_ical()
