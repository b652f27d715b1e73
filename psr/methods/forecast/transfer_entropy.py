"""Transfer entropy from each reading to the results, with its permutation test.

TE = H(y | y') − H(y | y', x) in bits, where y is a result, y' the previous one, and x a reading
taken between them (Schreiber, 2000). All three are discretized into tertiles.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from psr.methods.subgroups.min_p import NullDistribution

BIN_COUNT = 3
PERMUTATION_COUNT = 5000
MAX_BATCH_CELLS = 400_000  # Keeps the contingency tables in the CPU cache.
MAX_ORDER_CELLS = 4_000_000  # Bounds the memory of the permutations.
TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class TransferEntropyResult:
    """One entry per measure, for the day with the highest transfer entropy."""

    bits: np.ndarray
    day: np.ndarray
    p: np.ndarray  # Adjusted for the selection of the day.
    p_adjusted: np.ndarray  # Also adjusted for the selection of the measure.


def run_transfer_entropy_test(
    readings: np.ndarray, y: np.ndarray, permutations: int = PERMUTATION_COUNT, seed: int = 0
) -> TransferEntropyResult:
    """Test each measure of `readings`, shaped (result, measure, day), against `y`.

    All measures share the same `permutations` random orders, drawn with `seed`.
    """
    row_count, measure_count, day_count = readings.shape
    sources = discretize_tertiles(readings.reshape(row_count, -1))[1:]
    target, rng = discretize_tertiles(y[:, None])[:, 0], np.random.default_rng(seed)
    batch_size, batches = max(MAX_ORDER_CELLS // row_count, 1), []
    for start in range(0, permutations + 1, batch_size):
        orders = np.tile(np.arange(row_count - 1), (min(batch_size, permutations + 1 - start), 1))
        permuted = orders if start else orders[1:]  # The first order is the observed one.
        rng.permuted(permuted, axis=1, out=permuted)
        batches.append(compute_transfer_entropy(sources, target, orders))
    bits = np.vstack(batches).reshape(-1, measure_count, day_count)
    max_bits = bits.max(axis=2)
    null_distribution = NullDistribution({"all": max_bits.max(axis=1)}, {"all": 1.0})
    p = (max_bits >= max_bits[0] - TIE_TOLERANCE).mean(axis=0)
    return TransferEntropyResult(
        max_bits[0],
        bits[0].argmax(axis=1),
        p,
        null_distribution.compute_adjusted_p("all", max_bits[0]),
    )


def discretize_tertiles(columns: np.ndarray) -> np.ndarray:
    """Map `columns` to 0, 1 or 2 by rank. Ties share a bin, and NaN maps to 1."""
    sorted_values, is_finite = np.sort(columns, axis=0), np.isfinite(columns)
    last_index = np.maximum(is_finite.sum(axis=0) - 1, 0)
    low, high = (
        sorted_values[indices, np.arange(len(indices))]
        for indices in (last_index // 3, last_index - last_index // 3)
    )
    # A value that equals both cut points, such as a modal rating, goes in the middle bin.
    is_low, is_high = (columns <= low) & (columns < high), (columns >= high) & (columns > low)
    return 1 - is_low + is_high


def compute_transfer_entropy(
    sources: np.ndarray, target: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    """Return bits by (order, source). `sources[i]` lies between `target[i]` and `target[i + 1]`.

    Each row of `orders` permutes the transitions of `target`. One matrix product gives all
    contingency tables, and n·log(n) is looked up.
    """
    row_count, source_count = sources.shape
    transition_codes = (target[:-1] * BIN_COUNT + target[1:]).astype(np.int8)
    all_codes = np.arange(BIN_COUNT**2, dtype=np.int8)[:, None, None]
    n_log_n = special.xlogy(np.arange(row_count + 1), np.arange(row_count + 1))
    transition_counts = np.bincount(transition_codes, minlength=BIN_COUNT**2).reshape(
        BIN_COUNT, BIN_COUNT, 1, 1
    )
    target_term = n_log_n[transition_counts].sum() - n_log_n[transition_counts.sum(axis=1)].sum()
    # The counts of the last bin follow from the totals.
    level_indicators = np.hstack([sources == level for level in range(BIN_COUNT - 1)]).astype(
        np.float32
    )
    batch_size = max(1, MAX_BATCH_CELLS // (BIN_COUNT**2 * (row_count + BIN_COUNT * source_count)))
    nats = np.zeros((len(orders), source_count))
    for start in range(0, len(orders), batch_size):
        permuted_indicators = (
            transition_codes.take(orders[start : start + batch_size]) == all_codes
        ).astype(np.float32)
        counts = (permuted_indicators.reshape(-1, row_count) @ level_indicators).astype(np.intp)
        tables = np.split(
            counts.reshape(BIN_COUNT, BIN_COUNT, -1, level_indicators.shape[1]),
            BIN_COUNT - 1,
            axis=3,
        )
        for table in (*tables, transition_counts - sum(tables)):
            joint, margin = n_log_n[table].sum(axis=(0, 1)), n_log_n[table.sum(axis=1)].sum(axis=0)
            nats[start : start + batch_size] += joint - margin
    return np.maximum(nats - target_term, 0) / (row_count * np.log(2))
