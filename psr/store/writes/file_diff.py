"""Compute what a file adds, corrects and removes. docs/files.md states these rules for users.

A file is identified by its rows more than by its name: a path can later hold an unrelated file, and
a copy can have any name. The versions of one file form a family, whose id is the first version's.
Manual rows have `MANUAL_FAMILY_ID`, and a file that contains one adopts it.
"""

import dataclasses
from collections.abc import Iterable, Set
from dataclasses import dataclass

import pandas as pd

from psr.loaders.metrics import encode_metrics, merge_metrics
from psr.store.writes.daily_total_deduplication import find_redundant_totals
from psr.store.writes.row_matching import MANUAL_FAMILY_ID, RowMatcher, match_rows
from psr.store.writes.table_specs import ATHLETE_DAY

MIN_RENAMED_ROW_FRACTION = 0.9


@dataclass(frozen=True)
class RelatedFiles:
    """Family ids, by their relation to the file that is being loaded.

    Attributes:
        same_path: Families that once had its path.
        same_content: Families whose newest version has its bytes.
        tabular: Families that are files of tables.
        other_users: Families that another user loaded. They can hold rows that this one cannot see.
        is_upload: Whether its path is only a file name.
    """

    same_path: frozenset[int]
    same_content: frozenset[int]
    tabular: frozenset[int]
    other_users: frozenset[int] = frozenset()
    is_upload: bool = False

    @property
    def same_file(self) -> frozenset[int]:
        return self.same_path | self.same_content


@dataclass(frozen=True)
class TableDiff:
    """The changes to one table. `updated` has `id`; `adopted` rows change only their file."""

    added: pd.DataFrame
    updated: pd.DataFrame
    removed: list[int]
    adopted: list[int]
    unchanged: int


@dataclass(frozen=True)
class FileDiff:
    """`retained_row_counts` counts, by family, the rows that the file lacks and that stay."""

    table_diffs: dict[str, TableDiff]
    version_of: int | None
    overlaps: list[int]
    retained_row_counts: dict[int, int]
    same_slot_count: int


def compute_file_diff(
    matchers: list[RowMatcher], related: RelatedFiles, *, replace: bool, is_partial: bool
) -> FileDiff:
    """Complete `matchers`, and return the changes that they imply.

    `replace` removes all unmatched rows of earlier versions. With `is_partial`, `matchers` hold
    only one athlete's part of the file.
    """
    if not related.same_file and all(matcher.old.empty for matcher in matchers):
        new_tables = {m.spec.table: TableDiff(m.new, m.old, [], [], 0) for m in matchers}
        return FileDiff(new_tables, None, [], {}, 0)
    unrelated = _find_unrelated_families(matchers, related)
    related = dataclasses.replace(related, same_path=related.same_path - unrelated)
    scopes = _compute_scope_masks(matchers)
    revised = _find_revised_families(matchers, scopes, related)
    if replace:
        revised |= related.same_path
    for matcher, in_scope in zip(matchers, scopes, strict=True):
        _match_corrected_rows(matcher, in_scope, revised, related)
        matcher.match_manual_rows()
    sizes = _count_families(m.old["family_id"] for m in matchers)
    matched_counts = _count_families(m.old["family_id"][m.is_matched] for m in matchers)
    mostly_matched = {i for i in revised if 2 * matched_counts.get(i, 0) >= sizes.get(i, 0)}

    predecessors = revised if replace else revised & related.same_file
    superseded = predecessors
    if not replace:
        shifted = _find_shifted_families(matchers)
        superseded = (predecessors & mostly_matched) - shifted | related.same_content
    removals = [
        _compute_removal_mask(matcher, in_scope, predecessors, superseded)
        for matcher, in_scope in zip(matchers, scopes, strict=True)
    ]
    additions = [matcher.unmatched_new for matcher in matchers]
    deduplicated = _deduplicate_daily_totals(matchers, additions, removals)
    leftovers = [(m, ~m.is_matched & ~mask) for m, mask in zip(matchers, removals, strict=True)]
    earlier = revised if predecessors else revised | related.same_path
    retained_counts = _count_families(
        m.old["family_id"][mask & _select_families(m, earlier)] for m, mask in leftovers
    )
    updates = [_compute_updates(m, predecessors | _get_manual_families(m)) for m in matchers]
    has_changes = any(map(len, additions)) or any(map(len, updates))

    # Retained rows stay in their family, so that this file's next version cannot remove them.
    candidates = (predecessors | mostly_matched) - set(retained_counts) - related.other_users
    family_id = max(candidates, key=lambda i: sizes.get(i, 0), default=None)
    adopted = (predecessors | mostly_matched if has_changes else predecessors) - {family_id}
    table_diffs = {}
    for matcher, added, updated, is_removed in zip(
        matchers, additions, updates, removals, strict=True
    ):
        ids = matcher.old["id"]
        is_unchanged = matcher.is_matched & ~matcher.old.index.isin(updated.index)
        adopted_families = _get_manual_families(matcher) | (set() if is_partial else adopted)
        table_diffs[matcher.spec.table] = TableDiff(
            added=added,
            updated=updated.assign(id=ids[updated.index]),
            removed=ids[is_removed].tolist(),
            adopted=ids[is_unchanged & _select_families(matcher, adopted_families)].tolist(),
            unchanged=len(matcher.new) - len(added) - len(updated),
        )
    return FileDiff(
        table_diffs,
        version_of=family_id,
        overlaps=sorted((set(matched_counts) | revised | deduplicated) - {MANUAL_FAMILY_ID}),
        retained_row_counts={
            i: count for i, count in retained_counts.items() if has_changes or i in predecessors
        },
        same_slot_count=sum(_count_same_slot_rows(m, mask) for m, mask in leftovers),
    )


def _find_unrelated_families(matchers: list[RowMatcher], related: RelatedFiles) -> set[int]:
    """Return the families in `related.same_path` that hold only other athletes' rows.

    A full path that has the same rows under another name is one file with a corrected name.
    """
    dated = [matcher for matcher in matchers if matcher.spec.is_dated]
    athlete_ids = {athlete_id for m in dated for athlete_id in m.new["athlete_id"].unique()}
    unrelated = set()
    for family_id in related.same_path - related.same_content:
        stored = [(m, m.old[_select_families(m, [family_id])]) for m in dated]
        row_count = sum(len(rows) for _, rows in stored)
        if not row_count or any(rows["athlete_id"].isin(athlete_ids).any() for _, rows in stored):
            continue
        renamed_count = sum(
            len(match_rows(m.new, rows, m.spec.key_columns[1:])) for m, rows in stored
        )
        if related.is_upload or renamed_count < MIN_RENAMED_ROW_FRACTION * row_count:
            unrelated.add(family_id)
    return unrelated


def _select_families(matcher: RowMatcher, family_ids: Iterable[int]) -> pd.Series:
    return matcher.old["family_id"].isin(list(family_ids))


def _get_manual_families(matcher: RowMatcher) -> set[int]:
    """Return `{MANUAL_FAMILY_ID}` if an amendment retains the manual values of this table."""
    return {MANUAL_FAMILY_ID} if matcher.spec.manual_match else set()


def _count_families(family_ids: Iterable[pd.Series]) -> dict[int, int]:
    return pd.concat(list(family_ids)).value_counts().to_dict()


def _compute_scope_masks(matchers: list[RowMatcher]) -> list[pd.Series]:
    """Return, per matcher, which stored rows are within the file's athletes, days and series."""
    dated_frames = [m.new[list(ATHLETE_DAY)] for m in matchers if m.spec.is_dated]
    dated_rows = pd.concat(dated_frames) if dated_frames else pd.DataFrame()
    masks = []
    for matcher in matchers:
        spec, old, new = matcher.spec, matcher.old, matcher.new
        if spec.is_dated:
            in_scope = old["athlete_id"].isin(dated_rows["athlete_id"].unique())
            in_scope &= old["day"].between(dated_rows["day"].min(), dated_rows["day"].max())
        else:
            in_scope = old[spec.subject_column].isin(new[spec.subject_column].unique())
        for column in spec.column_specs:
            if column.is_series:
                in_scope &= old[column.name].isin(new[column.name].unique())
        masks.append(in_scope | matcher.is_matched)
    return masks


def _compute_removal_mask(
    matcher: RowMatcher, in_scope: pd.Series, predecessors: set[int], superseded: set[int]
) -> pd.Series:
    """Select the unmatched rows of `superseded`, and those of `predecessors` within `in_scope`."""
    # A day has one plan, so a new plan replaces every other one on the days that it spans.
    is_replaced = _select_families(matcher, predecessors) | (
        matcher.spec.table == "planned_session"
    )
    return ~matcher.is_matched & (_select_families(matcher, superseded) | is_replaced & in_scope)


def _find_revised_families(
    matchers: list[RowMatcher], scopes: list[pd.Series], related: RelatedFiles
) -> set[int]:
    """Return the families that agree with the file on at least half of their rows in `scopes`.

    Under the same path, a row in the same slot counts as agreeing. Rest days count only if the
    file has nothing else, since unrelated logs share them.
    """
    overlapping, agreeing = [], []
    has_only_rest_days = not any(len(m.new) for m in matchers if m.spec.table != "rest_day")
    for matcher, in_scope in zip(matchers, scopes, strict=True):
        if matcher.spec.table == "rest_day" and not has_only_rest_days:
            continue
        agrees = matcher.is_matched.copy()
        for family_id in related.same_path:
            in_family = _select_families(matcher, [family_id])
            for keys in matcher.spec.slots:
                agrees[matcher.find_candidates(keys, in_family).index] = True
        overlapping.append(matcher.old["family_id"][in_scope | agrees])
        agreeing.append(matcher.old["family_id"][agrees])
    totals = _count_families(overlapping)
    revised = {i for i, count in _count_families(agreeing).items() if 2 * count >= totals[i]}
    return (revised & related.tabular) | related.same_content


def _match_corrected_rows(
    matcher: RowMatcher, in_scope: pd.Series, revised: set[int], related: RelatedFiles
) -> None:
    spec, is_revised = matcher.spec, _select_families(matcher, revised)
    for keys in spec.slots:
        matcher.accept_matches(matcher.find_candidates(keys, is_revised))
    if spec.table == "exercise":
        is_predecessor = is_revised & _select_families(matcher, related.same_file)
        matcher.accept_matches(matcher.find_candidates(ATHLETE_DAY, is_predecessor))
    if spec.is_dated:
        # Match rows that differ only in the date, unless the new date is after the stored ones.
        undated_columns = [name for name in spec.columns if name != "day"]
        matches = matcher.find_candidates(undated_columns, is_revised & in_scope)
        new, _ = matcher.align_values(matches, ["day"])
        matcher.accept_matches(matches[new["day"] <= matcher.old["day"][is_revised].max()])


def _deduplicate_daily_totals(
    matchers: list[RowMatcher], additions: list[pd.DataFrame], removals: list[pd.Series]
) -> set[int]:
    """Drop redundant totals from `additions`, or add them to `removals`. Return the families."""
    for index, matcher in enumerate(matchers):
        if matcher.spec.table == "exercise":
            remaining = matcher.old[~matcher.is_matched & ~removals[index]]
            new_totals = find_redundant_totals(additions[index], remaining)
            old_totals = find_redundant_totals(remaining, additions[index])
            if len(new_totals) or len(old_totals):
                additions[index] = additions[index].drop(new_totals)
                removals[index] |= matcher.old.index.isin(old_totals)
                return set(remaining["family_id"].tolist())
    return set()


def _find_shifted_families(matchers: list[RowMatcher]) -> set[int]:
    """Return the families whose date range is shifted against the file's, as in rolling exports."""
    dated = [matcher for matcher in matchers if matcher.spec.is_dated]
    if not dated:
        return set()
    days = pd.concat([matcher.new["day"] for matcher in dated])
    old = pd.concat([matcher.old[["family_id", "day"]] for matcher in dated])
    spans = old.groupby("family_id")["day"].agg(["min", "max"])
    is_earlier = (spans["min"] < days.min()) & (spans["max"] < days.max())
    is_later = (spans["min"] > days.min()) & (spans["max"] > days.max())
    return set(spans.index[is_earlier | is_later])


def _compute_updates(matcher: RowMatcher, family_ids: Set[int]) -> pd.DataFrame:
    """Return the matched rows that differ. Only rows of `family_ids` can lose a label or detail."""
    new, old = matcher.align_values(matcher.match_index[matcher.is_matched], matcher.spec.columns)
    may_clear = _select_families(matcher, family_ids)[new.index]
    if not may_clear.all():
        for column in matcher.spec.non_key_columns:
            new[column] = new[column].where(may_clear | new[column].notna(), old[column])
        if "metrics" in new:
            is_merged = ~may_clear & old["metrics"].notna()
            pairs = zip(old["metrics"][is_merged], new["metrics"][is_merged], strict=True)
            new.loc[is_merged, "metrics"] = [encode_metrics(merge_metrics(*p)) for p in pairs]
    return new[((new != old) & (new.notna() | old.notna())).any(axis="columns")]


def _count_same_slot_rows(matcher: RowMatcher, is_retained: pd.Series) -> int:
    """Count the added rows in the slot of a retained row, which may be undetected corrections."""
    slots = matcher.spec.slots
    return len(matcher.find_candidates(slots[-1], is_retained)) if slots else 0
