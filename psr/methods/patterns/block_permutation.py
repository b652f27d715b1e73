"""The default trend test: permute blocks of whole weeks, and repeat the search on each permutation.

A pattern's score is a t statistic of early against late blocks, or of two sides. Its p-value
compares it with the maximum score over all patterns in each permutation.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from psr.jit import compile_kernel
from psr.methods.patterns.daily_support import MEASURES, TrainingDays, split_into_chunks
from psr.methods.subgroups.min_p import NullDistribution

TARGET_BLOCK_COUNT, MIN_BLOCK_COUNT, MIN_BLOCKS_PER_SIDE = 20, 10, 3
PERMUTATION_COUNT = 999
# The most interesting patterns form a tier with half of the test's weight.
PRIORITY_TIER_SIZE = 200
# A fluctuation in effort, speed or terrain of up to this duration is not a trend.
MAX_FLUCTUATION_WEEKS = 12
MIN_VARIANCE = 1e-3


@dataclass(frozen=True)
class TrendTestResult:
    """For each measure and pattern. A score is positive for a rise, and NaN if it has no test."""

    score: dict[str, np.ndarray]
    p_adjusted: dict[str, np.ndarray]
    p_alone: dict[str, np.ndarray] | None = None


def assign_blocks(days: pd.DataFrame) -> tuple[np.ndarray, int]:
    """Return each day's block index, and the number of training weeks per block."""
    week = days["day"].dt.to_period("W").astype("int64").groupby(days["side"]).rank("dense") - 1
    weeks = max(1, round((week.groupby(days["side"]).max() + 1).sum() / TARGET_BLOCK_COUNT))
    return days.groupby(["side", week // weeks]).ngroup().to_numpy(), weeks


def has_enough_blocks(block: np.ndarray, side: np.ndarray, sides: int) -> bool:
    counts = [len(np.unique(block[side == side_index])) for side_index in range(sides)]
    return sum(counts) >= MIN_BLOCK_COUNT and min(counts) >= MIN_BLOCKS_PER_SIDE


def run_block_permutation_test(
    days: TrainingDays, patterns: np.ndarray, interestingness: np.ndarray, rng: Generator
) -> TrendTestResult:
    block, weeks = assign_blocks(days.table)
    side = days.table["side"].to_numpy()
    # Sorting these keys permutes any subset of the blocks consistently with the others.
    draws = rng.random((PERMUTATION_COUNT, block[-1] + 1))
    tier = np.zeros(len(patterns), np.int64)
    tier[np.argsort(-interestingness, kind="stable")[:PRIORITY_TIER_SIZE]] = 1
    score = {measure: np.full(len(patterns), np.nan) for measure in MEASURES}
    max_scores = {measure: np.zeros((2, PERMUTATION_COUNT), np.float32) for measure in MEASURES}
    for rows, attributes in days.group_by_channels(patterns):
        denominators = days.compute_denominators(attributes)
        counts = denominators["daily"] > 0
        if not has_enough_blocks(block[counts], side[counts], side[-1] + 1):
            continue
        mean_ranks = days.mean_ranks.loc[counts, attributes].to_numpy()
        designs = {
            m: _BlockDesign(
                block[counts], side[counts], denominators[m][counts], mean_ranks, draws, weeks
            )
            for m in MEASURES
        }
        for chunk in split_into_chunks(rows):
            for m, amounts in days.compute_amounts(patterns[chunk]).items():
                score[m][chunk] = designs[m].score_patterns(
                    amounts[:, counts], tier[chunk], max_scores[m]
                )

    size = {m: np.nan_to_num(np.abs(score[m])) for m in MEASURES}
    maxima = {
        f"{m} {t}": np.append(size[m][tier == t].max(initial=0), np.sqrt(max_scores[m][t]))
        for m in MEASURES
        for t in (0, 1)
    }
    null_distribution = NullDistribution(maxima, dict.fromkeys(maxima, 1 / len(maxima)))
    p = {
        m: np.choose(
            tier, [null_distribution.compute_adjusted_p(f"{m} {t}", size[m]) for t in (0, 1)]
        )
        for m in size
    }
    return TrendTestResult(score, p)


class _BlockDesign:
    """The pattern-independent terms of the test, for the days with a given set of sensors."""

    def __init__(
        self,
        block: np.ndarray,
        side: np.ndarray,
        weight: np.ndarray,
        mean_ranks: np.ndarray,
        draws: np.ndarray,
        weeks: int,
    ) -> None:
        present, block = np.unique(block, return_inverse=True)
        member = np.eye(len(present))[block]
        size = weight @ member
        self.weight, self.root = weight, np.sqrt(size)
        self.to_blocks = (member / self.root).astype(np.float32)
        self.within_df = max(len(block) - len(present), 1)

        # A steady change and a change halfway; or the difference between the sides.
        middle = np.arange(0.5, len(block)) @ member / member.sum(axis=0)
        shapes = [side @ member > 0] if side[-1] else [middle, middle > len(block) / 2]
        contrasts = self._center_blocks(self.root * np.array(shapes))
        self.contrasts = contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True)
        surrogates = self.contrasts[:, draws[:, present].argsort(axis=1)]
        self.shuffled = np.ascontiguousarray(np.concatenate(surrogates).T, np.float32)

        # Regress patterns on the daily mean ranks within blocks, where no trend applies, to predict
        # their variation between blocks.
        means = member.T @ (mean_ranks * weight[:, None]) / size[:, None]
        within_block_ranks = mean_ranks - means[block]
        inverse = np.linalg.pinv(
            within_block_ranks.T @ (within_block_ranks * weight[:, None]), 1e-2, hermitian=True
        )
        self.to_slopes = (within_block_ranks @ inverse).astype(np.float32)
        self.block_ranks = self._center_blocks(self.root * means.T)
        self.fluctuation_factor = MAX_FLUCTUATION_WEEKS / min(weeks, 2) - 1

    def score_patterns(
        self, amounts: np.ndarray, tier: np.ndarray, max_scores: np.ndarray
    ) -> np.ndarray:
        """Return scores of `amounts`, and update `max_scores` with squared permutation scores."""
        sums = (amounts @ self.to_blocks).astype(float)
        within = np.square(amounts) @ (1 / self.weight) - np.square(sums).sum(axis=1)
        within = np.maximum(within / self.within_df, MIN_VARIANCE / self.weight.mean())
        blocks = self._center_blocks(sums)
        total, df = np.square(blocks).sum(axis=1), len(self.root) - 2
        surrogates = blocks.astype(np.float32) @ self.shuffled
        _update_max_scores(
            surrogates, within.astype(np.float32), total.astype(np.float32), df, tier, max_scores
        )

        # Permutation destroys fluctuations longer than a block, so add their variance to the
        # observed score.
        fluctuation_variance = self._compute_residual_variance(
            amounts @ self.to_slopes @ self.block_ranks
        )
        variance = (
            np.maximum(within[:, None], self._compute_residual_variance(blocks))
            + self.fluctuation_factor * fluctuation_variance
        )
        t = blocks @ self.contrasts.T / np.sqrt(variance)
        return t[np.arange(len(t)), np.abs(t).argmax(axis=1)]

    def _center_blocks(self, sums: np.ndarray) -> np.ndarray:
        return sums - np.outer(sums @ self.root, self.root) / (self.root @ self.root)

    def _compute_residual_variance(self, blocks: np.ndarray) -> np.ndarray:
        """Return the residual variance between blocks after each contrast."""
        total = np.square(blocks).sum(axis=1, keepdims=True)
        return np.maximum(total - np.square(blocks @ self.contrasts.T), 0) / (len(self.root) - 2)


@compile_kernel(fastmath=True, error_model="numpy")
def _update_max_scores(
    contrasts: np.ndarray,
    within: np.ndarray,
    total: np.ndarray,
    df: int,
    tier: np.ndarray,
    max_scores: np.ndarray,
) -> None:
    """Update each permutation's maximum t². A row of `contrasts` is permutations × contrasts."""
    shuffles, per_df = max_scores.shape[1], np.float32(1 / df)
    for p in range(len(contrasts)):
        top, min_variance, squares = max_scores[tier[p]], within[p], total[p]
        for start in range(0, contrasts.shape[1], shuffles):
            row = contrasts[p, start : start + shuffles]
            for s in range(shuffles):
                square = row[s] * row[s]
                top[s] = max(top[s], square / max(min_variance, (squares - square) * per_df))
