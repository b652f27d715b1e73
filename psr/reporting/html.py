"""Render the report templates to self-contained HTML, with charts as inline SVG."""

import json
import threading
from functools import cache
from importlib import import_module
from typing import Any

import altair as alt
import vl_convert
from altair.utils.schemapi import debug_mode
from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from psr.errors import PsrError
from psr.formatting import format_number, pluralize
from psr.messages import COMMAND_LINE, Interface, Message, render_message
from psr.reporting.svg import render_svg
from psr.reporting.theme import apply_theme

_ALTAIR_LOCK = threading.Lock()  # Altair's row limit is one setting for all threads.


def render_template(template: str, **context: Any) -> str:
    """Render the file `template` of psr/reporting/templates with `context`, escaping all text."""
    with debug_mode(False):  # Otherwise Altair validates each part of a chart against its schema.
        return _get_environment().get_template(template).render(context)


def build_chart_specification(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """Return the Vega-Lite specification of `chart`, with the theme and inline data."""
    with _ALTAIR_LOCK, alt.data_transformers.disable_max_rows():
        return apply_theme(chart).to_dict(validate=False)


def get_style_fingerprint() -> str:
    """Return text that changes whenever the style sheet or the Vega version does."""
    return render_template("report.css") + vl_convert.get_vega_version()


def create_environment(loader: BaseLoader, interface: Interface = COMMAND_LINE) -> Environment:
    """Return a Jinja environment for the templates of `loader`.

    Messages and errors are rendered for `interface`, unless a template's context has its own.
    Templates get the modules whose functions they call from the global `import_module`.
    """
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_render_references,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"interface": interface, "import_module": import_module}
    environment.filters |= {
        "svg": _render_chart,
        "pluralize": pluralize,
        "format_number": format_number,
    }
    return environment


@pass_context
def _render_references(context: Context, value: object) -> object:
    if isinstance(value, PsrError):
        return value.render(context["interface"])
    return render_message(value, context["interface"]) if isinstance(value, Message) else value


def _render_chart(chart: alt.TopLevelMixin) -> Markup:
    """Return `chart` as SVG. One of a single view also has its specification, for the dashboard."""
    specification = build_chart_specification(chart)
    svg = Markup(render_svg(specification))
    if not specification.keys() & {"mark", "layer"} or "facet" in specification:
        return svg
    text = json.dumps(specification, separators=(",", ":"))
    return Markup('<div data-wide-chart="{}">{}</div>').format(text, svg)


@cache
def _get_environment() -> Environment:
    return create_environment(PackageLoader("psr.reporting"))
