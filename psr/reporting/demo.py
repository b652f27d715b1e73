"""Render the demo: each injected effect beside the analysis's finding."""

from typing import Any

import psr.reporting.forecast
import psr.reporting.patterns
import psr.reporting.profile  # noqa: F401
from psr.formatting import pluralize
from psr.jobs.demo.run import DemoCase, DemoResult
from psr.reporting.analysis.text import format_summary_line, format_title
from psr.reporting.club_demo import list_comparisons, list_race_headlines, serialize_club
from psr.reporting.findings import format_p_value
from psr.reporting.registration import register_renderers
from psr.reporting.text_layout import join_paragraphs, wrap_text


def describe_detection(case: DemoCase) -> str:
    """Return the first finding of `case`, and its agreement with the injected effect."""
    if not case.analysis.significant:
        return format_summary_line(case.analysis)
    finding = case.analysis.significant[0]
    text = f"{finding.description[:-1]} ({format_p_value(finding)})."
    if case.agreement is None:
        return f"{text} This is a false alarm, as one analysis in twenty may give."
    outcomes = pluralize(case.analysis.n, case.analysis.target.kind)
    return f"{text} This agrees with what was planted on {case.agreement} of {outcomes}."


def list_cases(demo: DemoResult) -> list[tuple[str, str, str]]:
    """Return the title, the injected truth and the result of each simulated case of `demo`."""
    skaters = [
        (format_title(case.analysis), case.planted.description, describe_detection(case))
        for case in demo.cases
    ]
    return skaters + list_comparisons(demo.club)


def format_report(demo: DemoResult) -> str:
    cases = (
        f"{title}\n{wrap_text(f'Planted: {injected}', '  ')}\n"
        f"{wrap_text(f'Found:   {detected}', '  ')}"
        for title, injected, detected in list_cases(demo)
    )
    headlines = (wrap_text(headline, "  ") for headline in list_race_headlines(demo.club))
    return join_paragraphs(
        f"All of this is simulated. The skaters' files are in {demo.files}",
        *cases,
        "\n".join([f"{demo.club.plan.athlete.name}: the next race", *headlines]),
    )


def serialize_demo(demo: DemoResult) -> dict[str, Any]:
    athletes = [
        {"planted": case.planted.description, "agreement": case.agreement} | case.analysis.to_dict()
        for case in demo.cases
    ]
    studies = {command: study.to_dict() for command, study in demo.studies.items()}
    document = {"simulated": True, "files": str(demo.files), "athletes": athletes}
    return document | {"club": serialize_club(demo.club)} | studies


register_renderers(DemoResult, text=format_report, json=serialize_demo, template="demo.html")
