"""Start an analysis, show its progress, and list, show and delete saved results."""

import logging
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from fastapi import APIRouter
from markupsafe import Markup
from starlette.responses import Response

from psr.analyses.registry import get_form_specs
from psr.analyses.spec import AnalysisSpec
from psr.dashboard import analysis_forms, downloads, target_field
from psr.dashboard.error_messages import Control, DashboardInterface
from psr.dashboard.request_context import CurrentContext, PostedForm, RequestContext
from psr.dashboard.task_queue import Task, TaskQueue
from psr.errors import NotFoundError, PsrError
from psr.repository.saved_analyses import run_and_save
from psr.store.queries import saved_analyses, triathlons

router = APIRouter()
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AnalysisRequest:
    method: str
    options: dict[str, Any]


@router.get("/analyses")
@router.get("/athletes/{athlete_id}/analyses")
def list_analyses(
    context: CurrentContext, athlete_id: int | None = None, checked: bool = False
) -> Response:
    """List tasks and saved results. Only with `checked` are their inputs checksummed."""
    athlete = context.get_athlete(athlete_id) if athlete_id else None
    running, failed = {}, {}
    for key, task in _get_task_queue(context).get_tasks(context.session.database_url).items():
        if athlete and task.metadata.options.get("athlete") != athlete.name:
            continue
        if not task.future.done():
            running[key] = task.metadata
        elif error := _describe_failure(task):
            failed[key] = task.metadata, error
    rows = saved_analyses.list_latest_analyses(
        context.connection, athlete.name if athlete else None
    )
    changes = saved_analyses.find_changed_inputs(context.connection, rows) if checked else None
    variables: dict[str, Any] = {"running": running, "rows": rows, "changes": changes}
    variables |= {
        "failed": failed,
        "prespecified_ids": saved_analyses.find_named_in_advance(context.connection, rows),
    }
    return context.render_page(
        "analyses.html", athlete=athlete, specs=get_form_specs(), **variables
    )


@router.get("/analyses/new/{name}")
def show_form(
    context: CurrentContext, name: str, athlete: str | None = None, results: str = ""
) -> Response:
    spec, athletes_by_name = (
        _get_spec(name),
        {member.name: member for member in context.list_athletes()},
    )
    athlete_options = ({"": spec.all_athletes_label} if spec.all_athletes_label else {}) | {
        name: name for name in athletes_by_name
    }
    if athlete not in athlete_options:
        athlete = "" if spec.reads_other_athletes else next(iter(athletes_by_name), "")
    target_options = (
        target_field.list_target_options(context.connection, athletes_by_name.get(athlete))
        if spec.has_target
        else {}
    )
    if "onset" in spec.parameters:
        target_options |= target_field.list_onset_options(
            context.connection, athletes_by_name.get(athlete)
        )
    form_values = context.session.state.get(f"analysis {name}", {})
    if form_values.get("athlete", "") != athlete:
        form_values = form_values | {"what_if": ""}
    races = triathlons.list_races(context.connection) if name == "splits" else []
    return context.render_page(
        "analysis_form.html",
        name=name,
        spec=spec,
        fields=spec.form_fields,
        athlete_options=athlete_options,
        selected_athlete=athlete,
        target_options=target_options,
        races=dict(zip(races, races, strict=True)),
        form_values={"results": results} if results else form_values,
        has_data=bool(races if name == "splits" else athletes_by_name),
    )


@router.post("/analyses/new/{name}")
def start_analysis(context: CurrentContext, name: str, form: PostedForm) -> Response:
    _get_spec(name)
    form_values = context.session.state[f"analysis {name}"] = {key: str(form[key]) for key in form}
    return _submit_analysis(
        context, AnalysisRequest(name, analysis_forms.parse_options(name, form_values))
    )


@router.get("/analyses/{key}")
def show_result(context: CurrentContext, key: UUID, checked: bool = False) -> Response:
    queue = _get_task_queue(context)
    task = queue.get_tasks(context.session.database_url).get(key)
    if task and (not task.future.done() or task.future.exception()):
        return context.render_page(
            "analysis_running.html",
            key=key,
            run=task.metadata,
            spec=get_form_specs()[task.metadata.method],
            error=_describe_failure(task),
            is_queued=not task.future.running(),
            progress=queue.get_progress(task),
        )
    row = saved_analyses.find_analysis(context.connection, key)
    changes = (
        saved_analyses.find_changed_inputs(context.connection, [row])[key]
        if checked or row.athlete_id
        else None
    )
    changes = changes and analysis_forms.describe_changes(context.connection, changes)
    body = (
        ""
        if checked
        else analysis_forms.extract_report_body(
            saved_analyses.read_report_and_json(context.connection, row)[0]
        )
    )
    return context.render_page("analysis_saved.html", row=row, changes=changes, body=Markup(body))


@router.get("/analyses/{key}/report.{suffix}")
def download_report(context: CurrentContext, key: UUID, suffix: str) -> Response:
    row = saved_analyses.find_analysis(context.connection, key)
    report, document = saved_analyses.read_report_and_json(context.connection, row)
    if suffix == "json":
        return downloads.create_attachment(document, f"{row.title}.json", "application/json")
    return downloads.create_attachment(report, f"{row.title}.html", "text/html")


@router.post("/analyses/{key}/again")
def rerun_analysis(context: CurrentContext, key: UUID) -> Response:
    row = saved_analyses.find_analysis(context.connection, key)
    form_values = {**row.options, "accept": False} if "accept" in row.options else row.options
    return _submit_analysis(context, AnalysisRequest(row.method, form_values))


@router.post("/athletes/{athlete_id}/published-fitness")
def reset_fitness(context: CurrentContext, athlete_id: int) -> Response:
    was_accepted = context.repository.reset_fitness(context.get_athlete(athlete_id).name)
    notice = (
        "Form follows the published values again."
        if was_accepted
        else "There was nothing to reset."
    )
    return context.redirect_to(f"/athletes/{athlete_id}", notice)


@router.post("/analyses/{key}/delete")
def delete_analysis(context: CurrentContext, key: UUID) -> Response:
    _get_task_queue(context).cancel_task(context.session.database_url, key)
    saved_analyses.delete_analysis(context.connection, key)
    return context.redirect_to("/analyses", "The analysis is gone. The data is as it was.")


def _submit_analysis(context: RequestContext, run: AnalysisRequest) -> Response:
    """Queue `run` and redirect to it. An equal unfinished task is reused."""
    _get_spec(run.method)
    queue = _get_task_queue(context)
    with context.session.state.setdefault("starting", threading.Lock()):
        tasks = queue.get_tasks(context.session.database_url).items()
        duplicate_keys = [
            key for key, task in tasks if task.metadata == run and not task.future.done()
        ]
        key = duplicate_keys[0] if duplicate_keys else uuid4()
        arguments = key, run.method, run.options
        task = queue.submit_task(
            context.session.database_url, key, run_and_save, *arguments, metadata=run
        )
        if not duplicate_keys:
            task.future.add_done_callback(_log_unexpected_error)
    return context.redirect_to(f"/analyses/{key}")


def _describe_failure(task: Task) -> str:
    """Return the error message of `task`, or an empty string unless it has failed."""
    if not task.future.done() or task.future.cancelled() or not (error := task.future.exception()):
        return ""
    if isinstance(error, PsrError):
        fields = _get_spec(task.metadata.method).form_fields
        controls = {field.name: Control(field.label) for field in fields}
        return DashboardInterface(controls).format_message(error)
    return (
        f"PSR failed with an unexpected {type(error).__name__}. The server's log has the details."
    )


def _log_unexpected_error(future: Future[Any]) -> None:
    error = None if future.cancelled() else future.exception()
    if error and not isinstance(error, PsrError):
        logger.error("An analysis failed.", exc_info=error)


def _get_spec(name: str) -> AnalysisSpec:
    if name not in get_form_specs():
        raise NotFoundError("There is no such analysis.")
    return get_form_specs()[name]


def _get_task_queue(context: RequestContext) -> TaskQueue:
    return context.request.app.state.analysis_tasks
