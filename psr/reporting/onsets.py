"""Render the analysis of what preceded the onsets of injury or illness."""

from typing import Any

import pandas as pd
lazy import altair as alt

from psr.formatting import capitalize_first, format_number, pluralize
from psr.jobs.onsets import MIN_ONSETS, OnsetAnalysis, OnsetEffect
from psr.methods.onsets.hazard_test import POWER
from psr.methods.onsets.risk_set import Window
from psr.reporting.registration import register_renderers
from psr.reporting.serialization import serialize_frame
from psr.reporting.text_layout import (
    Table,
    format_table,
    join_paragraphs,
    join_sentences,
    wrap_text,
)
lazy from psr.reporting.theme import BLUE, GREY, Chart

TABLE_NOTE = (
    "Each row is an input's strongest window. Hazard ratios are per standard deviation of the "
    "athlete's own values, with 90% intervals. p allows for all the inputs and windows."
)
CURVE_CAPTION = "The hazard ratio per standard deviation in each window, with its 90% interval."


def format_title(analysis: OnsetAnalysis) -> str:
    return (
        f"{analysis.athlete.name if analysis.athlete else 'Squad'}: what precedes {analysis.kind}"
    )


def format_window(window: Window) -> str:
    if window.is_spike:
        return "in the last 7 days, against the last 28"
    return f"{window.first} to {window.last} days before"


def format_interval(effect: OnsetEffect) -> str:
    return "{:.2f} to {:.2f}".format(*effect.interval)


def describe_effect(effect: OnsetEffect, kind: str) -> str:
    """Return `effect` on the risk of `kind` as one sentence, in the unit of its input."""
    if effect.training_input:
        weekly_amount = float(f"{7 * effect.sd:.2g}")
        change = f"{effect.training_input.format_amount(weekly_amount, 'more')} a week"
    else:
        change = f"{effect.label} higher by {format_number(effect.sd, 2)}"
    return (
        f"With {change}, {format_window(effect.window)}, the daily risk of {kind} was "
        f"{effect.hazard_ratio:.2f} times as high ({format_interval(effect)})."
    )


def format_headline(analysis: OnsetAnalysis) -> str:
    if analysis.significant:
        return describe_effect(analysis.lag_effects[0], analysis.kind)
    onsets = pluralize(analysis.analysed_count, "onset")
    if analysis.is_inconclusive:
        return f"Too few to tell: {onsets} with training or readings before."
    return f"Nothing that preceded {onsets} beats chance."


def describe_sensitivity(analysis: OnsetAnalysis) -> str:
    """Describe the onsets that `analysis` used, and what they could have revealed."""
    sentences = []
    if analysis.analysed_count:
        sentences.append(
            f"It compares {pluralize(analysis.analysed_count, 'onset')} of "
            f"{pluralize(analysis.athlete_count, 'athlete')} with their own "
            f"{pluralize(analysis.days_at_risk, 'day')} at risk."
        )
    if omitted_count := analysis.n - analysis.analysed_count:
        sentences.append(
            f"Left out, with too little logged in the weeks before: {omitted_count:,} of "
            f"{pluralize(analysis.n, 'onset')}."
        )
    if ratio := analysis.detectable_hazard_ratio:
        sentences.append(
            f"The detectable hazard ratio, with {POWER:.0%} power, is {format_number(ratio, 2)} "
            f"per standard deviation of {analysis.reference_label} in the week before. "
            "A weaker link could be missed."
        )
    if analysis.analysed_count < MIN_ONSETS:
        sentences.append(f"A test needs at least {MIN_ONSETS} onsets.")
    if analysis.athlete and analysis.is_inconclusive:
        sentences.append("Pooling the squad gives more onsets.")
    return join_sentences(*sentences)


def build_effect_table(analysis: OnsetAnalysis) -> Table:
    rows = [
        [
            capitalize_first(effect.label),
            "7 against 28"
            if effect.window.is_spike
            else "{first} to {last}".format(**vars(effect.window)),
            f"{effect.hazard_ratio:.2f}",
            format_interval(effect),
            f"{effect.p_adjusted:.3f}",
        ]
        for effect in analysis.lag_effects
    ]
    return ["Input", "Days before", "Ratio", "Interval", "p"], rows


def plot_curve(effect: OnsetEffect) -> Chart:
    rows = effect.curve.assign(start=effect.curve["lag_days"] - 1).round(3)
    chart = alt.Chart(rows).encode(x=alt.X("start:Q", title="Days before"), x2="last_lag_days:Q")
    title = f"Hazard ratio: {effect.label}"
    y = alt.Y("low:Q", title=title, scale=alt.Scale(type="log", nice=False, padding=8))
    band = chart.mark_rect(color=BLUE, opacity=0.14).encode(y=y, y2="high:Q")
    estimate = chart.mark_rule(color=BLUE, strokeWidth=2.5).encode(y="hazard_ratio:Q")
    reference = alt.Chart(pd.DataFrame({"ratio": [1]})).mark_rule(color=GREY).encode(y="ratio:Q")
    return alt.layer(band, reference, estimate)


def format_report(analysis: OnsetAnalysis) -> str:
    findings = [describe_effect(e, analysis.kind) for e in analysis.lag_effects if e.significant]
    return join_paragraphs(
        f"{format_title(analysis)}\n{wrap_text(format_headline(analysis))}",
        *map(wrap_text, findings[1:]),
        wrap_text(describe_sensitivity(analysis)),
        format_table(build_effect_table(analysis), 2) if findings else "",
        wrap_text(TABLE_NOTE) if findings else "",
    )


def serialize_analysis(analysis: OnsetAnalysis) -> dict[str, Any]:
    effects = [
        {
            "input": effect.name,
            "description": describe_effect(effect, analysis.kind),
            "lag_days": [effect.window.first, effect.window.last],
            "spike": effect.window.is_spike,
            "sd": effect.sd,
            "hazard_ratio": effect.hazard_ratio,
            "interval": list(effect.interval),
            "p_adjusted": effect.p_adjusted,
            "significant": effect.significant,
            "curve": serialize_frame(effect.curve),
        }
        for effect in analysis.lag_effects
    ]
    return {
        "athlete": analysis.athlete.name if analysis.athlete else None,
        "onset": analysis.kind,
        "n": analysis.n,
        "n_analysed": analysis.analysed_count,
        "days_at_risk": analysis.days_at_risk,
        "summary": format_headline(analysis),
        "significant": analysis.significant,
        "p_value": analysis.p_value,
        "too_few": analysis.is_inconclusive,
        "detectable_hazard_ratio": analysis.detectable_hazard_ratio,
        "lag_effects": effects,
    }


register_renderers(
    OnsetAnalysis,
    text=format_report,
    json=serialize_analysis,
    headline=format_headline,
    template="onsets.html",
)
