"""Describe and serialize the Fitness-Fatigue kernels of a squad."""

from typing import Any

from psr.jobs.hierarchy.fitness_curves import SquadFitness
from psr.reporting.hierarchy import text
from psr.reporting.hierarchy.serialization import serialize_responses
from psr.reporting.serialization import serialize_daily_frame, serialize_target
from psr.reporting.targets import describe_exclusions, describe_rows
from psr.reporting.text_layout import join_paragraphs, join_sentences, wrap_text


def format_title(squad: SquadFitness) -> str:
    return f"The squad: fitness and fatigue for {squad.hierarchy.target.name}"


def format_scope(squad: SquadFitness) -> str:
    """Describe the rows and exclusions of `squad`, and name the athletes without an estimate."""
    target = squad.hierarchy.target
    names = [
        name for name in target.rows["athlete"].unique() if name not in squad.hierarchy.athletes
    ]
    return join_sentences(
        f"{describe_rows(target)}.",
        describe_exclusions(target),
        f"No estimate, for lack of varied and comparable data: {', '.join(names)}." * bool(names),
    )


def format_headline(squad: SquadFitness) -> str:
    return text.format_headline(squad.hierarchy)


def format_report(squad: SquadFitness) -> str:
    return join_paragraphs(
        f"{format_title(squad)}\n{wrap_text(format_scope(squad))}",
        format_headline(squad),
        text.format_section(squad.hierarchy),
    )


def serialize_squad_fitness(squad: SquadFitness) -> dict[str, Any]:
    responses = squad.hierarchy
    return {
        "athlete": None,
        "athletes": list(responses.athletes),
        "target": serialize_target(responses.target),
        "n": sum(responses.row_counts.values()),
        "input": responses.input.name,
        "model": squad.model.shape,
        "verdict": f"{format_headline(squad)} {text.describe_estimate(responses)}",
        "hierarchy": serialize_responses(responses),
        "left_out": serialize_daily_frame(responses.target.left_out),
    }
