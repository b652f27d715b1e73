"""Keep erased athletes out of later loads. sql/87_erased_names.sql stores their digests."""

from collections.abc import Iterable

import pandas as pd

from psr.loaders.batch import Frames
from psr.messages import Command, Message
from psr.store.connection import Connection

ERASED_ATHLETE_MESSAGE = Message(
    t"The athlete was erased. To load their data again, first: {Command('athlete add')}"
)


def find_erased_names(connection: Connection, names: Iterable[str]) -> set[str]:
    """Return those of `names` that were erased, and that no current athlete uses."""
    rows = connection.execute(t"SELECT psr.find_erased_names({list(names)}::text[])")
    return {name for (name,) in rows}


def drop_erased_rows(connection: Connection, frames: Frames) -> tuple[Frames, int]:
    """Return `frames` without the rows of erased athletes, and the number of rows dropped."""
    retained_frames, dropped_count = dict(frames), 0
    for table, frame in frames.items():
        column = "name" if table == "triathlon_result" else "athlete"
        if column not in frame:
            continue
        if erased_names := find_erased_names(connection, pd.factorize(frame[column].to_numpy())[1]):
            is_erased = frame[column].isin(erased_names)
            dropped_count += int(is_erased.sum())
            retained_frames[table] = frame[~is_erased].reset_index(drop=True)
            if is_erased.all():
                del retained_frames[table]
    return retained_frames, dropped_count
