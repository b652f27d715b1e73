"""Read and write psr.morning_question."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from psycopg.types.json import Jsonb

from psr.store.connection import Connection


@dataclass(frozen=True)
class Question:
    """A morning question. The columns of psr.morning_question describe the attributes."""

    measure: str
    label: str
    hint: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    is_rating: bool = False
    injury_threshold: float | None = None


def read_questions(connection: Connection, ids: list[int]) -> dict[int, tuple[Question, ...]]:
    """Return the questions that are asked of each athlete in `ids`, in order."""
    query = t"""SELECT athlete_id, measure, label, hint, minimum, maximum, is_rating,
                       injury_threshold
                FROM psr.morning_question
                WHERE athlete_id = ANY ({ids}::integer[]) AND position IS NOT NULL
                ORDER BY position, measure"""
    questions: dict[int, tuple[Question, ...]] = dict.fromkeys(ids, ())
    for athlete_id, *fields in connection.execute(query):
        questions[athlete_id] += (Question(*fields),)
    return questions


def replace_questions(
    connection: Connection, ids: list[int], questions: Sequence[Question]
) -> None:
    """Ask only `questions` of the athletes `ids`. Other rows stay, for their episodes."""
    rows = [asdict(question) | {"position": index} for index, question in enumerate(questions)]
    with connection.transaction():
        connection.execute(t"""UPDATE psr.morning_question SET position = NULL
                               WHERE athlete_id = ANY ({ids}::integer[])""")
        connection.execute(t"""
            INSERT INTO psr.morning_question
            SELECT id, measure, position, label, hint, minimum, maximum, is_rating, injury_threshold
            FROM unnest({ids}::integer[]) AS id,
                 jsonb_populate_recordset(NULL::psr.morning_question, {Jsonb(rows)})
            ON CONFLICT (athlete_id, measure) DO UPDATE
            SET (position, label, hint, minimum, maximum, is_rating, injury_threshold,
                 source_file_id)
                = (excluded.position, excluded.label, excluded.hint, excluded.minimum,
                   excluded.maximum, excluded.is_rating, excluded.injury_threshold, NULL)""")
