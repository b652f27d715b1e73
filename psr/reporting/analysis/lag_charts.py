"""Plot a gradual effect: its lag curve, and the outcomes against the amount of training."""

import textwrap

import altair as alt
import pandas as pd

from psr.formatting import append_unit, capitalize_first
from psr.jobs.analysis.lag_findings import LagFinding
from psr.methods.lag_effects.candidates import Shape
from psr.reporting.theme import BLUE, CHARCOAL, DATA_RANGE_SCALE, LIGHT_GREY, ORANGE, Chart

MAX_POINTS = 1500


def describe_curve(finding: LagFinding) -> str:
    """Return the caption of `plot_lag_curve`."""
    dose = finding.input.format_amount(finding.contrasts[0].dose, "more")
    subject = f"What {dose} on one day go with, by how long before that day was"
    if finding.shape == Shape.QUADRATIC:
        subject = "How much each day counts, by how long before it was"
    return f"{subject}. Blue: the 90% band. Grey: the days in the sentence."


def plot_lag_curve(finding: LagFinding) -> Chart:
    """Plot the curve of `finding` with its band. Time runs to the right, up to the outcome."""
    curve, scale = finding.curve, finding.scale
    last_lag = int(curve["lag_days"].max())
    x = alt.X(
        "lag_days:Q",
        title="Days before",
        scale=alt.Scale(domain=[0, last_lag], reverse=True, nice=False),
        axis=alt.Axis(values=list(range(0, last_lag + 1, 14))),
    )
    title = f"Change in {scale.subject}" if scale.subject else "← faster   slower →"
    y = alt.Y("effect:Q", title=append_unit(title, scale.unit))
    windows = pd.DataFrame(
        [(c.window.first_lag - 0.5, c.window.last_lag + 0.5) for c in finding.contrasts],
        columns=["lag_days", "end"],
    ).clip(upper=last_lag)
    base = alt.Chart(curve)
    return alt.LayerChart(
        layer=[
            alt.Chart(windows).mark_rect(color=LIGHT_GREY).encode(x=x, x2="end:Q"),
            base.mark_area(color=BLUE, opacity=0.25).encode(x=x, y="low:Q", y2="high:Q"),
            alt.Chart(pd.DataFrame({"effect": [0]})).mark_rule(color=CHARCOAL).encode(y=y),
            base.mark_line(color=BLUE, size=2.5).encode(x=x, y=y),
        ]
    )


def plot_dose_response(finding: LagFinding) -> Chart:
    """Plot the raw outcomes against the amount in the main window, with each group's mean."""
    outcomes, main, scale = finding.outcomes, finding.contrasts[0], finding.scale
    unit = "" if finding.input.unit in finding.input.label else finding.input.unit
    title = append_unit(f"{finding.input.label} {main.rate}, {main.period}", unit)
    x = alt.X("amount:Q", title=textwrap.wrap(capitalize_first(title), 48), scale=DATA_RANGE_SCALE)
    subject = capitalize_first(scale.subject or f"{scale.event or ''} time".strip())
    y = alt.Y("value:Q", title=append_unit(subject, scale.unit), scale=DATA_RANGE_SCALE)
    points = alt.Chart(outcomes.iloc[:: 1 + len(outcomes) // MAX_POINTS]).mark_circle(
        color=BLUE, size=42 if len(outcomes) < 150 else 14, opacity=0.5
    )
    means = finding.groups.rename(columns={"min_amount": "amount", "mean": "value"})
    levels = alt.Chart(means).mark_rule(color=ORANGE, size=3, strokeCap="round")
    return points.encode(x=x, y=y) + levels.encode(x=x, x2="max_amount:Q", y=y)
