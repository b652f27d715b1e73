"""Plot one athlete's load, form, results and readings over time."""

import altair as alt
import pandas as pd

from psr.formatting import humanize_identifier
from psr.jobs.athlete_history import TrainingPeriod
from psr.reporting.theme import (
    ALIGNED_AXIS_OPTIONS,
    BLUE,
    CHARCOAL,
    DATA_RANGE_SCALE,
    FORM_COLORS,
    GREY,
    SKY_BLUE,
    Chart,
    encode_duration,
)
from psr.reporting.time_series_charts import (
    create_daily_bars,
    create_daily_chart,
    encode_dates,
    encode_line_colors,
)
from psr.reporting.units import LOAD_SCALE_LABELS

HEIGHT, MAX_BARS = 170, 200
DAY_TOOLTIP = alt.Tooltip("day:T", title="Date", format="%a %e %b %Y", formatType="utc")
Y_AXIS = alt.Axis(**ALIGNED_AXIS_OPTIONS)


def plot_load(period: TrainingPeriod) -> Chart:
    rows = period.training[["day", period.measure]].round({period.measure: 0})
    unit = "Load (min × intensity)" if period.measure == "load" else "Minutes"
    if not period.training["minutes"].any():
        unit = "Load (as logged)"
    if period.measure == "load" and period.load_scale != "session_rpe":
        unit = f"Load ({LOAD_SCALE_LABELS[period.load_scale]})"
    if len(rows) > MAX_BARS:
        bars = create_daily_chart(rows).mark_area(interpolate="step-after")
    else:
        tooltip = [DAY_TOOLTIP, alt.Tooltip(f"{period.measure}:Q", title=unit, format=",")]
        bars = create_daily_bars(rows, 7 if period.weekly else 1).encode(tooltip=tooltip)
    y = alt.Y(f"{period.measure}:Q", title=unit, axis=Y_AXIS)
    return _add_marks(
        period, bars.encode(x=_encode_period(period), y=y, color=alt.ColorValue(SKY_BLUE))
    )


def plot_form(period: TrainingPeriod) -> Chart:
    rows = period.training[["day", *FORM_COLORS]].round(dict.fromkeys(FORM_COLORS, 1))
    lines = (
        create_daily_chart(rows)
        .transform_fold(list(FORM_COLORS), as_=["line", "value"])
        .mark_line()
    )
    return _add_marks(
        period,
        lines.encode(
            x=_encode_period(period),
            y=alt.Y("value:Q", title="Weighted load", axis=Y_AXIS),
            color=encode_line_colors(FORM_COLORS),
            size=alt.SizeValue(1.2, condition={"test": "datum.line == 'form'", "value": 2.5}),
        ),
    )


def plot_results(races: pd.DataFrame, tests: pd.DataFrame) -> list[tuple[str, Chart]]:
    """Return the name and chart of each event in `races` and `tests`, the most frequent first."""
    finished = races[races["status"] == "finished"]
    finished = finished.assign(name=finished["event"], unit="s", value=finished["time_s"])
    series = [rows for table in (finished, tests) for _, rows in table.groupby(["name", "unit"])]
    series.sort(key=len, reverse=True)
    return [(rows["name"].iloc[0], _plot_outcomes(rows)) for rows in series]


def _plot_outcomes(rows: pd.DataFrame) -> Chart:
    name, unit = rows[["name", "unit"]].iloc[0]
    y = alt.Y("value:Q", title=f"{name} ({unit})" if unit else name, scale=DATA_RANGE_SCALE)
    if unit == "s":
        y = encode_duration("value", "Time", rows["value"])
    rows = rows.reindex(columns=["day", "value", "left_out"])
    rows["left_out"] = rows["left_out"].notna()
    points = create_daily_chart(rows).mark_point(size=34, opacity=0.8, color=BLUE, strokeWidth=1.2)
    return points.encode(
        x=encode_padded_dates(rows["day"]),
        y=y,
        fill=alt.FillValue(BLUE, condition={"test": "datum.left_out", "value": "white"}),
        tooltip=[DAY_TOOLTIP, alt.Tooltip("value:Q", title=unit or "Value")],
    )


def plot_readings(rows: pd.DataFrame, measure: str) -> Chart:
    """Plot the `rows` of `measure`, with a band of one SD around the athlete's baseline."""
    table = rows[["day", "value"]].assign(
        low=rows["usual_mean"] - rows["usual_sd"], high=rows["usual_mean"] + rows["usual_sd"]
    )
    x, title = encode_padded_dates(rows["day"]), humanize_identifier(measure).capitalize()
    scale, tooltip = (
        alt.Scale(zero=False, padding=8),
        [DAY_TOOLTIP, alt.Tooltip("value:Q", title=title)],
    )
    points = create_daily_chart(table[["day", "value"]]).mark_circle(
        color=CHARCOAL, size=26, opacity=0.8
    )
    points = points.encode(x=x, y=alt.Y("value:Q", title=title, scale=scale), tooltip=tooltip)
    if table["low"].isna().all():
        return points
    band = create_daily_chart(table.dropna()).mark_area(color=BLUE, opacity=0.14)
    return band.encode(x=x, y=alt.Y("low:Q", title=title), y2="high:Q") + points


def _encode_period(period: TrainingPeriod) -> alt.X:
    first = period.training["day"].iloc[0]
    return encode_dates(
        pd.Series([first, period.last + pd.Timedelta(days=7 if period.weekly else 1)])
    )


def encode_padded_dates(days: pd.Series) -> alt.X:
    margin = max((days.max() - days.min()) / 50, pd.Timedelta(days=3))
    return encode_dates(pd.Series([days.min() - margin, days.max() + margin]))


def _add_marks(period: TrainingPeriod, chart: alt.Chart) -> Chart:
    """Return `chart` over a grey band for each illness, injury or travel mark of `period`."""
    if period.marks.empty:
        return chart.properties(height=HEIGHT)
    marks = period.marks
    end = (marks["last_day"] + pd.Timedelta(days=1)).dt.strftime("%Y-%m-%d")
    bands = create_daily_chart(
        pd.DataFrame({"day": marks["first_day"], "end": end, "mark": marks["kind"]})
    )
    bands = bands.mark_rect(color=GREY, opacity=0.25, clip=True)
    return (
        bands.encode(x=_encode_period(period), x2="end:T", tooltip="mark:N") + chart
    ).properties(height=HEIGHT)
