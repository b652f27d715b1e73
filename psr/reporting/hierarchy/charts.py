"""Plot athletes' curves with the curve of their squad."""

import altair as alt
import pandas as pd

from psr.formatting import append_unit
from psr.jobs.hierarchy.responses import SquadResponses
from psr.reporting.theme import BLUE, CHARCOAL, FULL_WIDTH, GREY, ORANGE, Chart
from psr.reporting.time_series_charts import encode_line_colors

MAX_PLOTTED_ATHLETES = 50


def describe_curves(responses: SquadResponses) -> str:
    """Return the caption of `plot_curves`."""
    dose = responses.build_contrasts(responses.main_estimate)[0].dose
    amount = responses.input.format_amount(dose, "more")
    owner = responses.target.athlete.name if responses.newcomer else "the squad"
    return (
        f"What {amount} on one day go with, by how long before that day was. "
        f"The band is the 90% interval for {owner}."
    )


def plot_curves(responses: SquadResponses) -> Chart:
    """Plot the main curve of `responses` with its band, and the squad's or the athletes' curves."""
    main, scale = responses.build_curve(responses.main_estimate), responses.scale
    if responses.newcomer:
        colors = {"combined estimate": BLUE, "the squad": ORANGE}
        others = [responses.estimate.squad]
    else:
        colors = {"the squad": BLUE, "each athlete": GREY}
        others = [athlete.combined for athlete in responses.athletes.values()]
    main_label, other_label = colors
    curves = pd.concat(
        responses.build_curve(other)[["lag_days", "effect"]].assign(line=other_label, number=index)
        for index, other in enumerate(others[:: 1 + (len(others) - 1) // MAX_PLOTTED_ATHLETES])
    )
    last_lag = int(main["lag_days"].max())
    x = alt.X(
        "lag_days:Q",
        title="Days before",
        scale=alt.Scale(domain=[0, last_lag], reverse=True, nice=False),
        axis=alt.Axis(values=list(range(0, last_lag + 1, 14))),
    )
    title = f"Change in {scale.subject}" if scale.subject else "← faster   slower →"
    y = alt.Y("effect:Q", title=append_unit(title, scale.unit))
    base, color = alt.Chart(main.assign(line=main_label)), encode_line_colors(colors)
    return alt.LayerChart(
        layer=[
            base.mark_area(color=BLUE, opacity=0.2).encode(x=x, y="low:Q", y2="high:Q"),
            alt.Chart(pd.DataFrame({"effect": [0]})).mark_rule(color=CHARCOAL).encode(y=y),
            alt.Chart(curves).mark_line(size=1.2).encode(x=x, y=y, color=color, detail="number:N"),
            base.mark_line(size=2.5).encode(x=x, y=y, color=color),
        ]
    ).properties(width=FULL_WIDTH)
