"""The HTTP session of the service connectors. Garmin's client requires a `requests.Session`."""

import time
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from psr.loaders.connectors.interface import ResourceError, SourceError

TIMEOUT_S = 30
MIN_REQUEST_INTERVAL_S = 0.11  # intervals.icu allows 10 requests a second.
RETRY_DELAYS_S = (1.0, 4.0)
MAX_WAIT_S = 30
DEFAULT_RETRY_AFTER_S = 900
MAX_CONSECUTIVE_FAILURES = 5
RETRY_AFTER_PARSER = Retry(retry_after_max=7 * 86_400)


class ServiceSession(requests.Session):
    """Paces and retries requests to `service`, and raises `SourceError` or `ResourceError`.

    No message quotes a response or a library's exception, since either can contain the key.
    `requests` removes the Authorization header from a redirect to another host, port or scheme.
    """

    def __init__(self, service: str) -> None:
        super().__init__()
        self.service, self._next_request_time, self._failure_count = service, 0.0, 0
        self.headers["User-Agent"] = f"PSR/{version('performance-sports-repository')}"
        self.auth = lambda request: request  # Otherwise ~/.netrc replaces the Authorization header.

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        options["timeout"] = TIMEOUT_S
        for delay_s in (*RETRY_DELAYS_S, None):
            time.sleep(max(0.0, self._next_request_time - time.monotonic()))
            self._next_request_time = time.monotonic() + MIN_REQUEST_INTERVAL_S
            try:
                response = super().request(*arguments, **options)
            except requests.RequestException as error:
                cause = f"The request to {self.service} failed ({type(error).__name__})."
            else:
                if response.status_code < 500 and response.status_code != 429:
                    self._failure_count = 0
                    return self._validate_status(response)
                cause = f"{self.service} answered HTTP {response.status_code}."
                delay_s = self._get_retry_delay(response, delay_s)
            if delay_s is not None:
                self._next_request_time = time.monotonic() + max(delay_s, MIN_REQUEST_INTERVAL_S)
        self._failure_count += 1
        is_down = self._failure_count >= MAX_CONSECUTIVE_FAILURES
        raise (SourceError if is_down else ResourceError)(cause)

    def _validate_status(self, response: requests.Response) -> requests.Response:
        status = response.status_code
        if status == HTTPStatus.UNAUTHORIZED and not _has_left_service(response):
            cause = f"{self.service} rejected the key (HTTP 401), which may have expired."
            raise SourceError(cause, hint="Replace it with a new key.")
        if not response.ok:
            raise ResourceError(f"{self.service} answered HTTP {status}.", value=status)
        return response

    def _get_retry_delay(
        self, response: requests.Response, default_s: float | None
    ) -> float | None:
        """Return the seconds until a retry, or raise if the source must be suspended instead.

        `default_s` is None after the last attempt.
        """
        try:
            delay_s = RETRY_AFTER_PARSER.parse_retry_after(response.headers.get("Retry-After", ""))
        except InvalidHeader:
            if response.status_code != HTTPStatus.TOO_MANY_REQUESTS or default_s is not None:
                return default_s
            delay_s = DEFAULT_RETRY_AFTER_S
        if default_s is not None and delay_s <= MAX_WAIT_S:
            return delay_s
        retry_at = datetime.now(UTC) + timedelta(seconds=delay_s)
        error = SourceError(
            f"{self.service} accepts no requests until {retry_at:%Y-%m-%d %H:%M} UTC "
            f"(HTTP {response.status_code}). The first sync after that continues."
        )
        error.retry_at = retry_at
        raise error


def _has_left_service(response: requests.Response) -> bool:
    return bool(response.history) and "Authorization" not in response.request.headers
