"""Describe a finding of the subgroup analysis."""

import numpy as np

from psr.formatting import format_number, pluralize
from psr.jobs.analysis.findings import Finding
from psr.reporting.text_layout import wrap_text

MIN_PLAIN_R2 = 0.1


def format_statistics(finding: Finding, noun: str) -> str:
    """Return the size, rule, R² and p-value of `finding`. `noun` names a row, such as "race"."""
    subgroup = finding.subgroup
    size = f"{subgroup.members.sum():,} of {pluralize(len(subgroup.members), noun)}"
    significance = "beats chance" if subgroup.significant else "could be chance"
    p_value = format_p_value(finding)
    r2 = format_explained_variance(finding)
    return f"{size} · {finding.rule} · {r2} · {significance} ({p_value})"


def format_explained_variance(finding: Finding) -> str:
    """Return the R² of `finding`. Omit the trend and drift if they dominate the outcomes."""
    r2, detrended_r2 = finding.subgroup.r2, finding.detrended_r2
    if r2 < min(MIN_PLAIN_R2, detrended_r2 / 2):
        return f"R² {_format_r2(detrended_r2)} after trend and drift"
    return f"R² {_format_r2(r2)}"


def _format_r2(r2: float) -> str:
    return f"{r2:.2f}" if r2 >= 0.01 else f"{r2:.3f}" if r2 >= 0.001 else "< 0.001"


def format_p_value(finding: Finding) -> str:
    return f"p = {format_number(finding.subgroup.p_adjusted, 2)}"


def describe_size(finding: Finding) -> str:
    """Return the interval of the effect of `finding`, its uncorrected size and the raw means."""
    subgroup, scale = finding.subgroup, finding.scale
    low, high = map(scale.format_signed, sorted(subgroup.corrected.interval, key=abs))
    # Two significant digits of the difference between the means.
    difference = float(np.ptp(finding.raw_means)) or 1
    decimals = int(np.clip(1 - np.floor(np.log10(difference)), 0, 6))
    inside, outside = (f"{m:,.{decimals}f} {finding.unit}".strip() for m in finding.raw_means)
    text = (
        f"90% interval: {low} to {high}. Before allowing for the search, it was "
        f"{scale.format_signed(subgroup.estimate.effect)}. "
        f"Raw means: {inside}, against {outside} otherwise."
    )
    if count := subgroup.missing_count:
        text += f" The feature has no value for {count:,} of the others."
    return text


def describe_stability(finding: Finding) -> str:
    """Return the bootstrap range of each threshold of `finding`, and its redundant features."""
    ranges = [
        f"stays at {bound.value:,.12g}"
        if bound.low == bound.high
        else f"could lie anywhere from {format_number(bound.low)} to {format_number(bound.high)}"
        for bound in finding.bounds
    ]
    if len(ranges) == 1:
        gradual = "The change is gradual rather than a step. " if finding.subgroup.gradual else ""
        text = f"{gradual}On resampling, the threshold {ranges[0]}."
    else:
        clauses = map("{0.value:,.12g} {1}".format, finding.bounds, ranges, strict=True)
        text = f"On resampling, the threshold of {', and that of '.join(clauses)}."
    if names := finding.copies:
        count = f"{len(names):,} similar features, such as " * (len(names) > 2)
        text += f" The same shows in {count}{' and '.join(names[:2])}."
    return text


def format_finding(finding: Finding, noun: str) -> str:
    """Return `finding` as a paragraph. `noun` names a row, such as "race"."""
    lines = [wrap_text(finding.description), wrap_text(format_statistics(finding, noun), "  ")]
    if finding.subgroup.significant:
        lines.append(wrap_text(describe_size(finding), "  "))
        lines.append(wrap_text(describe_stability(finding), "  "))
    return "\n".join(lines)
