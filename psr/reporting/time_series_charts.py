"""Shared encodings and marks for charts with a date axis."""

from collections.abc import Iterable

import altair as alt
import pandas as pd

from psr.reporting.theme import FULL_WIDTH


def encode_line_colors(colors: dict[str, str]) -> alt.Color:
    """Encode the field `line` with `colors`, which maps each of its values to a colour."""
    scale = alt.Scale(domain=list(colors), range=list(colors.values()))
    return alt.Color("line:N", scale=scale, legend=alt.Legend(symbolOpacity=1))


def encode_dates(days: pd.Series | pd.Index) -> alt.X:
    """Return an x axis that spans `days`, in UTC so that it is the same in every time zone."""
    domain = _list_timestamps([days.min(), days.max()])
    day_count = (days.max() - days.min()).days
    axis = alt.Axis(format="%e %b" if day_count < 300 else "%b %Y")
    if day_count < 7:  # Vega would add ticks within a day, whose labels repeat the date.
        ticks = pd.date_range(pd.Timestamp(days.min()).ceil("D"), days.max())
        axis.values = _list_timestamps(ticks)
    return alt.X("day:T", title=None, scale=alt.Scale(type="utc", domain=domain), axis=axis)


def _list_timestamps(days: Iterable[pd.Timestamp]) -> alt.ExprRef:
    """Return `days` as a Vega expression in milliseconds, which Vega-Lite passes on unparsed."""
    return alt.ExprRef(str([1000 * int(day.timestamp()) for day in days]))


def create_daily_chart(frame: pd.DataFrame) -> alt.Chart:
    return alt.Chart(frame.assign(day=frame["day"].dt.strftime("%Y-%m-%d")), width=FULL_WIDTH)


def create_daily_bars(frame: pd.DataFrame, days: int = 1) -> alt.Chart:
    """Return a bar per row of `frame`, spanning 80% of `days` at any chart width."""
    end = (frame["day"] + pd.Timedelta(days=0.8 * days)).dt.strftime("%Y-%m-%dT%H:%MZ")
    return (
        create_daily_chart(frame.assign(end=end)).mark_rect().encode(alt.X2("end"), alt.Y2Datum(0))
    )
