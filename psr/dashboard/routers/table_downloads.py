"""Download any table or view of the store."""

from fastapi import APIRouter
from starlette.responses import Response

from psr.dashboard import downloads
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.errors import NotFoundError
from psr.jobs.date_arguments import parse_date_argument
from psr.store.queries import relations

router = APIRouter()
FEATURED_RELATIONS = {
    "visible.exercise": "Sessions",
    "features.result": "Race results",
    "psr.test_result": "Tests",
    "features.reading": "Morning readings",
    "features.daily": "Daily totals",
    "features.weekly": "Weekly totals",
    "features.fitness_fatigue": "Fitness, fatigue and form",
    "features.plan_against_actual": "Plan against actual",
    "features.plan_compliance": "Compliance by week",
}


@router.get("/data")
def show_tables(context: CurrentContext) -> Response:
    athletes = {"": "Everyone"} | {
        str(athlete.id): athlete.name for athlete in context.list_athletes()
    }
    return context.render_page(
        "data.html",
        relations=_list_relations(context),
        featured_relations=FEATURED_RELATIONS,
        athletes=athletes,
    )


@router.get("/data/{table}")
def download_table(
    context: CurrentContext, table: str, athlete: str = "", first: str = "", last: str = ""
) -> Response:
    """Return the rows of `table` for the id `athlete`, from the date `first` to `last`, as CSV."""
    readable_relations = _list_relations(context)
    athletes_by_id = {str(member.id): member for member in context.list_athletes()}
    if table not in readable_relations or (athlete and athlete not in athletes_by_id):
        raise NotFoundError("There is no such table or athlete.")
    relation, selected = readable_relations[table], athletes_by_id.get(athlete)
    since, until = (parse_date_argument(day) if day else None for day in (first, last))
    header, rows = relations.stream_relation_rows(
        context.connection, relation, selected.id if selected else None, since, until
    )
    return downloads.create_csv_attachment(
        f"{selected.name if selected else ''} {relation.name}", header, rows
    )


def _list_relations(context: RequestContext) -> dict[str, relations.Relation]:
    return {
        f"{relation.schema}.{relation.name}": relation
        for relation in relations.list_readable_relations(context.connection)
    }
