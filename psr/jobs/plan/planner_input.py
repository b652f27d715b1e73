"""Convert logged and planned sessions to the planner's input, whichever columns the log has."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psr.jobs.plan.events import NOMINAL_METRES_PER_MIN
from psr.methods.planning.classification import classify_sessions
from psr.methods.planning.habits import DEFAULT_INTENSITIES
from psr.store.queries.fitness import KernelInput

NOMINAL_MINUTES, NOMINAL_INTENSITY = 60, 4  # Of the median session, if the log lacks them.
PLAUSIBLE_INTENSITIES = (1.5, 8)  # For the median that loads and durations imply.
INPUT_COLUMNS = ["title", "interval_count", "interval_s", "load", "race_min", "recording_id"]


@dataclass(frozen=True)
class LoadScale:
    """A session's load is minutes × intensity × `factor`, or its minutes if `factor` is None.

    A log that has loads without durations, or loads in an unknown unit, is planned in nominal
    minutes or intensities. Its proposed sessions then have a `given_load` instead.
    """

    factor: float | None
    has_durations: bool = True
    has_intensities: bool = True

    @classmethod
    def from_log(cls, log: pd.DataFrame, measure: KernelInput, rpe_per_unit: float) -> LoadScale:
        if measure.measure != "load":
            return cls(None)
        rows = log[log["load"] > 0]
        if rows["duration_min"].isna().mean() > 0.5:
            factor = rows["load"].median() / NOMINAL_MINUTES / NOMINAL_INTENSITY
            return cls(factor, has_durations=False, has_intensities=False)
        load_per_min = (rows["load"] / rows["duration_min"]).median()
        low, high = PLAUSIBLE_INTENSITIES
        if rows["intensity"].isna().mean() > 0.5 and not low <= load_per_min * rpe_per_unit <= high:
            return cls(load_per_min / NOMINAL_INTENSITY, has_intensities=False)
        return cls(1 / rpe_per_unit)

    def prepare_sessions(self, sessions: pd.DataFrame) -> pd.DataFrame:
        """Return the classified training in `sessions`, each with minutes and a load."""
        rows = sessions.reindex(columns=sessions.columns.union(INPUT_COLUMNS))
        numeric = ["duration_min", "intensity", "given_load", "distance_m", *INPUT_COLUMNS[1:]]
        rows = rows.astype(dict.fromkeys(numeric, float) | {"sport": object, "type": object})
        rows = rows[rows["duration_min"] != 0].reset_index(drop=True)
        load, minutes = rows["load"].fillna(rows["given_load"]), rows["duration_min"]
        if self.factor:
            minutes = minutes.fillna(
                load / self.factor / rows["intensity"].fillna(NOMINAL_INTENSITY)
            )
        speeds = rows["sport"].fillna("running").map(NOMINAL_METRES_PER_MIN).astype(float)
        minutes = minutes.fillna(rows["distance_m"] / speeds)
        minutes = minutes.where(minutes.between(0, np.inf, "neither"))
        rows["duration_min"] = minutes.fillna(minutes.median()).fillna(NOMINAL_MINUTES)
        if self.factor:
            implied = (load / self.factor / rows["duration_min"]).clip(0.5, 10)
            rows["intensity"] = rows["intensity"].fillna(implied)
            intensity = rows["intensity"].fillna(DEFAULT_INTENSITIES["easy"])
            rows["load"] = load.fillna(rows["duration_min"] * intensity * self.factor)
        else:
            rows["load"] = rows["duration_min"]
        return classify_sessions(_merge_recordings(rows))

    def restore_columns(self, proposed: pd.DataFrame) -> pd.DataFrame:
        """Replace the nominal values in the `proposed` sessions with their loads."""
        if self.has_intensities or not self.factor:
            return proposed
        loads = proposed["duration_min"] * proposed["intensity"] * self.factor
        rows = proposed.assign(given_load=loads.astype(float).round(1), intensity=np.nan)
        return rows if self.has_durations else rows.assign(duration_min=np.nan, distance_m=np.nan)


def _merge_recordings(rows: pd.DataFrame) -> pd.DataFrame:
    """Merge the recordings of one sport and half day, such as a warm-up and its workout."""
    keys = ["day", "part_of_day", "sport"]
    is_part = rows["recording_id"].notna()
    is_part[is_part] = rows[is_part].duplicated(keys, keep=False)
    if not is_part.any():
        return rows
    parts = rows[is_part].sort_values("load", ascending=False)
    parts["effort"] = parts["duration_min"] * parts["intensity"]
    parts["rated_min"] = parts["duration_min"].where(parts["intensity"].notna())
    groups = parts.groupby(keys, dropna=False)
    merged = groups.first()
    totals = ["duration_min", "distance_m", "load", "interval_count", "effort", "rated_min"]
    merged[totals] = groups[totals].sum(min_count=1)
    merged["intensity"] = merged.pop("effort") / merged.pop("rated_min")
    rows = pd.concat([rows[~is_part], merged.reset_index()])
    return rows.sort_values("day", kind="stable", ignore_index=True)
