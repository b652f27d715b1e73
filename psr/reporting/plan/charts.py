"""Plot a plan: form up to the races, daily loads, and planned against actual training."""

import altair as alt
import pandas as pd

from psr.jobs.plan.run import PlanResult
from psr.reporting.plan.tables import get_measure_columns
from psr.reporting.theme import BLUE, CHARCOAL, DATA_RANGE_SCALE, GREY, ORANGE, SKY_BLUE, Chart
from psr.reporting.time_series_charts import (
    create_daily_bars,
    create_daily_chart,
    encode_dates,
    encode_line_colors,
)

HISTORY_LENGTH, MAX_COMPARED_DAYS = pd.Timedelta(days=42), 180


def plot_form(plan: PlanResult) -> Chart:
    days = _select_days(plan)
    names = {"usual_form": "as usual", "form": "with this plan"}
    table = days.rename(columns=names).melt("day", list(names.values()), "line")
    color = encode_line_colors({"as usual": GREY, "with this plan": BLUE})
    y = alt.Y("value:Q", title=f"Form (weighted {plan.measure.name})", scale=DATA_RANGE_SCALE)
    lines = create_daily_chart(table).mark_line().encode(x=_encode_days(days), y=y, color=color)
    return lines + _plot_races(plan, days)


def plot_loads(plan: PlanResult) -> Chart:
    days = _select_days(plan)
    sources = (
        plan.sessions.query("source != 'missed'").drop_duplicates("day").set_index("day")["source"]
    )
    table = days.assign(line=days["day"].map(sources).astype(object).fillna("done"))[
        days["load"] > 0
    ]
    colors = {"done": GREY, "assumed": SKY_BLUE, "planned": BLUE, "proposed": BLUE, "race": ORANGE}
    color = encode_line_colors(
        {name: colors[name] for name in colors if name in set(table["line"])}
    )
    y = alt.Y("load:Q", title=f"Daily {plan.measure.name}")
    return create_daily_bars(table).encode(x=_encode_days(days), y=y, color=color) + _plot_races(
        plan, days
    )


def plot_against_actual(plan: PlanResult) -> Chart:
    days = plan.against_actual.tail(MAX_COMPARED_DAYS)
    planned, actual = (
        days.assign(value=days[column], line=name).dropna(subset="value")
        for column, name in zip(get_measure_columns(plan), ("planned", "done"), strict=True)
    )
    x, y = _encode_days(days), alt.Y("value:Q", title=f"Daily {plan.measure.name}")
    color = encode_line_colors({"planned": SKY_BLUE, "done": CHARCOAL})
    bars = create_daily_bars(planned)
    midpoint = f"toDate(datum.day) + {0.4 * 86_400_000}"
    points = (
        create_daily_chart(actual).transform_calculate(day=midpoint).mark_circle(size=36, opacity=1)
    )
    return bars.encode(x=x, y=y, color=color) + points.encode(x=x, y=y, color=color)


def _select_days(plan: PlanResult) -> pd.DataFrame:
    return plan.days[plan.days["day"] > plan.log_end - HISTORY_LENGTH]


def _encode_days(days: pd.DataFrame) -> alt.X:
    """Return a date axis for `days`, padded by one day so that the outer bars fit."""
    return encode_dates(pd.concat([days["day"] + pd.Timedelta(days=offset) for offset in (-1, 1)]))


def _plot_races(plan: PlanResult, days: pd.DataFrame) -> alt.Chart:
    rules = create_daily_chart(plan.races[["day"]]).mark_rule(color=ORANGE, strokeDash=[4, 3])
    return rules.encode(x=_encode_days(days))
