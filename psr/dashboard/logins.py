"""Start, resume and end the logins of a dashboard that runs with logins.

`SessionStore` caches a login in memory. The store's row decides whether it is still valid.
"""

from contextlib import AbstractContextManager

from starlette.requests import Request
from starlette.responses import Response

from psr.dashboard.sessions import get_session_key
from psr.errors import PermissionDeniedError
from psr.jobs import login_sessions
from psr.jobs.users import sign_in
from psr.repository import Repository


def acquire_server_repository(request: Request) -> AbstractContextManager[Repository]:
    """Return a connection with the rights of the server's operator. The caller must authorize."""
    state = request.app.state
    return state.connection_pool.acquire_repository(state.config.db)


def authenticate_user(request: Request, name: str, password: str) -> str:
    """Return the database URL of the user `name`, subject to the rate limit of failed attempts."""
    state = request.app.state
    address = request.client.host if request.client else ""
    attempt = state.login_rate_limiter.record_attempt(address, name)
    database_url = sign_in(state.config.db, name, password)
    state.login_rate_limiter.record_success(attempt)
    return database_url


def start_login(
    request: Request, response: Response, name: str, password: str, database_url: str = ""
) -> None:
    """Replace the login of `request` with one of `name`, and set its cookie in `response`.

    `database_url` is the result of `authenticate_user`, if the caller has it.
    """
    state = request.app.state
    database_url = database_url or sign_in(state.config.db, name, password)
    with state.connection_pool.acquire_repository(database_url) as repository:
        login_sessions.delete_login(repository.connection, get_session_key(request))
        session_key = state.sessions.create_session(request, response, database_url)
        login_sessions.save_login(repository.connection, session_key, name, password)


def resume_login(request: Request) -> None:
    """Load the login of `request` into memory, if it is stored and its password is still valid."""
    state, session_key = request.app.state, get_session_key(request)
    with acquire_server_repository(request) as repository:
        if credentials := login_sessions.find_credentials(repository.connection, session_key):
            try:
                state.sessions.add_session(session_key, sign_in(state.config.db, *credentials))
            except PermissionDeniedError:
                login_sessions.delete_login(repository.connection, session_key)


def end_login(request: Request) -> None:
    with acquire_server_repository(request) as repository:
        login_sessions.delete_login(repository.connection, get_session_key(request))
    request.app.state.sessions.delete_session(request)
