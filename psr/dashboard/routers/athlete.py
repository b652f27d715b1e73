"""An athlete's overview, calendar, results, readings and session pages."""

from dataclasses import replace
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response

from psr.dashboard import target_field
from psr.dashboard.request_context import CurrentContext
from psr.jobs import athlete_history
from psr.jobs.entries.daily_entry import get_athlete_today
from psr.jobs.fitness_estimate import list_fitness_estimates
from psr.jobs.session_detail import read_session_detail
from psr.jobs.session_efforts import read_session_efforts
from psr.jobs.squad_overview import build_squad_overview
from psr.jobs.targets import list_available_targets
from psr.jobs.training_volume import read_training_volume
from psr.reporting import (
    fitness_estimate,
    history_charts,
    race_prediction,
    session_detail,
    volume_charts,
)
from psr.store.queries.fitness import read_acceptance_time
from psr.store.queries.squad_overview import read_last_data_day

router = APIRouter(prefix="/athletes/{athlete_id}")
PERIOD_LABELS = {91: "3 months", 365: "1 year", 1096: "3 years", 0: "All"}
MAX_DAYS = 36_500
DayCount = Annotated[int, Query(ge=0, le=MAX_DAYS)]


@router.get("")
def show_overview(
    context: CurrentContext,
    athlete_id: int,
    days: DayCount = 91,
    day: date | None = None,
    sport: str | None = None,
) -> Response:
    athlete = context.get_athlete(athlete_id)
    overview = build_squad_overview(context.connection, day, athlete=athlete)
    period = athlete_history.read_training_period(context.connection, athlete, overview.day, days)
    return context.render_page(
        "overview.html",
        athlete=athlete,
        overview=overview,
        day=day,
        today=get_athlete_today(context.connection, athlete.id),
        athlete_state=overview.athletes.iloc[0],
        period=period,
        volume=period
        and read_training_volume(context.connection, athlete, period.first, period.last, sport),
        volume_charts=volume_charts,
        races=athlete_history.read_race_history(context.connection, athlete),
        days=days,
        period_labels=PERIOD_LABELS,
        fit_accepted_at=read_acceptance_time(context.connection, athlete),
        history_charts=history_charts,
    )


@router.get("/calendar")
def show_calendar(
    context: CurrentContext,
    athlete_id: int,
    month: Annotated[str, Query(pattern=r"^((19|20)\d\d-(0[1-9]|1[0-2]))?$")] = "",
) -> Response:
    athlete, today = (
        context.get_athlete(athlete_id),
        get_athlete_today(context.connection, athlete_id),
    )
    day = (
        date.fromisoformat(f"{month}-01")
        if month
        else read_last_data_day(context.connection, today, athlete)
    )
    calendar_month = athlete_history.read_calendar_month(context.connection, athlete, day or today)
    return context.render_page("calendar.html", athlete=athlete, month=calendar_month, today=today)


@router.get("/results")
def show_results(context: CurrentContext, athlete_id: int) -> Response:
    athlete = context.get_athlete(athlete_id)
    races, tests = (
        athlete_history.read_race_history(context.connection, athlete),
        athlete_history.read_test_history(context.connection, athlete),
    )
    charts = history_charts.plot_results(races, tests)
    return context.render_page(
        "results.html",
        athlete=athlete,
        races=races,
        tests=tests,
        charts=charts,
        estimates=[
            replace(estimate, distance_unit=context.units.distance)
            for estimate in list_fitness_estimates(context.connection, athlete)
        ],
        proposals=context.repository.propose_races(athlete.name),
        estimate_report=fitness_estimate,
        prediction_report=race_prediction,
    )


@router.get("/readings")
def show_readings(
    context: CurrentContext, athlete_id: int, measure: str = "", days: DayCount = 91
) -> Response:
    athlete = context.get_athlete(athlete_id)
    measures = target_field.label_measures(
        list_available_targets(context.connection, athlete)["reading"]
    )
    measure = measure if measure in measures else next(iter(measures), "")
    return context.render_page(
        "readings.html",
        athlete=athlete,
        measures=measures,
        measure=measure,
        days=days,
        period_labels={31: "1 month"} | PERIOD_LABELS,
        rows=athlete_history.read_recent_readings(
            context.connection, athlete, measure, days or MAX_DAYS
        ),
        history_charts=history_charts,
    )


@router.get("/sessions/{exercise_id}")
def show_session(context: CurrentContext, athlete_id: int, exercise_id: int) -> Response:
    athlete = context.get_athlete(athlete_id)
    session = read_session_detail(context.connection, athlete, exercise_id)
    return context.render_page(
        "session.html",
        athlete=athlete,
        session=session,
        efforts=replace(
            read_session_efforts(context.connection, exercise_id),
            distance_unit=context.units.distance,
        ),
        session_detail=session_detail,
    )
