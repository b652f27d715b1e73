"""Render the page templates. They share the reports' macros, but the browser draws charts."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup
from starlette.datastructures import URL
from starlette.responses import HTMLResponse

from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.navigation import list_settings_pages
from psr.formatting import format_date, format_quantity, format_race_time
from psr.reporting import html

STATIC_DIRECTORY = Path(__file__).with_name("static")


def render_template(template: str, **variables: Any) -> str:
    return get_environment().get_template(template).render(variables)


def render_error_page(
    status: int,
    title: str,
    text: str,
    next_url: str | None = "/",
    link_label: str = "Back to the start",
) -> HTMLResponse:
    """Return an error page with `status`, and a link to `next_url` unless that is None."""
    page = render_template(
        "error.html",
        request_context=None,
        title=title,
        text=text,
        next_url=next_url,
        link_label=link_label,
    )
    return HTMLResponse(page, status)


def sanitize_redirect_url(url: URL | str) -> str:
    """Return the path and query of `url`, or "/" if they could lead to another origin."""
    text = url if isinstance(url, str) else url.path + (f"?{url.query}" if url.query else "")
    is_local = text.startswith("/") and text[1:2] not in ("/", "\\") and text.isprintable()
    return text if is_local else "/"


def render_chart_placeholder(chart: Any) -> Markup:
    """Return the element in which the browser draws `chart`, with its height reserved."""
    specification = html.build_chart_specification(chart)
    height = specification.get("height")
    return Markup('<div class="chart" style="min-height: {}px" data-chart="{}"></div>').format(
        (height if isinstance(height, int) else 210) + 30,
        json.dumps(specification, separators=(",", ":")),
    )


def format_optional_number(value: Any, decimals: int = 0) -> str:
    return "" if pd.isna(value) else f"{value:,.{decimals}f}"


def format_optional_day(value: Any, weekday: bool = False) -> str:
    return "" if pd.isna(value) else format_date(value, weekday)


@cache
def get_environment() -> Environment:
    loader = ChoiceLoader([PackageLoader("psr.dashboard"), PackageLoader("psr.reporting")])
    environment = html.create_environment(loader, DASHBOARD)
    environment.filters |= {
        "svg": render_chart_placeholder,
        "format_decimal": format_optional_number,
        "format_date": format_optional_day,
    }
    environment.filters |= {
        "format_race_time": format_race_time,
        "format_quantity": format_quantity,
    }
    environment.tests["notna"] = pd.notna
    environment.globals["list_settings_pages"] = list_settings_pages
    environment.globals["is_offline_copy"] = False
    # Part of each static file's URL, so that browsers can cache the files until they change.
    static_content = b"".join(path.read_bytes() for path in sorted(STATIC_DIRECTORY.iterdir()))
    environment.globals["asset_version"] = hashlib.sha256(
        static_content + html.get_style_fingerprint().encode()
    ).hexdigest()[:12]
    return environment
