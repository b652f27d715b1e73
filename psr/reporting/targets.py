"""Describe the target of an analysis: its rows, normalisation and exclusions."""

from psr.formatting import (
    append_unit,
    capitalize_first,
    format_date,
    humanize_identifier,
    pluralize,
)
from psr.jobs.targets import Target
from psr.store.feature_catalog import MAX_WINDOW_DAYS

MIN_COUNT_FOR_COVERAGE_NOTE = 10
BASIS_SENTENCES = {
    "record": "Times are taken relative to each venue's record.",
    "own best": "Times are taken relative to the athlete's own best.",
    "median": "Each form of the test is taken relative to its own median.",
    None: "",
}
SHARED_ERROR_SENTENCE = (
    "Intensity and load come from heart rate and share its errors with this outcome, so they are "
    "not tested unless you name them."
)


def describe_rows(target: Target) -> str:
    """Return the row count and date range of `target`: '60 races from 4 Jan 2020 to 6 Mar 2024'."""
    days = target.days
    span = f" from {format_date(days.min())} to {format_date(days.max())}" if len(days) else ""
    return pluralize(len(days), target.kind) + span


def describe_exclusions(target: Target) -> str:
    """Return sentences on the excluded rows of `target`, its selection and its inputs, or ""."""
    counts = target.left_out["reason"].value_counts()
    parts = (f"{pluralize(count, target.kind)} ({reason})" for reason, count in counts.items())
    sentences = (
        f"Left out: {'; '.join(parts)}." if len(counts) else "",
        _describe_partial_coverage(target),
        target.default_reason,
        SHARED_ERROR_SENTENCE if target.shares_heart_rate_errors else "",
    )
    return " ".join(filter(None, sentences))


def _describe_partial_coverage(target: Target) -> str:
    if (count := target.partly_covered_count) < MIN_COUNT_FOR_COVERAGE_NOTE:
        return ""
    return (
        f"Of these, {count:,} are from the first {MAX_WINDOW_DAYS} days of a log, or those after a "
        "long gap in it. If a gap was rest, list its days as rest in the log."
    )


def format_axis_title(target: Target) -> str:
    """Return the title of an axis that shows `target.y`."""
    if target.basis:
        return f"{'Time' if target.kind == 'race' else target.name} ÷ {target.basis}"
    return append_unit(capitalize_first(humanize_identifier(target.name)), target.unit)
