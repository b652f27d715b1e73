"""The base classes of job results, and the generic functions that psr.reporting implements."""

from functools import singledispatch
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any


@singledispatch
def render_result_text(result: Any) -> str:
    """Return `result` as text for a terminal."""
    return object.__repr__(result)


@singledispatch
def render_result_headline(result: Any) -> str:
    """Return a summary of `result` in one or two sentences."""
    raise NotImplementedError(type(result))


@singledispatch
def serialize_result(result: Any) -> dict[str, Any]:
    """Return `result` as a JSON object."""
    raise NotImplementedError(type(result))


@singledispatch
def render_result_html(result: Any) -> str:
    """Return `result` as a self-contained HTML page."""
    raise NotImplementedError(type(result))


class PrintableResult:
    """A result whose `str` and `repr` are the output of its command."""

    def __str__(self) -> str:
        return render_result_text(self)

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        """Return the result as a JSON object."""
        return serialize_result(self)


class Result(PrintableResult):
    """A result that also has an HTML report, which a notebook displays."""

    # Set if a result about one athlete depends on the data of the others.
    reads_other_athletes: bool = False

    @property
    def p_value(self) -> float | None:
        """The p-value of the headline's claim, adjusted within this result. None without a test."""
        return None

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the HTML report to `path`."""
        Path(path).write_text(render_result_html(self), encoding="utf-8")

    def _repr_html_(self) -> str:
        # The iframe isolates the report's CSS from the notebook's.
        style = "width: 100%; height: 50em; border: 0; background: white"
        report = escape(render_result_html(self))
        return f'<iframe sandbox style="{style}" srcdoc="{report}"></iframe>'
