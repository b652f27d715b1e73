"""The settings page for the morning questions."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from psr.dashboard.error_messages import DASHBOARD
from psr.dashboard.forms import FormFields, require_permission
from psr.dashboard.request_context import CurrentContext, RequestContext
from psr.errors import InvalidParameterError, PsrError
from psr.jobs import morning_questions
from psr.store.queries.flag_settings import list_measures
from psr.store.queries.morning_questions import Question, read_questions
from psr.store.queries.name_lookup import Athlete, find_athlete

URL = "/settings/questions"
router = APIRouter(prefix=URL)
ACTION = "choose the morning questions"
NUMBER_LABELS = {"minimum": "Lowest", "maximum": "Highest", "injury_threshold": "Injury from"}

type QuestionRow = dict[str, Any]  # The attributes of a `Question`, and `is_asked`.


@router.get("")
def show_questions(context: CurrentContext, athlete: str = "") -> Response:
    require_permission(context.can_write("question"), ACTION)
    return _render_questions(context, athlete)


@router.post("")
def set_questions(context: CurrentContext, form: FormFields, athlete: str = "") -> Response:
    """Replace the questions of `athlete`, or of everyone. A field's name is INDEX.ATTRIBUTE."""
    require_permission(context.can_write("question"), ACTION)
    rows: dict[str, QuestionRow] = {}
    for name, text in form.items():
        index, _, attribute = name.partition(".")
        rows.setdefault(index, {})[attribute] = text.strip()
    try:
        specs = [_parse_row(row) for row in rows.values() if row.get("is_asked")]
        context.repository.set_morning_questions(specs, athlete or None)
    except PsrError as error:
        return _render_questions(context, athlete, [*rows.values()], error)
    return context.redirect_to(context.build_url(), "The questions are saved.")


def _parse_row(row: QuestionRow) -> dict[str, Any]:
    spec = {name: row.get(name) or None for name in ("measure", "label", "hint")}
    if spec["measure"] in morning_questions.FIXED_CHOICES:
        return spec
    for name, label in NUMBER_LABELS.items():
        try:
            spec[name] = float(row[name]) if row.get(name) else None
        except ValueError:
            cause = f'{label} is "{row[name]}", which is not a number.'
            raise InvalidParameterError(cause, parameter=name, value=row[name]) from None
    return spec | {"is_rating": "is_rating" in row}


def _list_rows(
    context: RequestContext, athletes: list[Athlete], asked: tuple[Question, ...]
) -> list[QuestionRow]:
    """Return `asked`, then the other presets and stored measures, and a row for a new measure."""
    stored = list_measures(context.connection, [athlete.id for athlete in athletes])
    questions = {question.measure: question for question in asked}
    asked_measures = {*questions} or {*morning_questions.DEFAULT_MEASURES}
    for measure in *morning_questions.PRESETS, *stored:
        if measure in questions:
            continue
        preset = morning_questions.PRESETS.get(measure)
        if preset and measure in stored:
            if morning_questions.find_stored_scale_error(context.connection, athletes, preset):
                preset = None
            elif preset.is_rating and measure not in ("pain", "readiness"):
                # A stored rating can run in either direction, so the hint may not apply to it.
                preset = replace(preset, hint=None)
        questions[measure] = preset or morning_questions.create_question(measure)
    return [
        asdict(question) | {"is_asked": question.measure in asked_measures}
        for question in (*questions.values(), Question("", ""))
    ]


def _render_questions(
    context: RequestContext,
    athlete: str,
    rows: list[QuestionRow] | None = None,
    error: PsrError | None = None,
) -> Response:
    """Render `rows`, or else the most frequent list of questions among the selected athletes."""
    everyone = context.list_athletes()
    athletes = [find_athlete(context.connection, athlete)] if athlete else everyone
    questions = read_questions(context.connection, [subject.id for subject in athletes])
    counts = Counter(filter(None, questions.values()))
    asked = max(counts, key=counts.__getitem__, default=())
    return context.render_page(
        "questions.html",
        400 if error else 200,
        athlete_options={"": "Everyone"} | {subject.name: subject.name for subject in everyone},
        selected_athlete=athlete,
        differing_names=[subject.name for subject in athletes if questions[subject.id] != asked],
        is_default=not asked,
        rows=rows or _list_rows(context, athletes, asked),
        fixed_choices=morning_questions.FIXED_CHOICES,
        number_labels=NUMBER_LABELS,
        error=error and DASHBOARD.format_message(error),
        invalid_measure=error and error.value,
    )
