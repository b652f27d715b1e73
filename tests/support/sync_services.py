"""Loopback servers with the API of intervals.icu and Garmin's Personal API, and simulated data."""

import base64
import gzip
import io
import json
import re
import threading
import time
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.device_files import encode_fit, simulate_track

KEY = "s3cr3t-key-0123456789"


@dataclass
class Reply:
    """`missing_bytes` is how much less of `body` is sent than Content-Length declares."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    missing_bytes: int = 0


class FakeService:
    """`requests` has each path and Authorization header.

    `faults` maps a path pattern to the replies that precede the regular one. An entry can be a
    function, which is called and may return None for the regular reply.
    """

    def __init__(self):
        self.requests, self.faults, self.files, self.url = [], {}, {}, None

    def count_requests(self, pattern=""):
        return sum(bool(re.search(pattern, path)) for path, _ in self.requests)

    def handle_request(self, target, headers):
        url = urlsplit(target)
        self.requests.append((url.path, headers["Authorization"]))
        for pattern, replies in self.faults.items():
            if replies and re.search(pattern, url.path):
                reply = replies.pop(0)
                if reply := reply() if callable(reply) else reply:
                    return reply
        return self.route_request(url.path, dict(parse_qsl(url.query)), headers)

    def route_request(self, path, query, headers):
        return Reply(200, self.files[path]) if path in self.files else Reply(404)


class FakeIntervals(FakeService):
    def __init__(self):
        super().__init__()
        self.athletes, self.activities, self.wellness = [], defaultdict(list), defaultdict(list)

    def add_athlete(self, name, permission="WRITE"):
        athlete_id = f"i{len(self.athletes) + 1}"
        self.athletes.append({"id": athlete_id, "name": name, "icu_permission": permission})
        return athlete_id

    def add_activity(self, athlete_id, start, has_file=True, **fields):
        start = datetime.fromisoformat(start).isoformat()
        activity = {
            "id": f"i{1000 + sum(map(len, self.activities.values()))}",
            "start_date_local": start,
            "start_date": f"{start}Z",
            "type": "Run",
            "name": "Easy run",
            "moving_time": 600,
            "elapsed_time": 600,
            "distance": 1800.0,
            "source": "UPLOAD" if has_file else "MANUAL",
            "file_type": "fit" if has_file else None,
        } | fields
        if has_file:
            self.files[activity["id"]] = gzip.compress(encode_fit(simulate_track(start)))
        self.activities[athlete_id].append(activity)
        return activity

    def add_strava_stub(self, athlete_id, start):
        stub = {"id": "99", "start_date_local": start, "source": "STRAVA", "_note": "Unavailable"}
        self.activities[athlete_id].append(stub)

    def add_wellness(self, athlete_id, day, **fields):
        self.wellness[athlete_id].append(record := {"id": day, "ctl": 50.0, "hrv": None} | fields)
        return record

    def route_request(self, path, query, headers):
        if (
            headers["Authorization"]
            != f"Basic {base64.b64encode(f'API_KEY:{KEY}'.encode()).decode()}"
        ):
            return Reply(401, {"error": f"Bad credentials {headers['Authorization']}"})
        if headers["User-Agent"].startswith("python"):
            return Reply(403)
        match path.removeprefix("/api/v1/").split("/"):
            case ["athletes"]:
                return Reply(200, self.athletes)
            case ["athlete", athlete_id, "activities"] if "oldest" in query:
                fields = query["fields"].split(",")
                rows = [
                    {name: row[name] for name in fields if row.get(name) is not None}
                    for row in self.activities[athlete_id]
                    if query["oldest"] <= row["start_date_local"] <= query.get("newest", "9")
                ]
                rows.sort(key=lambda row: row["start_date_local"], reverse=True)
                return Reply(200, rows[: int(query["limit"])])
            case ["athlete", athlete_id, "wellness"]:
                return Reply(
                    200, [r for r in self.wellness[athlete_id] if r["id"] >= query["oldest"]]
                )
            case ["activity", activity_id, "file"] if activity_id in self.files:
                return Reply(200, self.files[activity_id])
        return Reply(404)


class FakeGarmin(FakeService):
    """`days` maps a date's text to its resting heart rate, sleep seconds, HRV and weight in g."""

    def __init__(self):
        super().__init__()
        claims = base64.urlsafe_b64encode(json.dumps({"exp": time.time() + 86_400}).encode())
        self.token, self.activities, self.days = f"e30.{claims.decode()}.c2ln", [], {}

    def add_activity(self, start, has_file=True, **fields):
        start = str(datetime.fromisoformat(start))
        activity = {
            "activityId": 1000 + len(self.activities),
            "activityName": "Easy run",
            "startTimeLocal": start,
            "startTimeGMT": start,
            "activityType": {"typeId": 1, "typeKey": "running"},
            "duration": 600.0,
            "distance": 1800.0,
            "isManualActivity": not has_file,
        } | fields
        if has_file:
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                archive.writestr("ACTIVITY.fit", encode_fit(simulate_track(start)))
            path = f"/download-service/files/activity/{activity['activityId']}"
            self.files[path] = buffer.getvalue()
        self.activities.append(activity)
        return activity

    def route_request(self, path, query, headers):
        if path == "/personalapitoken-service/personal-api/personal-api-key/token":
            is_valid = headers["Authorization"] == f"ApiKey {KEY}"
            return Reply(200, self.token.encode()) if is_valid else Reply(401, dict(headers))
        if headers["Authorization"] != f"Bearer {self.token}":
            return Reply(401)
        if path == "/activitylist-service/activities/search/activities":
            rows = [row for row in self.activities if row["startTimeLocal"] >= query["startDate"]]
            rows.sort(key=lambda row: row["startTimeLocal"], reverse=True)
            return Reply(200, rows[int(query["start"]) :][: int(query["limit"])])
        if path.startswith("/download-service/"):
            return super().route_request(path, query, headers)
        first, last = re.findall(r"\d{4}-\d\d-\d\d", f"{path} {query}")
        day_count = (date.fromisoformat(last) - date.fromisoformat(first)).days + 1
        if not 0 < day_count <= (366 if "dailysummaries" in path else 28):
            return Reply(400)
        days = {day: values for day, values in self.days.items() if first <= day <= last}
        return self.build_readings(path.split("/")[1], days) if days else Reply(204)

    def build_readings(self, service, days):
        key, build_record = {
            "usersummary-service": ("data", lambda v: {"heartRate": {"restingValue": v[0]}}),
            "sleep-service": (None, lambda v: {"sleepTimeSeconds": v[1]}),
            "hrv-service": ("hrvSummaries", lambda v: {"lastNightAvg": v[2]}),
            "weight-service": (
                "dailyWeightSummaries",
                lambda v: {"latestWeight": {"weight": v[3]}},
            ),
        }[service]
        date_key = "summaryDate" if service == "weight-service" else "calendarDate"
        records = [{date_key: day} | build_record(values) for day, values in days.items()]
        return Reply(200, {key: records} if key else records)


@contextmanager
def serve_fake(service):
    """Serve `service` on a free loopback port, which is in its `url`, and yield it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = service.handle_request(self.path, self.headers)
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in (reply.headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body[: len(body) - reply.missing_bytes])

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        service.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield service
        finally:
            server.shutdown()
