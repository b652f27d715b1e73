"""Match a file's rows with stored rows one to one, so that two equal sessions stay two."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from psr.store.writes.table_specs import TableSpec

MANUAL_FAMILY_ID = 0
DISTANCE_TOLERANCE_M = 100


def match_rows(new: pd.DataFrame, old: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """Map indices of `old` to indices of `new`. The nth rows with equal `keys` match each other."""
    if new.empty or old.empty:
        return pd.Series(index=old.index[:0], dtype="int64")
    rows = pd.concat([new[list(keys)], old[list(keys)]], ignore_index=True)
    groups = rows.groupby(list(keys), dropna=False, sort=False).ngroup()
    new_codes, old_codes = (
        side * len(rows) + side.groupby(side).cumcount()
        for side in (groups[: len(new)], groups[len(new) :])
    )
    positions = pd.Index(new_codes).get_indexer(old_codes)
    return pd.Series(new.index[positions[positions >= 0]], old.index[positions >= 0])


class RowMatcher:
    """The matching between one table's rows in a file (`new`) and in the store (`old`).

    `old` also has `id` and `family_id`, the id of the first version of the row's file.
    `match_index` maps each index of `old` to an index of `new`, or to -1.
    """

    def __init__(self, spec: TableSpec, new: pd.DataFrame, old: pd.DataFrame) -> None:
        self.spec, self.new, self.old = spec, new, old
        self.match_index = pd.Series(-1, old.index)
        self.reserved_rows: list[int] = []
        if not old.empty:
            self.match_equal_rows()

    @property
    def is_matched(self) -> pd.Series:
        return self.match_index >= 0

    @property
    def unmatched_new(self) -> pd.DataFrame:
        is_unmatched = np.ones(len(self.new), dtype=bool)
        is_unmatched[self.match_index[self.is_matched]] = False
        return self.new[is_unmatched]

    def find_candidates(self, keys: Sequence[str], old_mask: pd.Series | bool = True) -> pd.Series:
        """Return the matches on `keys` among the unmatched rows, limited to `old_mask`."""
        is_candidate = (self.match_index.to_numpy() < 0) & np.asarray(old_mask)
        if not is_candidate.any():
            return self.match_index.iloc[:0]
        return match_rows(self.unmatched_new, self.old[is_candidate], keys)

    def accept_matches(self, matches: pd.Series) -> None:
        if len(matches):
            self.match_index[matches.index] = matches

    def match_equal_rows(self) -> None:
        """Match equal rows, then those that differ in details or in a label that one lacks."""
        labels = self.spec.label_columns
        self.accept_matches(self.find_candidates(self.spec.columns))
        for label_subset in dict.fromkeys([labels, *((label,) for label in labels), ()]):
            matches = self.find_candidates([*self.spec.key_columns, *label_subset])
            if matches.empty:
                continue
            new, old = self.align_values(matches, labels)
            is_compatible = ((new == old) | new.isna() | old.isna()).all(axis="columns")
            self.accept_matches(matches[is_compatible & ~self._flag_other_distances(matches)])

    def _flag_other_distances(self, matches: pd.Series) -> pd.Series:
        """Flag the `matches` of sessions that have no amount but a distance, and differ in that."""
        if self.spec.table != "exercise":
            return pd.Series(False, matches.index)
        new, old = self.align_values(matches, ["duration_min", "given_load", "distance_m"])
        differs = (new["distance_m"] - old["distance_m"]).abs() > DISTANCE_TOLERANCE_M
        return differs & new["duration_min"].isna() & new["given_load"].isna()

    def match_variants(self, variants: pd.DataFrame) -> None:
        """Match stored rows by `variants`, the other values that each `id` has had."""
        index_by_id = pd.Series(self.old.index, self.old["id"])[~self.is_matched.to_numpy()]
        variants = variants[variants["id"].isin(index_by_id.index)]
        matches = match_rows(self.unmatched_new, variants, self.spec.key_columns)
        matches = matches.set_axis(index_by_id[variants["id"][matches.index]])
        self.accept_matches(matches[~matches.index.duplicated()])

    def reserve_rows(self, deleted_variants: pd.DataFrame) -> None:
        """Exclude the new rows that match `deleted_variants` from matches with manual rows.

        They were deleted before they left their file, and return as deleted rows.
        """
        if deleted_variants.empty:
            return
        is_manual = self.old["family_id"] == MANUAL_FAMILY_ID
        manual_matches = self.match_index[self.is_matched & is_manual]
        candidates = pd.concat([self.unmatched_new, self.new.loc[manual_matches]])
        matches = match_rows(candidates, deleted_variants, self.spec.key_columns)
        self.reserved_rows = matches[~deleted_variants["id"][matches.index].duplicated()].tolist()
        self.match_index[self.match_index.isin(self.reserved_rows)] = -1

    def match_manual_rows(self) -> None:
        """Match each manual row with the nearest new row that satisfies `spec.manual_match`."""
        manual_rows = self.old[~self.is_matched & (self.old["family_id"] == MANUAL_FAMILY_ID)]
        if manual_rows.empty or not self.spec.manual_match:
            return
        keys, amount, tolerance = self.spec.manual_match
        pairs = manual_rows.reset_index(names="old").merge(
            self.unmatched_new.reset_index(names="new"), on=list(keys), suffixes=("", "_new")
        )
        pairs = pairs[~pairs["new"].isin(self.reserved_rows)]
        for label in self.spec.label_columns:
            old, new = pairs[label], pairs[f"{label}_new"]
            pairs = pairs[(old == new) | old.isna() | new.isna()]
        if "match_override_new" in pairs:
            # A session that is separate from a recorded one is not a file's only row of that day.
            is_separate = pairs["match_override"].astype(str).str.startswith("separate")
            day_row_count = pairs["new"].map(self.new.groupby(list(keys))["day"].transform("size"))
            pairs = pairs[~is_separate | (day_row_count > 1)]
        old, new = pairs[amount], pairs[f"{amount}_new"]
        if self.spec.table == "exercise":
            has_durations = old.notna() & new.notna()
            old = old.where(has_durations, pairs["distance_m"])
            new = new.where(has_durations, pairs["distance_m_new"])
        distance = ((old - new).abs() / np.maximum(old.abs(), new.abs())).fillna(tolerance)
        nearest_first = pairs.loc[distance[distance <= tolerance].sort_values().index]
        used_indices = set()
        for old_index, new_index in nearest_first[["old", "new"]].to_numpy():
            if self.match_index[old_index] < 0 and new_index not in used_indices:
                self.match_index[old_index] = new_index
                used_indices.add(new_index)

    def align_values(
        self, matches: pd.Series, columns: Sequence[str]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the new and the old `columns` of `matches`, both indexed like `old`."""
        new = self.new.loc[matches, list(columns)].set_axis(matches.index)
        return new, self.old.loc[matches.index, list(columns)]
