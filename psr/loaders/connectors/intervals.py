"""The connector for the API of intervals.icu, version 1."""

import os
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import quote

from psr.formatting import pluralize
from psr.loaders.connectors.http_session import ServiceSession
from psr.loaders.connectors.interface import Account, Change, FetchContext, ResourceError
from psr.loaders.connectors.service import (
    RemoteActivity,
    Row,
    ServiceConnector,
    validate_records,
    write_csv,
)

SERVICE = "intervals.icu"
DEFAULT_URL, URL_VARIABLE = "https://intervals.icu", "PSR_INTERVALS_URL"
PAGE_SIZE = 2000
START_FIELDS = ("start_date_local", "start_date")
# The API and the CSV export, which has a source profile, share these names.
VALUE_FIELDS = (
    *("name", "description", "type", "sub_type", "race", "moving_time", "elapsed_time", "icu_rpe"),
    *("distance", "total_elevation_gain", "average_heartrate", "max_heartrate", "device_watts"),
    *("icu_average_watts", "calories", "icu_joules", "icu_training_load"),
)
REQUESTED_FIELDS = ("id", "source", "file_type", "icu_hr_zone_times", *START_FIELDS, *VALUE_FIELDS)
# The service recomputes these for every later day after each activity. PSR has its own.
DERIVED_READINGS = {"ctl", "atl", "rampRate", "ctlLoad", "atlLoad"}
# If the flag is true, the value was not measured on that day.
PLACEHOLDER_FLAGS = {"weight": "tempWeight", "restingHR": "tempRestingHR"}


class IntervalsConnector(ServiceConnector):
    """Fetches the athletes whom the owner of `key` coaches or follows, and the owner."""

    full_sync_interval = timedelta(days=1)
    reading_columns = ("date", "sleepSecs", "restingHR")

    def __init__(self, key: str) -> None:
        self.session = ServiceSession(SERVICE)
        self.session.auth = ("API_KEY", key)
        self._base_url = f"{os.environ.get(URL_VARIABLE, DEFAULT_URL).rstrip('/')}/api/v1"

    def list_accounts(self) -> list[Account]:
        return [
            Account(
                str(record["id"]),
                " ".join((record.get("name") or "").split()) or str(record["id"]),
                can_join=record.get("icu_permission") != "READ",
            )
            for record in self._get_records("athletes")
            if record.get("icu_permission") != "NONE"
        ]

    def list_activities(
        self, account: Account, first_day: date, context: FetchContext
    ) -> list[RemoteActivity]:
        path, records = f"athlete/{quote(account.remote_id, safe='')}/activities", dict[str, Row]()
        query = {"oldest": str(first_day), "limit": PAGE_SIZE, "fields": ",".join(REQUESTED_FIELDS)}
        # The list is in descending order and has no cursor, so pages overlap by their last start.
        while page := self._get_records(path, query):
            previous_count = len(records)
            records |= {str(record["id"]): record for record in page if "id" in record}
            if len(page) < PAGE_SIZE or len(records) == previous_count:
                break
            query["newest"] = min(filter(None, (r.get("start_date_local") for r in page)))
        complete = [
            record
            for record in records.values()
            if record.get("type") or record.get("moving_time") or record.get("file_type")
        ]
        if stub_count := len(records) - len(complete):
            context.notes.append(
                f"Strava does not let {SERVICE} pass on {pluralize(stub_count, 'session')}. "
                f"Connect the watch to {SERVICE} directly."
            )
        return [_parse_activity(record) for record in complete]

    def download_file(self, activity: RemoteActivity) -> bytes:
        url = f"{self._base_url}/activity/{quote(activity.remote_id, safe='')}/file"
        return self.session.get(url).content

    def write_activity_list(self, rows: list[Row], directory: Path) -> Path:
        write_csv(path := directory / "activities.csv", START_FIELDS + VALUE_FIELDS, rows)
        return path

    def fetch_reading_changes(
        self, account: Account, first_day: date, context: FetchContext
    ) -> Iterator[Change]:
        path = f"athlete/{quote(account.remote_id, safe='')}/wellness"
        records = self._get_records(path, {"oldest": str(first_day)})
        readings = {date.fromisoformat(record["id"]): _parse_readings(record) for record in records}
        return self.diff_readings(readings, context)

    def _get_records(self, path: str, query: Row | None = None) -> list[Row]:
        response = self.session.get(f"{self._base_url}/{path}", params=query)
        try:
            return validate_records(response.json() if response.content else None, SERVICE)
        except ValueError:
            raise ResourceError(f"The response of {SERVICE} is not valid JSON.") from None


def _parse_activity(record: Row) -> RemoteActivity:
    values = {name: record[name] for name in VALUE_FIELDS if record.get(name) is not None}
    for zone, seconds in enumerate(record.get("icu_hr_zone_times") or (), start=1):
        values[f"hr_z{zone}_secs"] = seconds
    return RemoteActivity(
        str(record["id"]),
        date.fromisoformat(record["start_date_local"][:10]),
        {name: record.get(name) for name in START_FIELDS},
        values if values.get("moving_time") or values.get("elapsed_time") else {},
        None if record.get("source") == "STRAVA" else record.get("file_type"),
    )


def _parse_readings(record: Row) -> Row:
    """Return the measured numbers of a wellness `record`, including its custom fields."""
    return {
        name: value
        for name, value in record.items()
        if type(value) in (int, float)
        and name not in DERIVED_READINGS
        and not record.get(PLACEHOLDER_FLAGS.get(name, ""))
    }
