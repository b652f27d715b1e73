"""Parse the form of a registered analysis, and present a saved one."""

from collections.abc import Mapping
from typing import Any

from psr.analyses.registry import ANALYSES
from psr.analyses.spec import FormField, get_option, get_value_type
from psr.dashboard.target_field import parse_target_arguments
from psr.errors import InvalidParameterError
from psr.store.connection import Connection
from psr.store.introspection import list_tables

ATHLETE_FIELD = FormField("athlete", "Athlete")
INPUT_LABELS = {
    **dict.fromkeys(("exercise", "rest_day"), "training"),
    **dict.fromkeys(("result", "test_result", "venue_record"), "results"),
    **dict.fromkeys(("triathlon_result", "triathlon_link"), "result lists"),
    "athlete": "athletes",
    "fitness_parameters": "the accepted fitness fit",
    "readiness": "readings",
    "recording": "watch files",
}


def parse_options(name: str, form: Mapping[str, str]) -> dict[str, Any]:
    """Return the keywords for the analysis `name` from its submitted `form`."""
    spec = ANALYSES[name]
    results = form.get("results", "")
    options: dict[str, Any] = {}
    if "onset" in spec.parameters and results.startswith("onset:"):
        options["onset"] = results.removeprefix("onset:")
    elif spec.has_target:
        options = parse_target_arguments(results)
    for field in ATHLETE_FIELD, *spec.form_fields:
        if field.name in spec.parameters and (text := form.get(field.name, "").strip()):
            options[field.name] = _parse_field(field, spec.parameters[field.name].annotation, text)
    if spec.pooling_option and "athlete" not in options:
        options[spec.pooling_option] = True
    return options


def _parse_field(field: FormField, annotation: Any, text: str) -> Any:
    """Convert the `text` of `field` to the type in its option's `annotation`."""
    if get_option(annotation).repeatable:
        return [part.strip() for part in text.split(";") if part.strip()]
    value_type = get_value_type(annotation)
    try:
        # A number input has the default step of 1, and JSON cannot store a NaN.
        return int(text) if value_type is float else value_type(text)
    except ValueError:
        raise InvalidParameterError(
            f'{field.label} is "{text}".',
            parameter=field.name,
            value=text,
            hint="Give a whole number.",
        ) from None


def describe_changes(connection: Connection, changed_inputs: list[str]) -> list[str]:
    """Return the labels of `changed_inputs`. One that is no table is from another PSR version."""
    tables = list_tables(connection)
    labels = {
        INPUT_LABELS.get(name, f"{name.replace('_', ' ')}s") if name in tables else "PSR's version"
        for name in changed_inputs
    }
    return sorted(labels)


def extract_report_body(report: str) -> str:
    """Return the content of the `<main>` element of `report`, which is already escaped."""
    return report.partition("<main>")[2].rpartition("</main>")[0]
