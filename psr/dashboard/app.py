"""Assemble the routers, middleware and error handlers."""

import importlib
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from anyio import to_thread
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import RedirectResponse, Response

from psr.dashboard import routers
from psr.dashboard.admission import THREAD_COUNT, RequestQueue, admit_request
from psr.dashboard.config import DashboardConfig
from psr.dashboard.connection_pool import ConnectionPool
from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.middleware import SecurityMiddleware
from psr.dashboard.rendering import render_error_page
from psr.dashboard.request_context import SessionExpiredError
from psr.dashboard.resumption import redirect_submission
from psr.dashboard.sessions import LoginRateLimiter, SessionStore
from psr.dashboard.task_queue import TaskQueue
from psr.errors import NotFoundError, PermissionDeniedError, PsrError
from psr.formatting import humanize_identifier
from psr.store.connection_state import DatabaseError, classify_database_error

ERROR_TITLE = "That did not work"


def create_app(config: DashboardConfig) -> FastAPI:
    """Return the ASGI application for `config`."""
    app = FastAPI(openapi_url=None, lifespan=_manage_workers, dependencies=[Depends(admit_request)])
    app.state.config, app.state.connection_pool = (
        config,
        ConnectionPool(reauthenticate=config.logins),
    )
    app.state.sessions, app.state.login_rate_limiter = SessionStore(), LoginRateLimiter()
    app.state.is_setup_complete = False
    for module in pkgutil.iter_modules(routers.__path__):
        app.include_router(importlib.import_module(f"{routers.__name__}.{module.name}").router)
    for error_class in PsrError, DatabaseError, HTTPException, RequestValidationError, Exception:
        app.add_exception_handler(error_class, _create_error_response)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(SecurityMiddleware, config, app.state.sessions)
    return app


@asynccontextmanager
async def _manage_workers(app: FastAPI) -> AsyncIterator[None]:
    """Create the queues of `app` at start-up, and close them and the pool at shutdown."""
    # A long analysis must not delay the tasks of the explorer and the plan editor.
    app.state.analysis_tasks, app.state.precompute_tasks = (
        TaskQueue(cache_size=200),
        TaskQueue(cache_size=24),
    )
    # Saves wait for a load's commit step, so its process must not have a low priority.
    app.state.load_tasks = TaskQueue(cache_size=1, niceness=0)
    app.state.upload_queue, app.state.save_queue = RequestQueue(), RequestQueue()
    to_thread.current_default_thread_limiter().total_tokens = THREAD_COUNT
    yield
    app.state.load_tasks.close()
    app.state.analysis_tasks.close()
    app.state.precompute_tasks.close()
    app.state.connection_pool.close()


def _create_error_response(request: Request, error: Exception) -> Response:
    """Return the page or redirect for an `error` that the handler of `request` raised."""
    if response := _create_database_error_page(error):
        return response
    match error:
        case SessionExpiredError():
            return redirect_submission(request) or RedirectResponse("/login", 303)
        case NotFoundError():
            return render_error_page(404, "Not found", DASHBOARD.format_message(error))
        case PsrError():
            status = 403 if isinstance(error, PermissionDeniedError) else 400
            return render_error_page(status, ERROR_TITLE, DASHBOARD.format_message(error))
        case RequestValidationError() if error.errors()[0]["loc"][0] != "path":
            text = " ".join(map(_format_validation_error, error.errors()))
            return render_error_page(400, ERROR_TITLE, f"{text} Go back and correct it.")
        case RequestValidationError() | HTTPException(status_code=404):
            return render_error_page(404, "Not found", "There is no page at this address.")
        case HTTPException():
            return render_error_page(error.status_code, ERROR_TITLE, error.detail)
    text = "The fault is PSR's. The details are in the window where PSR runs."
    return render_error_page(500, "Something went wrong", text)


def _create_database_error_page(error: Exception) -> Response | None:
    """Return the page for `error`, if it is or wraps a database error of a known category."""
    cause = error.__cause__ if isinstance(error, PsrError) else error
    if not isinstance(cause, DatabaseError):
        return None
    match classify_database_error(cause):
        case "permission":
            text = "Ask your administrator for access."
            return render_error_page(403, "Your login may not do that", text)
        case "unavailable":
            return render_error_page(503, "The store did not answer", "Try again in a moment.")
        case "invalid_value" if cause is error:
            text = f"The store refused a value: {cause.diag.message_primary or cause}."
            return render_error_page(400, ERROR_TITLE, text)
    return None


def _format_validation_error(details: dict[str, Any]) -> str:
    """Return a sentence for pydantic's error `details`, whose own text names types and patterns."""
    name, raw_value = humanize_identifier(str(details["loc"][1])), str(details["input"])
    if details["type"] == "missing":
        return f"The {name} is missing."
    if details["type"].startswith("date"):
        return f'"{raw_value[:40]}" is not a date. Write it like 2024-03-17.'
    if details["type"] == "string_too_long":
        return f"The {name} can have at most {details['ctx']['max_length']} characters."
    return f'The {name} cannot be "{raw_value[:40]}".'
