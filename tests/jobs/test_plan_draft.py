"""The text cells of the plan editor, and the sessions that they stand for."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psr.jobs.plan.draft import CATEGORIES, CELL_NAMES, format_rows, parse_rows, validate_rows
from psr.jobs.plan.saving import describe_days
from psr.store.queries import plans
from psr.store.queries.fitness import KernelInput
from psr.store.queries.name_lookup import Athlete
from tests.support.rows import insert_row

DAYS = ["2024-03-01", "2024-03-02", "2024-03-03"]


def build_row(day=DAYS[0], **cells):
    return dict.fromkeys(CELL_NAMES, "") | {"day": day} | cells


def test_saving_keeps_comments_and_other_days(repository):
    for day in *DAYS[:2], "2024-03-09":
        insert_row(
            repository, "planned_session", day=day, duration_min=60, type="ice", comment=f"on {day}"
        )
    rows = [build_row(duration_min="45", intensity="6", type="Ice"), build_row(DAYS[1], type="ice")]

    plans.replace_days(repository.connection, Athlete(1, "anna"), parse_rows(rows, []))

    query = "SELECT duration_min, type, comment FROM psr.planned_session ORDER BY day"
    assert repository.connection.execute(query).fetchall() == [
        (45, "ice", "on 2024-03-01"),
        (0, "rest", None),
        (60, "ice", "on 2024-03-09"),
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        *(
            ({"duration_min": text}, [("duration_min", "invalid")])
            for text in ["-1", "1441", "nan", "inf", "long", "1:30", "1,000"]
        ),
        ({"duration_min": "240"}, [("intensity", "missing")]),
        ({"distance_km": "10", "intensity": "3"}, [("duration_min", "missing")]),
        ({"type": "easy"}, [("duration_min", "ignored")]),
        ({"duration_min": "9", "intensity": "3", "given_load": "5"}, [("given_load", "ignored")]),
        ({"duration_min": " 42,5 ", "intensity": "3"}, []),
        ({"given_load": "300"}, []),
    ],
)
def test_message_names_the_cell(cells, expected):
    messages = validate_rows([build_row(), build_row(**cells)], KernelInput("load"))

    assert [(m.name, m.kind) for m in messages if m.index == 1] == expected
    assert len(messages) == len(expected)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(
        st.builds(
            build_row,
            st.sampled_from(DAYS),
            duration_min=st.integers(1, 1440).map(str),
            distance_km=st.sampled_from(["", "0.4", "42.195"]),
            intensity=st.sampled_from(["", "0", "6.5"]),
            category=st.sampled_from(["", *CATEGORIES]),
            type=st.sampled_from(["", "ice", "=1+1"]),
            example_day=st.sampled_from(["", "2023-12-31"]),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_cells_round_trip(rows):
    sessions = parse_rows(rows, [DAYS[0]])

    formatted = format_rows(sessions, {row["day"] for row in rows})

    assert formatted == sorted(rows, key=lambda row: row["day"])
    assert describe_days(parse_rows(formatted, [DAYS[0]])) == describe_days(sessions)
    assert sessions["is_locked"].equals(sessions["day"] == pd.Timestamp(DAYS[0]))
