"""Describe gradual effects, and the sizes that an analysis has ruled out."""

from collections.abc import Collection
from itertools import takewhile

import numpy as np

from psr.formatting import capitalize_first, format_number, format_quantity, pluralize
from psr.jobs.analysis.lag_findings import LagFinding
from psr.jobs.analysis.run import Analysis
from psr.methods.subgroups.discovery import TYPICAL_SUBGROUP_FRACTION
from psr.reporting.text_layout import Table, join_sentences, wrap_text

MAX_BOUNDED_INPUTS = 8
BOUND_HEADERS = {(1, 7): "Last week", (1, 28): "Last 4 weeks", (29, 56): "4 to 8 weeks before"}


def format_statistics(finding: LagFinding, noun: str) -> str:
    """Return the size, input, shape and p-value of `finding`. `noun` names a row."""
    significance = "beats chance" if finding.significant else "could be chance"
    return (
        f"{pluralize(len(finding.outcomes), noun)} · {finding.input.name}, {finding.shape} · "
        f"90% interval · {significance} (p = {format_number(finding.p_adjusted, 2)})"
    )


def describe_groups(finding: LagFinding, noun: str) -> str:
    """Return the raw mean outcome of `finding` at low, middle and high amounts of its input."""
    groups, main = finding.groups, finding.contrasts[0]
    # Enough decimals to tell the means apart.
    spread = np.ptp(groups["mean"]) or 1
    decimals = max(0, 1 - int(np.floor(np.log10(spread))))
    parts = []
    for index, group in enumerate(groups.to_dict("records")):
        amount = f"up to {finding.input.format_amount(group['max_amount'])} {main.rate}"
        if index:
            amount = "more" if index == len(groups) - 1 else "a middling amount"
        elif not group["max_amount"]:
            amount = "none"
        mean = format_quantity(round(group["mean"], decimals), finding.scale.unit)
        parts.append(f"{mean} in {pluralize(group['size'], noun)} with {amount}")
    return f"Raw means: {'; '.join(parts)}."


def describe_agreement(finding: LagFinding) -> str:
    """Return for how many athletes a squad's `finding` has the pooled sign, or ""."""
    effects, pooled = finding.athlete_effects.values(), finding.contrasts[0].effect
    return format_agreement(finding.sole_athlete, effects, pooled) if effects else ""


def format_agreement(sole_athlete: str | None, effects: Collection[float], pooled: float) -> str:
    """Name `sole_athlete`, or else count the athletes' `effects` with the sign of `pooled`."""
    if sole_athlete:
        return f"Mainly {sole_athlete}: without this athlete it does not hold."
    count = sum(effect * pooled > 0 for effect in effects)
    athletes = pluralize(len(effects), "athlete")
    return f"Across the squad: it points this way for {count} of {athletes}."


def describe_caveats(analysis: Analysis, finding: LagFinding) -> str:
    """Return what else could explain `finding`: similar inputs, and the steps of `analysis`."""
    labels = [similar.label for similar in finding.similar_inputs[:3]]
    overlaps = any(map(finding.overlaps_step, analysis.significant))
    earlier = [
        other.input.label for other in takewhile(lambda e: e is not finding, analysis.lag_effects)
    ]
    return join_sentences(
        f"This is with {' and '.join(earlier)} held equal." if earlier else "",
        f"It could instead be {' or '.join(labels)}: the data fit about as well." if labels else "",
        "It overlaps with a threshold in this report, and the two count as one finding." * overlaps,
    )


def format_lag_finding(analysis: Analysis, finding: LagFinding) -> str:
    noun = analysis.target.kind
    details = join_sentences(describe_groups(finding, noun), describe_caveats(analysis, finding))
    lines = wrap_text(format_statistics(finding, noun), "  "), wrap_text(details, "  ")
    return "\n".join(
        filter(None, [describe_agreement(finding), wrap_text(finding.description), *lines])
    )


def describe_excluded_step(analysis: Analysis) -> str:
    """Return the size of a step that `analysis` would probably have detected, or ""."""
    if not analysis.discovery or not analysis.discovery.detectable_effect:
        return ""
    effect = analysis.scale.format_amount(analysis.discovery.detectable_effect)
    return (
        f"This much data would usually reveal a difference of {effect} in "
        f"{TYPICAL_SUBGROUP_FRACTION:.0%} of the {analysis.target.kind}s. "
        "A smaller one could be there unseen."
    )


def describe_bounds(analysis: Analysis) -> str:
    """Return the introduction to `build_bound_table`."""
    scale = analysis.scale
    subject = scale.subject or (f"the {scale.event} time" if scale.event else "the time")
    return (
        f"More training goes with a change in {subject} of at most this much, either way "
        "(the far end of a 90% interval):"
    )


def build_bound_table(analysis: Analysis) -> Table:
    """Return the largest linear effect of each input that is compatible with the data."""
    findings = [finding for finding in analysis.lag_effects if finding.bounds]
    findings.sort(key=lambda finding: finding.effect.input_index)
    rows = []
    for finding in findings[:MAX_BOUNDED_INPUTS]:
        cells = dict.fromkeys(BOUND_HEADERS, "")
        for bound in finding.bounds:
            size = format_number(bound.max_magnitude * finding.scale.reference, 2)
            cells[bound.window.first_lag, bound.window.last_lag] = f"{size} {finding.scale.unit}"
        amount = finding.input.format_amount(finding.bounds[0].dose, "more")
        rows.append([capitalize_first(amount), *map(str.strip, cells.values())])
    return ["Each week", *BOUND_HEADERS.values()], rows
