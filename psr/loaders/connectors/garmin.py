"""The connector for Garmin's Personal API, through its official client."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from garmin_personal_api import (
    GarminPersonalApiClient,
    GarminPersonalApiError,
    PersonalApiAuthenticator,
)

from psr.loaders.connectors.http_session import ServiceSession
from psr.loaders.connectors.interface import (
    Account,
    Change,
    FetchContext,
    ItemState,
    ResourceError,
    SourceError,
    compute_version,
)
from psr.loaders.connectors.service import (
    RemoteActivity,
    Row,
    ServiceConnector,
    get_window_start,
    validate_records,
)

SERVICE = "Garmin"
PAGE_SIZE = 99
MAX_RANGE_DAYS, MAX_SUMMARY_RANGE_DAYS = 28, 365
DEFAULT_READING_HISTORY = timedelta(days=335)  # With the rest of its month, at most a year.
SUMMARIES_KEY = "summaries"
# Garmin also lists a change of the profile's weight setting as a weighing.
UNMEASURED_WEIGHT_SOURCES = ("USER_SETTING", "CHANGE_LOG")


class GarminConnector(ServiceConnector):
    """Fetches the data of the athlete who owns `key`."""

    full_sync_interval = timedelta(days=7)
    reading_columns = ("calendarDate", "sleepTimeSeconds", "lastNightAvg")

    def __init__(self, key: str) -> None:
        self.session, self._key = ServiceSession(SERVICE), key

    @cached_property
    def _client(self) -> GarminPersonalApiClient:
        # The authenticator always writes the token to a file.
        with TemporaryDirectory() as directory:
            authenticator = PersonalApiAuthenticator(
                session=self.session, bearer_token_cache_file=Path(directory) / "token"
            )
            try:
                token = authenticator.obtain_token(self._key)
            except GarminPersonalApiError:
                raise SourceError(f"The response of {SERVICE} to the key is no token.") from None
        return GarminPersonalApiClient(token.access_token, session=self.session)

    def list_accounts(self) -> list[Account]:
        return [Account()]

    def list_activities(
        self, account: Account, first_day: date, context: FetchContext
    ) -> list[RemoteActivity]:
        records: dict[int, Row] = {}
        for offset in count(step=PAGE_SIZE):
            page = _get_records(
                self._client.search_activities,
                "activityList",
                start=offset,
                limit=PAGE_SIZE,
                start_date=first_day,
            )
            previous_count = len(records)
            records |= {record["activityId"]: record for record in page}
            if len(page) < PAGE_SIZE or len(records) == previous_count:
                break
        return [_parse_activity(record) for record in records.values()]

    def download_file(self, activity: RemoteActivity) -> bytes:
        try:
            return self._client.download_activity(activity.remote_id)
        except GarminPersonalApiError:
            raise ResourceError("The download is empty.") from None

    def write_activity_list(self, rows: list[Row], directory: Path) -> Path:
        path = directory / "summarizedActivities.json"
        path.write_text(json.dumps([{"summarizedActivitiesExport": rows}]))
        return path

    def fetch_reading_changes(
        self, account: Account, first_day: date, context: FetchContext
    ) -> Iterator[Change]:
        """Fetch sleep, HRV and weight only if the date or the recent daily summaries changed."""
        client, today = self._client, date.today()
        last_day = today + timedelta(days=1)  # The athlete's time zone can be ahead.
        history_start = (today - DEFAULT_READING_HISTORY).replace(day=1)
        first_day = max(first_day, context.since or history_start)
        if (previous := context.states.get(SUMMARIES_KEY)) and not context.is_full:
            first_day = max(first_day, get_window_start(date.fromisoformat(previous.detail)))

        def iter_records(method: Callable[..., Any], key: str, day_count: int) -> Iterator[Row]:
            for offset in range(0, (last_day - first_day).days + 1, day_count):
                start = first_day + timedelta(days=offset)
                end = min(last_day, start + timedelta(days=day_count - 1))
                yield from _get_records(method, key, start_date=start, end_date=end)

        summaries = list(iter_records(client.get_daily_summaries, "data", MAX_SUMMARY_RANGE_DAYS))
        recent = [
            s for s in summaries if (s.get("calendarDate") or "") >= str(today - timedelta(7))
        ]
        state = ItemState(compute_version(recent), str(today))
        if previous == state and not context.is_full:
            return
        readings: dict[date, Row] = defaultdict(dict)

        def add_reading(day: str | None, name: str, value: Any, divisor: int = 1) -> None:
            if day and type(value) in (int, float) and value > 0:
                readings[date.fromisoformat(day)][name] = value / divisor

        for record in summaries:
            day = record.get("calendarDate")
            add_reading(day, "restingValue", _get_nested(record, "heartRate.restingValue"))
            add_reading(day, "steps", _get_nested(record, "movement.steps.value"))
        for record in iter_records(client.get_daily_sleep_summaries, "data", MAX_RANGE_DAYS):
            day = record.get("calendarDate")
            add_reading(day, "sleepTimeSeconds", record.get("sleepTimeSeconds"))
            add_reading(day, "sleepScore", _get_nested(record, "sleepScores.overall.value"))
        for record in iter_records(client.get_daily_hrv_summaries, "hrvSummaries", MAX_RANGE_DAYS):
            add_reading(record.get("calendarDate"), "lastNightAvg", record.get("lastNightAvg"))
        weights = iter_records(
            client.get_weight_measurements, "dailyWeightSummaries", MAX_RANGE_DAYS
        )
        for record in weights:
            if _get_nested(record, "latestWeight.sourceType") not in UNMEASURED_WEIGHT_SOURCES:
                weight_g = _get_nested(record, "latestWeight.weight")
                add_reading(record.get("summaryDate"), "weight", weight_g, 1000)
        yield from self.diff_readings(readings, context)
        yield Change(None, {SUMMARIES_KEY: state})


def _get_records(method: Callable[..., Any], key: str, **arguments: Any) -> list[Row]:
    """Call the client's `method`, whose response is a list or has one under `key`."""
    try:
        document = method(**arguments)
    except ValueError:
        raise ResourceError(f"The response of {SERVICE} is not valid JSON.") from None
    return validate_records(document.get(key) if isinstance(document, dict) else document, SERVICE)


def _get_nested(record: Any, path: str) -> Any:
    for key in path.split("."):
        record = record.get(key) if isinstance(record, dict) else None
    return record


def _parse_activity(record: Row) -> RemoteActivity:
    """Convert `record` to the fields and units of the bulk export: milliseconds and centimetres."""
    local_start, utc_start = (
        datetime.fromisoformat(record.get(name) or record["startTimeLocal"]).replace(tzinfo=UTC)
        for name in ("startTimeLocal", "startTimeGMT")
    )
    values = {
        "name": record.get("activityName"),
        "activityType": _get_nested(record, "activityType.typeKey"),
        "avgHr": record.get("averageHR"),
        "avgPower": record.get("avgPower"),
    }
    for name, factor in ("duration", 1000), ("elapsedDuration", 1000), ("distance", 100):
        values[name] = record[name] * factor if record.get(name) else None
    return RemoteActivity(
        str(record["activityId"]),
        local_start.date(),
        {
            "startTimeLocal": local_start.timestamp() * 1000,
            "startTimeGmt": utc_start.timestamp() * 1000,
        },
        values if values["duration"] else {},
        None if record.get("isManualActivity") or record.get("manualActivity") else "original",
    )
