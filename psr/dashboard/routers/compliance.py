"""Planned against completed training by week, for the squad and for one athlete."""

from datetime import date, timedelta

import pandas as pd
from fastapi import APIRouter
from starlette.responses import Response

from psr.dashboard.request_context import CurrentContext
from psr.store.queries import plans

router = APIRouter()
SQUAD_WEEK_COUNT = 6


@router.get("/plans")
def show_squad_compliance(context: CurrentContext) -> Response:
    athletes, today = context.list_athletes(), date.today()
    athlete_ids = [athlete.id for athlete in athletes]
    first_day = today - timedelta(today.weekday(), weeks=SQUAD_WEEK_COUNT - 1)
    rows = plans.read_compliance(context.connection, athlete_ids, first_day)
    return context.render_page(
        "plans.html",
        athletes=athletes,
        weeks=sorted({*rows["week"], pd.Timestamp(today - timedelta(today.weekday()))})[::-1],
        cells={(row.athlete_id, row.week): row for row in rows.itertuples()},
        last_planned_days=plans.read_last_planned_days(context.connection, athlete_ids),
    )


@router.get("/athletes/{athlete_id}/plan/compliance")
def show_athlete_compliance(context: CurrentContext, athlete_id: int) -> Response:
    athlete = context.get_athlete(athlete_id)
    weeks = plans.read_compliance(context.connection, [athlete.id])
    return context.render_page("plan_compliance.html", athlete=athlete, weeks=weeks[::-1])
