"""The splits of the rows by one condition on one feature."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

# Sums of the same minutes in another order can differ in their last bits.
DECIMALS = 7
MAX_ROWS_FOR_ALL_THRESHOLDS = 300
LONG_SERIES_THRESHOLD_COUNT = 40
MIN_SUBGROUP_SIZE = 3
TAIL_SIZE_RATIO = 1.15
CELLS_PER_CHUNK = 2_000_000  # Bounds the temporary arrays of a long series.


@dataclass(frozen=True)
class Condition:
    """`feature op value`. A missing value satisfies no condition, as in SQL."""

    feature: int
    op: str
    value: float

    def match_rows(self, features: np.ndarray) -> np.ndarray:
        column = features[:, self.feature]
        return column > self.value if self.op == ">" else column <= self.value


@dataclass(frozen=True)
class CutSet:
    """A chain lists the rows sorted by one feature, and a cut is a prefix of a chain.

    Side 2 × cut is that prefix, and side 2 × cut + 1 is its complement.
    """

    feature: np.ndarray  # Per chain.
    order: np.ndarray  # Per chain, its rows.
    two_sided: np.ndarray  # Per chain: whether a condition describes the other rows too.
    chain: np.ndarray  # Per cut.
    size: np.ndarray  # Per cut.

    @cached_property
    def chain_offsets(self) -> np.ndarray:
        """Each chain's first cut, and the number of cuts."""
        return np.searchsorted(self.chain, np.arange(len(self.order) + 1))

    @cached_property
    def partition_hash(self) -> np.ndarray:
        """A hash per cut, the same for all cuts that split the rows in the same way."""
        tokens = np.frombuffer(np.random.default_rng(0).bytes(8 * self.order.shape[1]), np.uint64)
        inside = self.sum_members(tokens)
        return np.minimum(inside, tokens.sum() - inside)

    @cached_property
    def _rank(self) -> np.ndarray:
        rank = np.empty_like(self.order)
        np.put_along_axis(rank, self.order, np.arange(self.order.shape[1])[None], axis=1)
        return rank

    def sum_members(self, values: np.ndarray) -> np.ndarray:
        """Return per cut the sum of `values` over its rows."""
        sums = np.empty(len(self.size), values.dtype)
        for chains in split_columns(*self.order.T.shape):
            cuts = slice(self.chain_offsets[chains.start], self.chain_offsets[chains.stop])
            totals = values[self.order[chains]].cumsum(axis=1)
            sums[cuts] = totals[self.chain[cuts] - chains.start, self.size[cuts] - 1]
        return sums

    def get_member_masks(self, sides: np.ndarray) -> np.ndarray:
        """Return a row mask for each of `sides`."""
        cut, is_complement = np.divmod(sides, 2)
        return (self._rank[self.chain[cut]] < self.size[cut, None]) ^ is_complement.astype(bool)[
            ..., None
        ]

    def intersect_sides(self, sides: np.ndarray) -> np.ndarray:
        """Return the mask of the rows in all `sides` along the last axis."""
        return np.logical_and.reduce(self.get_member_masks(sides), axis=-2)

    def select_cuts(self, selection: np.ndarray) -> CutSet:
        used, chain = np.unique(self.chain[selection], return_inverse=True)
        order = self.order if len(used) == len(self.order) else self.order[used]
        return CutSet(self.feature[used], order, self.two_sided[used], chain, self.size[selection])

    def has_min_size(self, min_size: int) -> np.ndarray:
        """Return whether each cut has at least `min_size` rows on both sides."""
        return (self.size >= min_size) & (self.order.shape[1] - self.size >= min_size)

    def filter_by_size(self, min_size: int) -> CutSet:
        return self.select_cuts(self.has_min_size(min_size))

    def find_distinct_indices(self) -> np.ndarray:
        """Return the indices of the cuts that duplicate no earlier cut."""
        holds_row_0 = self._rank[self.chain, 0] < self.size
        side = np.where(self.two_sided[self.chain], 0, 1 + holds_row_0).astype(np.uint64)
        return np.sort(np.unique(self.partition_hash + side, return_index=True)[1])

    def get_feature(self, side: int) -> int:
        return int(self.feature[self.chain[side // 2]])

    def describe_side(self, side: int, features: np.ndarray) -> list[Condition]:
        """Return the condition, or for a range the two, that selects the rows of the side."""
        feature = self.get_feature(side)
        return describe_members(
            feature, features[:, feature], self.get_member_masks(np.array(side))
        )


def split_columns(row_count: int, column_count: int) -> list[slice]:
    """Return at least one slice of the columns, each of about `CELLS_PER_CHUNK` cells at most."""
    width = max(CELLS_PER_CHUNK // row_count, 1)
    return [slice(i, min(i + width, column_count)) for i in range(0, max(column_count, 1), width)]


def _concat_cut_sets(parts: list[CutSet]) -> CutSet:
    offsets = np.cumsum([0] + [len(part.order) for part in parts])
    parts = [replace(p, chain=p.chain + offset) for p, offset in zip(parts, offsets, strict=False)]
    return CutSet(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(CutSet)))


def get_min_subgroup_size(row_count: int) -> int:
    return max(MIN_SUBGROUP_SIZE, math.ceil(row_count / 10))


def build_threshold_cuts(features: np.ndarray, dense_tails: bool = False) -> CutSet:
    """`> t` and `<= t` for every feature and every t that splits its values.

    A long series keeps evenly spaced cuts. With `dense_tails`, it also keeps cuts near both ends
    whose sizes grow by `TAIL_SIZE_RATIO`.
    """
    parts = []
    for chunk in split_columns(*features.shape):
        columns = features.T[chunk].round(DECIMALS)
        has_gaps = np.isnan(columns).any(axis=1)
        # With missing values, `<= t` is not the complement of `> t`, so it needs a separate chain.
        feature = np.repeat(np.arange(len(columns)), 1 + has_gaps)
        ascending = np.diff(feature, prepend=-1) == 0
        keys = columns[feature]
        keys[~ascending] *= -1
        parts.append(_build_chains(chunk.start + feature, keys, ~has_gaps[feature], dense_tails))
    return _concat_cut_sets(parts)


def build_range_cuts(features: np.ndarray, columns: np.ndarray, centres: np.ndarray) -> CutSet:
    """`low < x <= high`, widening around a centre: a quantile, given for each listed column."""
    chunks = split_columns(len(features), len(columns))
    return _concat_cut_sets([_build_ranges(features, columns[c], centres[c]) for c in chunks])


def _build_ranges(features: np.ndarray, columns: np.ndarray, centres: np.ndarray) -> CutSet:
    ranks = pd.DataFrame(features[:, columns].round(DECIMALS)).rank().to_numpy().T
    finite_count = np.isfinite(ranks).sum(axis=1, keepdims=True)
    distance = np.abs(ranks - 0.5 - finite_count * centres[:, None])
    # A range must exclude both tails: otherwise it is a threshold.
    lowest = np.take_along_axis(distance, np.nan_to_num(ranks, nan=np.inf).argmin(1)[:, None], 1)
    highest = np.take_along_axis(distance, np.nan_to_num(ranks).argmax(1)[:, None], 1)
    distance[distance >= np.minimum(lowest, highest)] = np.nan
    return _build_chains(columns, distance, np.zeros(len(columns), bool))


def describe_members(feature: int, column: np.ndarray, members: np.ndarray) -> list[Condition]:
    """Return the conditions, with rounded bounds, that select exactly the members."""
    low, high = column[members].min(), column[members].max()
    below, above = column[column < low], column[column > high]
    conditions = []
    if len(below):
        conditions.append(Condition(feature, ">", find_round_threshold(below.max(), low)))
    if len(above):
        conditions.append(Condition(feature, "<=", find_round_threshold(high, above.min())))
    # If the members are all the non-missing rows, any bound below them selects them.
    return conditions or [Condition(feature, ">", 0.0 if low > 0 else float(np.floor(low) - 1))]


def drop_redundant_conditions(conditions: list[Condition], features: np.ndarray) -> list[Condition]:
    """Return `conditions` without those that the others imply on `features`."""
    masks = np.array([condition.match_rows(features) for condition in conditions])
    for i in reversed(range(len(conditions))):
        if (np.delete(masks, i, axis=0).all(axis=0) == masks.all(axis=0)).all():
            return drop_redundant_conditions(conditions[:i] + conditions[i + 1 :], features)
    return conditions


def find_round_threshold(low: float, high: float) -> float:
    """Return the number with the fewest digits in the interval [`low`, `high`)."""
    for digits in range(-6, DECIMALS + 2):
        step = 10.0**-digits
        number = round(float(np.ceil(low / step) * step), digits)
        if low <= number < high:
            return number + 0.0
    return float(low)


def _build_chains(
    feature: np.ndarray, keys: np.ndarray, two_sided: np.ndarray, dense_tails: bool = False
) -> CutSet:
    """Sort the rows by each row of keys, missing ones last, and cut wherever the key changes."""
    row_count = keys.shape[1]
    order = np.argsort(keys, axis=1)
    keys = np.take_along_axis(keys, order, axis=1)
    chain, last = np.nonzero((keys[:, :-1] != keys[:, 1:]) & ~np.isnan(keys[:, :-1]))
    cuts = CutSet(
        feature,
        order.astype(np.uint16 if row_count < 2**16 else np.uint32),
        two_sided,
        chain,
        last + 1,
    )
    if row_count <= MAX_ROWS_FOR_ALL_THRESHOLDS:
        return cuts.select_cuts(np.arange(len(chain)))
    bin_index = (
        chain * LONG_SERIES_THRESHOLD_COUNT + last * LONG_SERIES_THRESHOLD_COUNT // row_count
    )
    retained = np.diff(bin_index, prepend=-1) > 0
    if dense_tails:
        tail_size = np.minimum(cuts.size, row_count - cuts.size).clip(
            max=get_min_subgroup_size(row_count)
        )
        retained |= np.diff(np.log(tail_size) // np.log(TAIL_SIZE_RATIO), prepend=-1) != 0
    return cuts.select_cuts(retained)
