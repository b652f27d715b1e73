"""One session's laps, work intervals, decoupling and W′ or D′ balance."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from psr.errors import NotFoundError
from psr.jobs.activities.summary_refresh import restore_pauses
from psr.loaders.devices.curves import get_effort_series, select_output_channel
from psr.loaders.devices.resampling import resample_to_seconds
from psr.methods.critical_power import compute_reserve_balance
from psr.result import PrintableResult
from psr.store.connection import Connection
from psr.store.queries.session_efforts import read_segments, read_session_facts, read_session_fit
from psr.store.writes.recording_summaries import read_stored_samples


@dataclass(frozen=True)
class ReserveBalance:
    """`trace` has `elapsed_s` and `balance`, in joules or metres, for each second."""

    critical_value: float
    reserve: float
    trace: pd.DataFrame


@dataclass(frozen=True, repr=False)
class SessionEfforts(PrintableResult):
    """The efforts within one session.

    Attributes:
        laps, intervals: Its rows of features.lap and features.work_interval.
        measure: Its output, power_w or speed_m_s, or None without samples of either.
        decoupling_pct: The fall in output per heartbeat between its halves.
        balance: None unless a determined or lower-bound fit of `measure` applies.
        distance_unit: "km" or "mi", for paces and speeds in text and charts.
    """

    exercise_id: int
    athlete: str
    day: date
    sport: str
    laps: pd.DataFrame
    intervals: pd.DataFrame
    measure: str | None
    decoupling_pct: float | None
    balance: ReserveBalance | None
    distance_unit: str = "km"


def read_session_efforts(connection: Connection, exercise_id: int) -> SessionEfforts:
    """Return the efforts of the session `exercise_id`."""
    if not (rows := read_session_facts(connection, exercise_id).to_dict("records")):
        cause = f"There is no session {exercise_id}."
        raise NotFoundError(cause, parameter="session_id", value=exercise_id)
    facts, measure, balance = rows[0], None, None
    if facts["recording_id"] and (stored := read_stored_samples(connection, facts["recording_id"])):
        samples, pause_indices, _ = stored
        paused = restore_pauses(samples, pause_indices)
        recording = resample_to_seconds(samples, paused, facts["sport"])
        channel = select_output_channel(recording)
        output = get_effort_series(recording, channel)
        if (output > 0).any() and channel.column not in facts["suspect_measures"]:
            measure = channel.column
        if measure and (fit := read_session_fit(connection, exercise_id, measure)):
            trace = {
                "elapsed_s": recording.elapsed_s,
                "balance": compute_reserve_balance(output, *fit),
            }
            balance = ReserveBalance(*fit, pd.DataFrame(trace))
    return SessionEfforts(
        exercise_id,
        facts["athlete"],
        facts["day"].date(),
        facts["sport"] or "other",
        read_segments(connection, "lap", exercise_id),
        read_segments(connection, "work_interval", exercise_id),
        measure,
        facts["decoupling_pct"] if measure and pd.notna(facts["decoupling_pct"]) else None,
        balance,
    )
