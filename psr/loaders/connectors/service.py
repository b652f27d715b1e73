"""The change detection that the connectors of web services share.

An activity is loaded as its original file and as a row of an activity list. The row has what users
edit later, such as the title and the rating, and supersedes an earlier row with the same start.
"""

import csv
import gzip
import io
import json
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

from psr.loaders.connectors.http_session import ServiceSession
from psr.loaders.connectors.interface import (
    Account,
    Change,
    FetchContext,
    ItemState,
    ResourceError,
    compute_version,
)
from psr.loaders.devices.archives import MAX_ENTRY_BYTES, read_limited
from psr.loaders.devices.formats import GZIP_SIGNATURE, detect_device_format

type Row = dict[str, Any]

CURSOR_KEY = "cursor"
EARLIEST_DAY = date(1980, 1, 1)
EDIT_WINDOW = timedelta(days=28)
NO_FILE_STATUSES = (404, 410, 422)


@dataclass(frozen=True)
class RemoteActivity:
    """`start_values` and `values` together are its row in the service's activity list.

    `values` is empty if it has no duration. `file_version` is None if it has no original file.
    """

    remote_id: str
    day: date
    start_values: Row
    values: Row
    file_version: str | None


class ServiceConnector(ABC):
    """A service with activities and daily readings."""

    session: ServiceSession
    full_sync_interval: timedelta
    reading_columns: Sequence[str]  # The date column, then those that identify the source profile.

    @abstractmethod
    def list_accounts(self) -> list[Account]: ...

    @abstractmethod
    def list_activities(
        self, account: Account, first_day: date, context: FetchContext
    ) -> list[RemoteActivity]: ...

    @abstractmethod
    def download_file(self, activity: RemoteActivity) -> bytes: ...

    @abstractmethod
    def write_activity_list(self, rows: list[Row], directory: Path) -> Path: ...

    @abstractmethod
    def fetch_reading_changes(
        self, account: Account, first_day: date, context: FetchContext
    ) -> Iterator[Change]:
        """Yield the result of `diff_readings` for the days from `first_day`."""

    def close(self) -> None:
        self.session.close()

    def fetch_changes(self, account: Account, context: FetchContext) -> Iterator[Change]:
        today, first_day = date.today(), context.since or EARLIEST_DAY
        last_full_day = today
        if cursor := context.states.get(CURSOR_KEY):
            stored_full_day = date.fromisoformat(cursor.detail)
            context.is_full |= today - stored_full_day >= self.full_sync_interval
            if not context.is_full:
                window_start = get_window_start(date.fromisoformat(cursor.version))
                first_day, last_full_day = max(first_day, window_start), stored_full_day
        activities = self.list_activities(account, first_day, context)
        yield from self._download_new_files(activities, context)
        yield from self._diff_activity_rows(activities, context)
        yield from self.fetch_reading_changes(account, first_day, context)
        if not context.errors:
            # The window follows the last activity, since a watch can upload weeks of them at once.
            last_day = min(today, max((activity.day for activity in activities), default=today))
            yield Change(None, {CURSOR_KEY: ItemState(str(last_day), str(last_full_day))})

    def _download_new_files(
        self, activities: list[RemoteActivity], context: FetchContext
    ) -> Iterator[Change]:
        for activity in activities:
            key = f"file {activity.remote_id}"
            if activity.file_version is None:
                continue
            if context.states.get(key) == (state := ItemState(activity.file_version)):
                continue
            try:
                content, suffix = _validate_download(self.download_file(activity))
            except ResourceError as error:
                if error.value in NO_FILE_STATUSES:
                    yield Change(None, {key: state})
                else:
                    context.errors.append(f"The activity of {activity.day}: {error}")
                continue
            name = f"{activity.day}-{quote(activity.remote_id, safe='')}{suffix}"
            (path := context.output_directory / name).write_bytes(content)
            yield Change(path, {key: state}, retry_on_failure=False)

    def _diff_activity_rows(
        self, activities: list[RemoteActivity], context: FetchContext
    ) -> Iterator[Change]:
        rows, states, edit_count = [], {}, 0
        for activity in filter(lambda activity: activity.values, activities):
            key, version = f"activity {activity.remote_id}", compute_version(activity.values)
            start_values, revision = activity.start_values, 0
            if previous := context.states.get(key):
                # A row with another start would be a second session, or restore a deleted one.
                start_values, revision = json.loads(previous.detail)
                if start_values != activity.start_values:
                    context.notes.append(
                        f"The activity of {activity.day} was moved at {self.session.service}. "
                        "Its session keeps the first start time."
                    )
                if previous.version == version:
                    continue
                revision, edit_count = revision + 1, edit_count + 1
            rows.append(start_values | activity.values | {"revision": revision or None})
            states[key] = ItemState(version, json.dumps([start_values, revision]))
        if rows:
            yield Change(
                self.write_activity_list(rows, context.output_directory), states, edit_count
            )

    def diff_readings(self, readings: dict[date, Row], context: FetchContext) -> Iterator[Change]:
        """Yield files for the new and edited days of `readings`, which covers whole months.

        The new days of a month form one file, and each day remains in its first file. An edit
        loads a new version of that file, which corrects its rows. If the file was undone, the
        edited day counts as new, so that the other days stay undone.
        """
        days_by_file: dict[str, list[date]] = defaultdict(list)
        changed_files, new_files = set(), dict[date, str]()
        for day, values in sorted(readings.items()):
            previous = context.states.get(f"readings {day}")
            if previous and previous.version == compute_version(values):
                days_by_file[previous.detail].append(day)
                continue
            if previous and context.is_loaded(context.output_directory / previous.detail):
                name = previous.detail
            elif values:
                suffix = f"-{compute_version([previous.detail, values])[:6]}" if previous else ""
                name = new_files.setdefault(day.replace(day=1), f"daily-{day}{suffix}.csv")
            else:
                continue
            days_by_file[name].append(day)
            changed_files.add(name)
        for name in sorted(changed_files):
            days, path = days_by_file[name], context.output_directory / name
            rows = [{self.reading_columns[0]: day} | readings[day] for day in days]
            write_csv(path, self.reading_columns, rows)
            states = {f"readings {d}": ItemState(compute_version(readings[d]), name) for d in days}
            yield Change(path, states)


def get_window_start(day: date) -> date:
    """Return the first day to check for edits, if the data was complete up to `day`."""
    return (day - EDIT_WINDOW).replace(day=1)


def write_csv(path: Path, leading_columns: Sequence[str], rows: list[Row]) -> None:
    """Write `rows` to `path`, with `leading_columns` even if no row has them."""
    columns = dict.fromkeys([*leading_columns, *(name for row in rows for name in row)])
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(columns))
        writer.writeheader()
        writer.writerows(rows)


def validate_records(document: Any, service: str) -> list[Row]:
    """Return `document` as a list of JSON objects. An empty response is an empty list."""
    if document is None:
        return []
    if isinstance(document, list) and all(isinstance(record, dict) for record in document):
        return document
    raise ResourceError(f"The response of {service} is not a list of records.")


def _validate_download(content: bytes) -> tuple[bytes, str]:
    """Return the file in `content`, and its suffix. Raise `ResourceError` if it is truncated."""
    try:
        if content.startswith(b"PK"):
            zipfile.ZipFile(io.BytesIO(content)).close()  # The directory is at the end.
            return content, ".zip"
        if content.startswith(GZIP_SIGNATURE):
            content = read_limited(gzip.GzipFile(fileobj=io.BytesIO(content)), MAX_ENTRY_BYTES)
    except OSError, EOFError, zlib.error, zipfile.BadZipFile:
        raise ResourceError("The download is truncated or damaged.") from None
    if not (device_format := detect_device_format(content)):
        raise ResourceError("The download is not a device file.")
    return content, device_format.suffix or ".csv"
