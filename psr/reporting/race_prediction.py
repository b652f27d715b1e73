"""Render a race prediction, and proposed races."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from psr.formatting import capitalize_first, format_date, format_duration, pluralize
from psr.jobs.race_prediction import RacePrediction
from psr.methods.race_prediction import MIN_BACKTEST_SIZE, MODEL, RIEGEL_EXPONENT
from psr.methods.validation.metrics import COVERAGE
from psr.reporting.history_charts import DAY_TOOLTIP, encode_padded_dates
from psr.reporting.registration import register_renderers
from psr.reporting.serialization import serialize_daily_frame, serialize_frame
from psr.reporting.text_layout import Table, format_table, join_paragraphs, wrap_text
from psr.reporting.theme import BLUE, CHARCOAL, Chart, encode_duration
from psr.reporting.time_series_charts import create_daily_chart, encode_line_colors

METHOD_LABELS = {
    MODEL: "PSR's model",
    "last result": "the last result",
    "best so far": "the best so far",
    "Riegel": "Riegel's formula",
}
EVIDENCE_LABELS = {
    "flag": "Flagged as a race",
    "title": "Title",
    "effort": "Fast, standard distance",
}
CAPTION = (
    "Each forecast and its 80% interval use only the days before that race. Other distances are "
    "converted by Riegel's formula."
)


def format_time(seconds: float) -> str:
    """Return `seconds` with a precision that suits a forecast, or "" for NaN."""
    if np.isnan(seconds):
        return ""
    return format_duration(seconds, 2 if seconds < 60 else 1 if seconds < 300 else 0)


def format_title(prediction: RacePrediction) -> str:
    return f"{prediction.athlete.name}: {prediction.event} on {format_date(prediction.day)}"


def format_headline(prediction: RacePrediction) -> str:
    low, high = map(format_time, prediction.interval)
    return f"{format_time(prediction.time_s)}, with an 80% interval of {low} to {high}."


def list_sources(prediction: RacePrediction) -> list[str]:
    """Return the labels of the inputs that the model uses for `prediction`."""
    race_count, is_known = len(prediction.rows) - 1, ~np.isnan(prediction.series.predictors)
    uses_fitness, uses_efforts = is_known[-1] & is_known[:-1].any(axis=0)
    result_count = race_count - prediction.proposal_count
    sources = {
        pluralize(result_count, "earlier race"): result_count,
        pluralize(prediction.proposal_count, "proposed race"): prediction.proposal_count,
        "the best efforts in training": uses_efforts or not race_count,
        "the fitness estimate": uses_fitness,
    }
    return [label for label, is_used in sources.items() if is_used]


def describe_method(prediction: RacePrediction) -> str:
    """Describe the basis of `prediction`, and what its backtest shows."""
    basis = f"The model uses {', '.join(list_sources(prediction))}."
    if len(prediction.rows) == 1:
        return (
            f"{basis} Training is seldom all-out, and a long race needs training for its "
            "distance, so one race would make this far more precise."
        )
    count, errors = int(prediction.forecasts.is_scored.sum()), prediction.methods["error"]
    if count < MIN_BACKTEST_SIZE:
        needed = pluralize(MIN_BACKTEST_SIZE - count, "more race")
        return f"{basis} It is untested: a comparison with the simple rules needs {needed}."
    tested = f"Over {pluralize(count, 'race')}"
    if prediction.method != MODEL:
        return (
            f"This is {METHOD_LABELS[prediction.method]}, because the model has shown no skill. "
            f"{tested}, their mean errors were {errors[prediction.method]:.1%} and "
            f"{errors[MODEL]:.1%}."
            + f" It includes {pluralize(prediction.proposal_count, 'proposed race')}."
            * bool(prediction.proposal_count)
        )
    baseline = str(errors.drop(MODEL).idxmin())
    return (
        f"{basis} {tested}, its mean error was {errors[MODEL]:.1%}, against "
        f"{errors[baseline]:.1%} for {METHOD_LABELS[baseline]}, the best simple rule."
    )


def build_method_table(prediction: RacePrediction) -> Table:
    rows = [
        [
            capitalize_first(METHOD_LABELS[method]),
            format_time(time_s),
            "" if np.isnan(error) else f"{error:.1%}",
        ]
        for method, time_s, error in prediction.methods.dropna(subset="time_s").itertuples()
    ]
    return ["Method", "Time", "Mean error so far"], rows


def build_backtest_table(prediction: RacePrediction) -> Table:
    rows = [
        [
            format_date(race["day"]),
            race["event"],
            format_time(race["actual"]),
            format_time(race["forecast"]),
            f"{race['forecast'] / race['actual'] - 1:+.1%}",
        ]
        for race in prediction.backtest.to_dict("records")
    ]
    return ["Date", "Event", "Result", "Forecast", "Error"], rows


def build_prediction_table(predictions: Sequence[RacePrediction]) -> Table:
    rows = [
        [
            prediction.event,
            METHOD_LABELS[prediction.method] if len(prediction.rows) > 1 else "training alone",
            format_time(prediction.time_s),
            " to ".join(map(format_time, prediction.interval)),
        ]
        for prediction in predictions
    ]
    return ["Event", "From", "Time", "80% interval"], rows


def build_proposal_table(proposals: pd.DataFrame) -> Table:
    rows = [
        [
            format_date(race["day"]),
            race["event"],
            race["title"] if pd.notna(race["title"]) else "",
            EVIDENCE_LABELS[race["evidence"]],
            format_duration(race["time_s"]),
        ]
        for race in proposals.to_dict("records")
    ]
    return ["Date", "Event", "Title", "Evidence", "Time"], rows


def plot_backtest(prediction: RacePrediction) -> Chart:
    forecasts, distances = prediction.forecasts, prediction.series.distance_m
    times = pd.DataFrame(forecasts.interval_s, columns=["low", "high"]).assign(
        forecast=forecasts.time_s, result=prediction.series.time_s
    )
    times = times.mul((distances[-1] / distances) ** RIEGEL_EXPONENT, axis="index").round(2)
    rows = prediction.rows[["day", "event"]].join(times)
    chart, x = create_daily_chart(rows), encode_padded_dates(rows["day"])
    y = encode_duration("value", "Time", pd.Series(times.to_numpy().ravel()))
    intervals = chart.mark_rule(color=BLUE, opacity=0.35, strokeWidth=3).encode(
        x=x, y=alt.Y("low:Q", title=y["title"]), y2="high:Q"
    )
    points = chart.transform_fold(["forecast", "result"], as_=["line", "value"]).mark_circle(
        size=45
    )
    points = points.encode(
        x=x,
        y=y,
        color=encode_line_colors({"forecast": BLUE, "result": CHARCOAL}),
        tooltip=[DAY_TOOLTIP, "event:N"],
    )
    return points + intervals


def format_report(prediction: RacePrediction) -> str:
    return join_paragraphs(
        f"{format_title(prediction)}\n{format_headline(prediction)}",
        wrap_text(describe_method(prediction)),
        format_table(build_method_table(prediction)) if len(prediction.rows) > 1 else "",
    )


def serialize_prediction(prediction: RacePrediction) -> dict[str, Any]:
    backtest = prediction.backtest
    is_event = backtest.pop("is_event")
    return {
        "athlete": prediction.athlete.name,
        "event": prediction.event,
        "distance_m": prediction.distance_m,
        "date": f"{prediction.day:%Y-%m-%d}",
        "time_s": prediction.time_s,
        "interval": prediction.interval,
        "coverage": COVERAGE,
        "method": prediction.method,
        "methods": serialize_frame(prediction.methods.reset_index(names="method")),
        "backtest": serialize_daily_frame(backtest[is_event]),
        "backtest_other_events": serialize_daily_frame(backtest[~is_event]),
    }


register_renderers(
    RacePrediction,
    text=format_report,
    json=serialize_prediction,
    headline=format_headline,
    template="race_prediction.html",
)
