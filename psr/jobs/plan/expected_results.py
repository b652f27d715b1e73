"""The expected result of each race: the time of `psr predict`, or a fitted test or reading."""

from collections.abc import Callable, Sequence

import pandas as pd

from psr.jobs.fitness import FitnessResult
from psr.jobs.plan.events import RaceEvent
from psr.jobs.plan.projection import Scenario, project_results
from psr.jobs.targets import TargetSpec
from psr.methods.fitness.posterior import CREDIBLE_LEVEL

PREDICTION_LEVEL = 0.8
ESTIMATE_COLUMNS, CHANGE_COLUMNS = (
    ["expected", "low", "high"],
    ["change", "change_low", "change_high"],
)


def estimate_results(
    fitness: FitnessResult | None,
    spec: TargetSpec,
    events: Sequence[RaceEvent],
    scenarios: tuple[Scenario, Scenario],
    venue: str | None,
) -> tuple[pd.DataFrame, dict[pd.Timestamp, str]]:
    """Return a row per race and event, and by day the reason why a race has no rows.

    `scenarios` are the plan and the baseline. The fit supplies the `change` between them.
    """
    days = pd.DatetimeIndex([event.day for event in events])
    is_race_target = not (spec.test or spec.reading or spec.effort)
    if fitness and not (is_race_target and any(event.name for event in events)):
        rows, reasons = project_results(fitness, *scenarios, days, venue)
        return rows.assign(unit=fitness.target.unit, coverage=CREDIBLE_LEVEL), reasons
    rows = pd.DataFrame(
        [
            (event.day, item.event, None, item.time_s, *item.interval)
            for event in events
            for item in event.predictions
        ],
        columns=["day", "event", "venue", *ESTIMATE_COLUMNS],
    ).assign(**dict.fromkeys(CHANGE_COLUMNS, float("nan")), unit="s", coverage=PREDICTION_LEVEL)
    if fitness and fitness.target.kind == "race" and len(rows):
        rows = _add_model_effects(
            rows, lambda name: project_results(fitness, *scenarios, days, name)[0], venue
        )
    reasons = {
        event.day: f"there is no race or training to predict {event.name} from"
        if event.name
        else "its event is not known"
        for event in events
        if not event.predictions
    }
    return rows, reasons


def _add_model_effects(
    rows: pd.DataFrame, project: Callable[[str | None], pd.DataFrame], venue: str | None
) -> pd.DataFrame:
    """Add to `rows` the fit's change, and scale their times by its effect of `venue`."""

    def align_rows(projected: pd.DataFrame) -> pd.DataFrame:
        keys = pd.MultiIndex.from_frame(rows[["day", "event"]])
        columns = ["day", "event", "venue", "expected", *CHANGE_COLUMNS]
        aligned = projected.reindex(columns=columns).set_index(["day", "event"]).reindex(keys)
        return aligned.set_axis(rows.index)

    usual = align_rows(project(None))
    rows[CHANGE_COLUMNS] = usual[CHANGE_COLUMNS].astype(float)
    if venue is not None:
        at_venue = align_rows(project(venue))
        ratios = (at_venue["expected"] / usual["expected"]).astype(float)
        rows[ESTIMATE_COLUMNS] = rows[ESTIMATE_COLUMNS].mul(ratios.fillna(1), axis="index")
        rows["venue"] = at_venue["venue"].where(ratios.notna())
    return rows
