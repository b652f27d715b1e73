"""Describe the estimates of a hierarchical model, and which data they rest on."""

from psr.formatting import append_unit, capitalize_first, format_number, pluralize
from psr.jobs.analysis.lag_findings import Contrast, describe_contrast
from psr.jobs.hierarchy.responses import SquadResponses
from psr.methods.fitness.kernel import SYMBOLS, Kernel
from psr.methods.hierarchy.estimates import ResponseEstimate
from psr.reporting.text_layout import (
    Table,
    format_table,
    join_paragraphs,
    join_sentences,
    wrap_text,
)

MIN_REPORTED_DESIGN_EFFECT = 1.5


def format_headline(responses: SquadResponses) -> str:
    target, count = responses.target, len(responses.row_counts)
    if not responses.newcomer:
        return f"The response of {pluralize(count, 'athlete')}, around the squad's."
    return (
        f"With only {pluralize(len(target.rows), target.kind)}, this estimate borrows from "
        f"{pluralize(count, 'team-mate')}."
    )


def describe_estimate(responses: SquadResponses) -> str:
    """Return the sentences on the newcomer's effect in `responses`, or else on the squad's."""
    contrasts = responses.build_contrasts(responses.main_estimate)
    sentences = [describe_contrast(c, responses.input, responses.scale) for c in contrasts]
    subject = responses.target.athlete.name if responses.newcomer else "the squad"
    if all(contrast.interval[0] <= 0 <= contrast.interval[1] for contrast in contrasts):
        return join_sentences(f"The direction is open for {subject}.", *sentences)
    return join_sentences(f"Estimated for {subject}:", *sentences)


def describe_sources(responses: SquadResponses) -> str:
    """Return which part of `responses` is borrowed, and that they are not a test."""
    noun, name, estimate = responses.target.kind, responses.target.athlete.name, responses.estimate
    if newcomer := responses.newcomer:
        fraction = round(newcomer.own_fraction * 20) / 20
        size = f"about {fraction:.0%}" if fraction else "almost none"
        sources = (
            f"{name}'s own {noun}s supply {size} of the information. The rest is borrowed from "
            f"{pluralize(sum(responses.row_counts.values()), noun)} of team-mates, and assumes "
            f"that {name} differs from them no more than they do from each other. The 90% "
            f"interval allows for that much. This does not show that {name}'s own {noun}s beat "
            "chance."
        )
    else:
        sources = (
            f"Each athlete's estimate combines that athlete's own {noun}s with what is borrowed "
            "from the others. Sizes are at the squad's average level. The brackets hold 90% "
            "intervals, which are not tests against chance."
        )
    is_dependent = estimate.design_effect >= MIN_REPORTED_DESIGN_EFFECT
    return join_sentences(
        sources,
        "The athletes train alike and have good weeks together, so they count for less."
        * is_dependent,
        f"In this squad, higher form went with worse {noun}s, so the model's parameters do not "
        "describe fitness and fatigue." * estimate.has_opposite_sign,
    )


def describe_effect_table(responses: SquadResponses) -> str:
    """Return the caption of `build_effect_table`."""
    scale = responses.scale
    contrasts = responses.build_contrasts(responses.main_estimate)
    amounts = [f"{responses.input.format_amount(c.dose, 'more')} {c.rate}" for c in contrasts]
    subject = scale.subject or (f"the {scale.event} time" if scale.event else "the time")
    if len(set(amounts)) > 1:
        amounts = [f"{amounts[0]} (first column)", f"{amounts[1]} (second column)"]
    change = append_unit(f"The change in {subject}", scale.unit)
    return f"{change} with {' or '.join(dict.fromkeys(amounts))}:"


def build_effect_table(responses: SquadResponses) -> Table:
    """Return the effect in each window, by source for a newcomer and else by athlete."""
    contrasts = responses.build_contrasts(responses.main_estimate)
    header = [capitalize_first(contrast.period) for contrast in contrasts]
    rows = [
        [label, *(_format_contrast(responses, c) for c in responses.build_contrasts(estimate))]
        for label, estimate in _list_estimates(responses)
    ]
    if responses.newcomer:
        return ["Source", *header], rows
    counts = [sum(responses.row_counts.values()), *responses.row_counts.values()]
    fractions = ["", *(f"{athlete.own_fraction:.0%}" for athlete in responses.athletes.values())]
    rows = [[*r, f"{n:,}", own] for r, n, own in zip(rows, counts, fractions, strict=True)]
    return ["Athlete", *header, f"{responses.target.kind.capitalize()}s", "Own part"], rows


def build_parameter_table(responses: SquadResponses) -> Table:
    """Return the kernel parameters of each estimate in `responses`. A lag curve gives no rows."""
    # The report has the newcomer's own fit in a section of its own.
    own_estimate = responses.newcomer.alone if responses.newcomer else None
    indices = [Kernel._fields.index(name) for name in responses.parameter_names]
    rows = [
        [label, *(_format_parameter(*estimate.parameters[:, index]) for index in indices)]
        for label, estimate in _list_estimates(responses)
        if estimate.parameters is not None and estimate is not own_estimate
    ]
    symbols = [SYMBOLS[name] + " (days)" * (name != "k") for name in responses.parameter_names]
    return ["Source" if responses.newcomer else "Athlete", *symbols], rows


def format_section(responses: SquadResponses | None) -> str:
    """Return the paragraphs and tables of `responses`, or "" for None."""
    if not responses:
        return ""
    parameters = build_parameter_table(responses)
    return join_paragraphs(
        wrap_text(describe_estimate(responses)),
        wrap_text(describe_sources(responses)),
        wrap_text(describe_effect_table(responses))
        + f"\n{format_table(build_effect_table(responses))}",
        format_table(parameters) if parameters[1] else "",
    )


def _list_estimates(responses: SquadResponses) -> list[tuple[str, ResponseEstimate]]:
    if not (newcomer := responses.newcomer):
        athletes = [(name, athlete.combined) for name, athlete in responses.athletes.items()]
        return [("The squad", responses.estimate.squad), *athletes]
    own = [(f"Own {responses.target.kind}s only", newcomer.alone)] if newcomer.alone else []
    return [("Combined", newcomer.combined), ("Borrowed only", newcomer.borrowed), *own]


def _format_contrast(responses: SquadResponses, contrast: Contrast) -> str:
    """Format `contrast` with two significant digits of the main estimate's interval."""
    reference = responses.scale.reference
    magnitude = responses.build_contrasts(responses.main_estimate)[0].max_magnitude * reference
    decimals = max(0, 1 - int(f"{magnitude:e}".partition("e")[2]))
    values = contrast.effect, *contrast.interval
    effect, low, high = (f"{value * reference:+z,.{decimals}f}" for value in values)
    return f"{effect} ({low} to {high})"


def _format_parameter(value: float, low: float, high: float) -> str:
    value_text, low_text, high_text = (format_number(number, 2) for number in (value, low, high))
    return value_text if low == high else f"{value_text} ({low_text} to {high_text})"
