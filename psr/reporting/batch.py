"""Render the outcomes of one analysis for every athlete."""

from typing import Any, get_args

from psr.formatting import pluralize
from psr.jobs.batch import BatchResult, OutcomeStatus
from psr.messages import Command, Message, Parameter
from psr.reporting.registration import register_renderers
from psr.reporting.text_layout import wrap_text


def format_title(batch: BatchResult) -> Message:
    return Message(t"{Command(batch.command)}, for each athlete")


def format_summary(batch: BatchResult) -> str:
    """Return the outcome counts of `batch`, and how many results are significant."""
    counts = ", ".join(f"{count:,} {status}" for status, count in _count_outcomes(batch).items())
    summary = f"{pluralize(len(batch.outcomes), 'athlete')}: {counts}."
    tests = [outcome.significant for outcome in batch.outcomes if outcome.significant is not None]
    if len(tests) < 2:
        return summary
    return (
        f"{summary} Allowing for all {len(tests):,} tests, at a false discovery rate of 5%, "
        f"the result stands for {pluralize(sum(tests), 'athlete')}."
    )


def format_report(batch: BatchResult) -> str:
    lines = []
    for outcome in batch.outcomes:
        status = "" if outcome.status == "done" else f" ({outcome.status})"
        lines += [outcome.athlete + status, wrap_text(outcome.summary, "  ")]
    summary = format_summary(batch)
    if batch.count("done"):
        report, json = Parameter("report", "FILE.html"), Parameter("json")
        summary = Message(t"{summary} For the details, add {report} or {json}.")
    return "\n".join([*lines, "", wrap_text(summary)])


def serialize_batch(batch: BatchResult) -> dict[str, Any]:
    keys = "athlete", "status", "summary", "p_value", "q_value", "significant", "result"
    athletes = [{key: getattr(outcome, key) for key in keys} for outcome in batch.outcomes]
    return {"command": batch.command, **_count_outcomes(batch), "athletes": athletes}


def _count_outcomes(batch: BatchResult) -> dict[str, int]:
    return {status: batch.count(status) for status in get_args(OutcomeStatus)}


register_renderers(BatchResult, text=format_report, json=serialize_batch, template="batch.html")
