"""An administrator's page for backups. Only the owner backs up, so it uses the server's login."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from psr.dashboard.forms import AdminContext
from psr.dashboard.logins import acquire_server_repository
from psr.errors import NotFoundError

router = APIRouter(prefix="/settings/backups")


@router.get("")
def show_backups(context: AdminContext) -> Response:
    with acquire_server_repository(context.request) as repository:
        status = repository.show_backups()
    return context.render_page("settings_backups.html", backups=status)


@router.post("/schedule")
def schedule_backups(
    context: AdminContext,
    interval_days: Annotated[int, Form()],
    max_count: Annotated[int, Form()],
) -> Response:
    with acquire_server_repository(context.request) as repository:
        repository.schedule_backups(interval_days, max_count)
    return context.redirect_to("/settings/backups", "Saved the schedule.")


@router.post("/download")
def download_new_backup(context: AdminContext) -> Response:
    """Send a new backup, of which the server retains no copy."""
    # If the backup or the transfer fails, the finalizer of `directory` deletes it.
    directory = TemporaryDirectory(prefix="psr-backup-")
    path = Path(directory.name) / f"psr-{datetime.now(UTC):%Y-%m-%d-%H%M%SZ}.dump"
    with acquire_server_repository(context.request) as repository:
        repository.backup(path)
    return FileResponse(path, filename=path.name, background=BackgroundTask(directory.cleanup))


@router.get("/files/{file_name}")
def download_scheduled_backup(context: AdminContext, file_name: str) -> Response:
    with acquire_server_repository(context.request) as repository:
        paths = {file.path.name: file.path for file in repository.show_backups().files}
    if file_name not in paths:
        raise NotFoundError("There is no such backup.", parameter="file_name", value=file_name)
    return FileResponse(paths[file_name], filename=f"psr-{file_name}")
