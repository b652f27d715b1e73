"""Open the listening socket and run the server."""

import gc
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import uvicorn

from psr.dashboard.app import create_app
from psr.dashboard.config import DashboardConfig
from psr.dashboard.scheduler import run_scheduler
from psr.errors import InvalidParameterError
from psr.messages import Parameter

DEFAULT_PORT = 8765


def run_server(
    config: DashboardConfig,
    port: int | None,
    certificate: Path | None,
    announce: Callable[[str], None],
) -> None:
    """Serve `config` until stopped, and call `announce` with the URL. `port` 0 is any free port."""
    server_config = uvicorn.Config(
        create_app(config),
        log_level="warning",
        access_log=False,  # It would contain the token.
        server_header=False,
        ws="none",
        ssl_certfile=certificate,
        timeout_graceful_shutdown=3,
    )
    server_config.load()
    gc.freeze()  # Otherwise each full collection scans the libraries' objects and delays a page.
    with create_listener(config.host, DEFAULT_PORT if port is None else port) as listener:
        announce(build_dashboard_url(config, listener, secure=bool(certificate)))
        # uvicorn raises the signal again once it has stopped. This lets Python clean up first.
        signal.signal(signal.SIGTERM, lambda signal_number, frame: sys.exit())
        with run_scheduler(config.db):
            uvicorn.Server(server_config).run([listener])


def create_listener(host: str, port: int) -> socket.socket:
    """Return a socket that listens on `host` and `port`."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InvalidParameterError(
            f"Cannot listen on {host}, port {port}: {error.strerror}.",
            parameter="port",
            value=port,
            hint=t"If a dashboard is running there, use that one. "
            t"Otherwise choose another {Parameter('port')}.",
        ) from None
    # Accepted sockets inherit this. Without it, a page's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def build_dashboard_url(
    config: DashboardConfig, listener: socket.socket, secure: bool = False
) -> str:
    """Return the URL that opens the dashboard on `listener`, with the token if one is needed."""
    host = {"0.0.0.0": "localhost", "::": "localhost"}.get(config.host, config.host)
    name = next(iter(config.host_names), f"[{host}]" if ":" in host else host)
    token = "" if config.logins else f"?token={config.token}"
    return f"http{'s' * secure}://{name}:{listener.getsockname()[1]}/{token}"
