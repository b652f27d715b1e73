"""Describe the demo's running club: each simulated truth beside the result that recovers it."""

from typing import Any

import psr.reporting.curves
import psr.reporting.plan  # noqa: F401
from psr.formatting import format_date, pluralize
from psr.jobs.demo.club import ClubDemo
from psr.reporting import fitness_estimate, race_prediction, squad_overview
from psr.reporting.analysis.text import format_summary_line
from psr.reporting.curves import text as curve_text
from psr.reporting.plan import text as plan_text
from psr.reporting.serialization import serialize_frame
from psr.reporting.text_layout import join_sentences
from psr.simulation import running_club as truth


def describe_lag_effect() -> str:
    first_day, last_day = truth.LAG_WINDOW_DAYS
    return (
        f"{truth.LAG_DOSE_MIN} more hard minutes a week, {first_day // 7} to {last_day // 7} weeks "
        f"before, make the {truth.LAG_EVENT} {-truth.LAG_EFFECT_S} s faster."
    )


def list_comparisons(club: ClubDemo) -> list[tuple[str, str, str]]:
    """Return the athlete, the injected truth and the result of each simulated case of `club`."""
    start, end = (fitness_estimate.format_value(club.estimate, v) for v in truth.FITNESS_M_S)
    estimate = join_sentences(
        fitness_estimate.format_headline(club.estimate),
        fitness_estimate.describe_change(club.estimate),
    )
    return [
        (truth.WATCH_ATHLETE, f"The pace at 140 bpm improves from {start} to {end}.", estimate),
        (truth.LAG_ATHLETE, describe_lag_effect(), format_summary_line(club.analysis)),
        *(
            (athlete, injected, _describe_state(club, athlete))
            for athlete, injected in [
                (truth.ILL_ATHLETE, "An illness since yesterday, which nobody has reported."),
                (
                    truth.OVERLOADED_ATHLETE,
                    "A second session on each training day of the last week.",
                ),
                (truth.INJURED_ATHLETE, "Two injuries, of which one has not healed."),
            ]
        ),
    ]


def _describe_state(club: ClubDemo, athlete: str) -> str:
    """Return the flags of `athlete`, and the episodes if one of them is ongoing."""
    row = club.overview.athletes.set_index("athlete").loc[athlete]
    sentences = [squad_overview.describe_flag(flag) for flag in row["flags"]]
    if isinstance(row["marked"], str):
        episodes = club.episodes.episodes.query("athlete == @athlete")
        sentences.append(
            f"{pluralize(len(episodes), 'episode')}, the last since "
            f"{format_date(episodes['onset'].max())}."
        )
    return join_sentences(*sentences) or "No flag."


def describe_prediction(club: ClubDemo) -> str:
    prediction = club.prediction
    headline = race_prediction.format_headline(prediction)
    return f"Predicted {prediction.event} on {format_date(prediction.day)}: {headline}"


def list_race_headlines(club: ClubDemo) -> list[str]:
    """Return the headlines of the curve, the prediction and the plan of `club`."""
    return [
        curve_text.format_headline(club.curve),
        describe_prediction(club),
        plan_text.format_headline(club.plan),
    ]


def serialize_club(club: ClubDemo) -> dict[str, Any]:
    """Return the JSON of each result of `club` by its command, and the episodes."""
    episodes = club.episodes.episodes[["athlete", "kind", "onset", "duration_days", "days_lost"]]
    return {
        "squad": club.overview.to_dict(),
        "episodes": serialize_frame(
            episodes.assign(onset=episodes["onset"].dt.strftime("%Y-%m-%d"))
        ),
        "analyse": club.analysis.to_dict(),
        "estimate": club.estimate.to_dict(),
        "curve": club.curve.to_dict(),
        "predict": club.prediction.to_dict(),
        "plan": club.plan.to_dict(),
    }
