"""Browser sessions and the sign-in rate limit, in memory. logins.py also stores the sessions."""

import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response

from psr.errors import LimitExceededError
from psr.jobs.login_sessions import IDLE_TIMEOUT
from psr.store.queries.name_lookup import normalize_name

IDLE_TIMEOUT_S = int(IDLE_TIMEOUT.total_seconds())
MAX_SESSIONS = 5000
RATE_LIMIT_WINDOW_MIN = 5
# Per address and name, per address, and per name.
MAX_FAILURES = (5, 30, 50)


@dataclass
class BrowserSession:
    database_url: str = field(repr=False)  # Can contain the user's password.
    notice: str = ""  # Shown once, on the next page.
    last_seen: float = field(default_factory=time.monotonic)
    state: dict[str, Any] = field(default_factory=dict)  # Kept between requests.


class SessionStore:
    def __init__(self) -> None:
        self._sessions: dict[str, BrowserSession] = {}
        self._lock = threading.Lock()

    def find_session(self, request: HTTPConnection) -> BrowserSession | None:
        """Return the unexpired session of `request`, and restart its idle timeout."""
        session = self._sessions.get(get_session_key(request))
        if not session or time.monotonic() - session.last_seen > IDLE_TIMEOUT_S:
            return None
        session.last_seen = time.monotonic()
        return session

    def create_session(self, request: HTTPConnection, response: Response, database_url: str) -> str:
        """Replace the session of `request` with one on `database_url`. Return its cookie's key."""
        self.delete_session(request)
        self.add_session(key := secrets.token_urlsafe(32), database_url)
        response.headers.append("set-cookie", _format_cookie(request, key))
        return key

    def add_session(self, key: str, database_url: str) -> None:
        """Add a session under `key`, unless a concurrent request has just done so."""
        with self._lock:
            if len(self._sessions) >= MAX_SESSIONS:
                del self._sessions[
                    min(
                        self._sessions,
                        key=lambda session_key: self._sessions[session_key].last_seen,
                    )
                ]
            session = self._sessions.setdefault(key, BrowserSession(database_url))
            session.last_seen = time.monotonic()

    def renew_cookie(self, request: HTTPConnection, headers: MutableHeaders) -> None:
        """Restart the cookie's lifetime in the response `headers`, if its session is still open."""
        # A cacheable response must not carry the session key.
        if headers["cache-control"] == "no-store" and self.find_session(request):
            key = get_session_key(request)
            headers.setdefault("set-cookie", _format_cookie(request, key))

    def delete_session(self, request: HTTPConnection) -> None:
        with self._lock:
            self._sessions.pop(get_session_key(request), None)


def get_session_key(request: HTTPConnection) -> str:
    """Return the value of the session cookie of `request`, or "" if it has none."""
    return request.cookies.get(_get_cookie_name(request), "")


def _get_cookie_name(request: HTTPConnection) -> str:
    """Return a name with the port of `request`, since browsers share cookies between ports."""
    return f"psr_{request.url.port or ''}"


def _format_cookie(request: HTTPConnection, key: str) -> str:
    """Return the value of the Set-Cookie header for the session `key`."""
    response, secure = Response(), request.url.scheme == "https"
    response.set_cookie(
        _get_cookie_name(request), key, IDLE_TIMEOUT_S, secure=secure, httponly=True
    )
    return response.headers["set-cookie"]


class RateLimitError(LimitExceededError):
    """Too many sign-in attempts have failed within `RATE_LIMIT_WINDOW_MIN`."""


type LoginAttempt = tuple[float, str, str]


class LoginRateLimiter:
    """Limits the rate of sign-ins. An attempt counts as a failure until it has succeeded."""

    def __init__(self) -> None:
        self._failures: deque[LoginAttempt] = deque()
        self._lock = threading.Lock()

    def record_attempt(self, address: str, name: str) -> LoginAttempt:
        """Record an attempt from `address` for the user `name`, or raise `RateLimitError`."""
        now, name = time.monotonic(), normalize_name(name)
        with self._lock:
            while self._failures and now - self._failures[0][0] > 60 * RATE_LIMIT_WINDOW_MIN:
                self._failures.popleft()
            by_address = [failure for failure in self._failures if failure[1] == address]
            by_name = [failure for failure in self._failures if failure[2] == name]
            both_count = sum(failure[2] == name for failure in by_address)
            counts = both_count, len(by_address), len(by_name)
            if any(count >= limit for count, limit in zip(counts, MAX_FAILURES, strict=True)):
                raise RateLimitError(
                    f"Too many attempts. Try again in {RATE_LIMIT_WINDOW_MIN} minutes."
                )
            self._failures.append(attempt := (now, address, name))
        return attempt

    def record_success(self, attempt: LoginAttempt) -> None:
        """Stop counting `attempt` as a failure."""
        with self._lock:
            if attempt in self._failures:
                self._failures.remove(attempt)
