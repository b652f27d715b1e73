"""Public routes, which return no data: style sheets, scripts and the health check."""

from fastapi import APIRouter
from starlette.responses import FileResponse, PlainTextResponse, Response

from psr.dashboard import vega_bundle
from psr.dashboard.rendering import STATIC_DIRECTORY, render_template
from psr.errors import NotFoundError

router = APIRouter()
CACHE_HEADERS = {"Cache-Control": "max-age=31536000, immutable"}
MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webmanifest": "application/manifest+json",
}
# Its URL has no version, and it controls pages outside /static.
SERVICE_WORKER_HEADERS = {"Cache-Control": "no-cache", "Service-Worker-Allowed": "/"}


@router.get("/health")
async def check_health() -> Response:
    """Respond on the event loop, so that the check passes even if every thread is busy."""
    return PlainTextResponse("ok")


@router.get("/static/{name}")
def get_static_file(name: str) -> Response:
    if name == "vega.js":
        return Response(
            vega_bundle.start_bundling().result(),
            headers=CACHE_HEADERS,
            media_type=MEDIA_TYPES[".js"],
        )
    if name == "report.css":
        return Response(
            render_template(name), headers=CACHE_HEADERS, media_type=MEDIA_TYPES[".css"]
        )
    if path := {path.name: path for path in STATIC_DIRECTORY.iterdir()}.get(name):
        headers = SERVICE_WORKER_HEADERS if name == "service-worker.js" else CACHE_HEADERS
        return FileResponse(path, headers=headers, media_type=MEDIA_TYPES[path.suffix])
    raise NotFoundError("There is no such file.")
