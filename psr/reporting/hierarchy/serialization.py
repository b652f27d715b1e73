"""Serialize the estimates of a hierarchical model to JSON types."""

from typing import Any

from psr.jobs.hierarchy.responses import SquadResponses
from psr.methods.fitness.kernel import Kernel
from psr.methods.hierarchy.estimates import ResponseEstimate
from psr.reporting.hierarchy.text import describe_estimate, describe_sources
from psr.reporting.serialization import serialize_contrast, serialize_frame


def serialize_responses(responses: SquadResponses | None) -> dict[str, Any] | None:
    if not responses:
        return None
    athletes = [
        {
            "athlete": name,
            "n": responses.row_counts.get(name) or len(responses.target.rows),
            "own_fraction": athlete.own_fraction,
            "combined": _serialize_estimate(responses, athlete.combined),
            "borrowed": _serialize_estimate(responses, athlete.borrowed, has_curve=False),
            "own": athlete.alone and _serialize_estimate(responses, athlete.alone, has_curve=False),
        }
        for name, athlete in responses.athletes.items()
    ]
    return {
        "description": f"{describe_estimate(responses)} {describe_sources(responses)}",
        "input": responses.input.name,
        "unit": responses.scale.unit,
        "athlete_count": len(responses.row_counts),
        "n": sum(responses.row_counts.values()),
        "design_effect": responses.estimate.design_effect,
        "squad": _serialize_estimate(responses, responses.estimate.squad),
        "athletes": athletes,
    }


def _serialize_estimate(
    responses: SquadResponses, estimate: ResponseEstimate, has_curve: bool = True
) -> dict[str, Any]:
    reference = responses.scale.reference
    main, *opposite = (
        serialize_contrast(c, reference) for c in responses.build_contrasts(estimate)
    )
    document = main | {"opposite_phase": next(iter(opposite), None)}
    if estimate.parameters is not None:
        columns = dict(zip(Kernel._fields, estimate.parameters.T.tolist(), strict=True))
        document["parameters"] = {name: column[0] for name, column in columns.items()}
        document["intervals"] = {name: column[1:] for name, column in columns.items()}
    if has_curve:
        document["curve"] = serialize_frame(responses.build_curve(estimate))
    return document
