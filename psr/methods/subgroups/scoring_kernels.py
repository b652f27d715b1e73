"""The compiled inner loops of the subgroup search.

A chain is the rows in the order of one feature, and a cut is the chain's first `size` rows. So
one pass over a chain, with running sums, scores all its cuts. Each sum is computed for many lanes
at once (permutations, or parent subgroups), which allows SIMD vectorization.

The first analysis after installing waits for these loops to compile. Each array constructor, `min`
or `max` in a kernel is a further compilation, so the callers allocate and the kernels compare.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from psr.jit import compile_fastmath
from psr.methods.subgroups.split_points import split_columns

f32 = np.float32
# A subgroup whose results all tie would have an infinite z-score.
MIN_VARIANCE = 0.01
LANE_COUNT = 64
PRUNING_FACTOR = 0.9999  # Far larger than the rounding error of a few products.


def compute_cut_squared_norms(
    order: np.ndarray, first: np.ndarray, size: np.ndarray, root: np.ndarray
) -> np.ndarray:
    """Return, per cut, the squared norm of the sum of its rows of `root`."""
    result = np.empty(len(size), f32)
    _fill_cut_squared_norms(order, first, size, root, np.empty(root.shape[1], f32), result)
    return result


@compile_fastmath
def _fill_cut_squared_norms(
    order: np.ndarray,
    first: np.ndarray,
    size: np.ndarray,
    root: np.ndarray,
    total: np.ndarray,
    result: np.ndarray,
) -> None:
    for chain in range(len(order)):
        for lane in range(len(total)):
            total[lane] = 0
        position = 0
        for cut in range(first[chain], first[chain + 1]):
            while position < size[cut]:
                row = order[chain, position]
                for lane in range(len(total)):
                    total[lane] += root[row, lane]
                position += 1
            squared_norm = f32(0)
            for lane in range(len(total)):
                squared_norm += total[lane] * total[lane]
            result[cut] = squared_norm


def winsorize_chains(
    columns: np.ndarray, feature: np.ndarray, order: np.ndarray, trim_count: int
) -> np.ndarray:
    """Return each chain's feature with `trim_count` rows winsorized per tail, centered and scaled.

    The result lies in [−1, 1], and a missing value becomes 0.
    """
    result = np.zeros(order.shape, f32)
    for chains in split_columns(*order.T.shape):
        values = columns[feature[chains]].astype(float, copy=False)
        is_finite = np.isfinite(values)
        count = is_finite.sum(axis=1, keepdims=True)
        trim_index = np.minimum(trim_count, (count - 1) // 2)
        positions = np.hstack([trim_index, count - 1 - trim_index])
        bounds = np.take_along_axis(values, np.take_along_axis(order[chains], positions, 1), 1)
        low, high = bounds.min(axis=1, keepdims=True), bounds.max(axis=1, keepdims=True)
        np.clip(values, low, high, out=values)
        mean = values.sum(axis=1, keepdims=True, where=is_finite) / count
        values -= mean
        scale = 1 / np.maximum(np.maximum(high - mean, mean - low), 1e-6)
        np.multiply(values, scale, out=result[chains], where=is_finite)
    return result


def sum_member_pairs(members: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return, per subgroup and lane, the sum of `pairs[i, j]` over its rows i and j.

    `pairs` is symmetric and its rows add up to zero, so the other rows give the same sum.
    """
    n, lanes = pairs.shape[1:]
    smaller_sides = members == (2 * members.sum(axis=1, keepdims=True) <= n)
    result = np.zeros((len(members), lanes), f32)
    _add_member_pairs(smaller_sides, pairs, np.empty(n, np.int64), np.empty(lanes, f32), result)
    return result


@compile_fastmath
def _add_member_pairs(
    members: np.ndarray, pairs: np.ndarray, rows: np.ndarray, part: np.ndarray, result: np.ndarray
) -> None:
    for group in range(len(members)):
        count = 0
        for row in range(len(rows)):
            rows[count] = row
            count += members[group, row]
        for a in range(count):
            i = rows[a]
            for lane in range(len(part)):
                part[lane] = pairs[i, i, lane] / f32(2)
            for b in range(a):
                j = rows[b]
                for lane in range(len(part)):
                    part[lane] += pairs[i, j, lane]
            for lane in range(len(part)):
                result[group, lane] += f32(2) * part[lane]


@njit(inline="always")
def _score_subgroup(
    count: f32, total: f32, squares: f32, n: f32, min_count: f32, z_score: bool, prior_count: f32
) -> f32:
    """Return z², or a multiple of the explained variance, of a subgroup of centred values.

    The subgroup's variance is averaged with 1, which has the weight of `prior_count` rows.
    """
    if z_score:
        variance = (squares - total * total / count + prior_count) / (count + prior_count)
        denominator = count * max(variance, f32(MIN_VARIANCE))
    else:
        denominator = count * (n - count)
    return (
        total * total / denominator if (count >= min_count) & (n - count >= min_count) else f32(0)
    )


def _create_stack_allocator(dtype: Any) -> Any:
    """Return an intrinsic for `LANE_COUNT` zeros of `dtype` that can stay in registers."""

    def allocate_on_stack(typing_context: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            block = context.get_data_type(types.UniTuple(dtype, LANE_COUNT))
            pointer = cgutils.alloca_once(builder, block, zfill=True)
            return builder.bitcast(pointer, context.get_value_type(signature.return_type))

        return types.CPointer(dtype)(), generate_code

    return intrinsic(allocate_on_stack)


_allocate_zeros = _create_stack_allocator(types.float32)
_allocate_sides = _create_stack_allocator(types.int32)


def _split_blocks(values: np.ndarray) -> np.ndarray:
    """Return `values` in contiguous blocks of `LANE_COUNT` columns, padded with zeros."""
    padded = np.zeros((len(values), -(-values.shape[1] // LANE_COUNT) * LANE_COUNT), f32)
    padded[:, : values.shape[1]] = values
    return np.ascontiguousarray(padded.reshape(len(values), -1, LANE_COUNT).swapaxes(0, 1))


def find_best_cuts(
    order: np.ndarray,
    first: np.ndarray,
    size: np.ndarray,
    two_sided: np.ndarray,
    weight: np.ndarray,
    values: np.ndarray,
    z_score: bool,
    prior_count: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return, per chain and lane, the best score and its side: 2 × cut, +1 for the complement.

    The score is weight × (sum of values)², or else z². Each lane of `values` adds up to zero.
    """
    blocks, lanes = _split_blocks(values), values.shape[1]
    best = np.empty((len(order), len(blocks) * LANE_COUNT), f32)
    sides = np.empty(best.shape, np.int32)
    # For None, numba compiles no branch of the z-score.
    z_prior_count = f32(prior_count) if z_score else None
    _fill_best_cuts(order, first, size, two_sided, weight, blocks, z_prior_count, best, sides)
    return best[:, :lanes], sides[:, :lanes]


@compile_fastmath
def _fill_best_cuts(
    order: np.ndarray,
    first: np.ndarray,
    size: np.ndarray,
    two_sided: np.ndarray,
    weight: np.ndarray,
    blocks: np.ndarray,
    z_prior_count: f32 | None,
    best: np.ndarray,
    sides: np.ndarray,
) -> None:
    for block in range(len(blocks)):
        value, all_squares = blocks[block], _allocate_zeros()
        if z_prior_count is not None:
            for row in range(len(value)):
                for lane in range(LANE_COUNT):
                    all_squares[lane] += value[row, lane] * value[row, lane]
        for chain in range(len(order)):
            total, squares, max_score = _allocate_zeros(), _allocate_zeros(), _allocate_zeros()
            position, best_side, label = 0, _allocate_sides(), np.int32(2 * first[chain])
            for lane in range(LANE_COUNT):
                best_side[lane] = label
            for cut in range(first[chain], first[chain + 1]):
                for index in range(position, size[cut]):
                    row = order[chain, index]
                    for lane in range(LANE_COUNT):
                        total[lane] += value[row, lane]
                    if z_prior_count is not None:
                        for lane in range(LANE_COUNT):
                            squares[lane] += value[row, lane] * value[row, lane]
                position = size[cut]
                factor, label, is_two_sided = weight[cut], np.int32(2 * cut), two_sided[chain]
                for lane in range(LANE_COUNT):
                    t, side = total[lane], label
                    score = factor * t * t
                    if z_prior_count is not None:
                        n, count, s = f32(len(value)), f32(position), squares[lane]
                        score = _score_subgroup(count, t, s, n, f32(0), True, z_prior_count)
                        outside = f32(is_two_sided) * _score_subgroup(
                            n - count, t, all_squares[lane] - s, n, f32(0), True, z_prior_count
                        )
                        side = np.int32(label | np.int32(outside > score))
                        score = outside if outside > score else score
                    is_better = score > max_score[lane]
                    best_side[lane] = side if is_better else best_side[lane]
                    max_score[lane] = score if is_better else max_score[lane]
            for lane in range(LANE_COUNT):
                best[chain, block * LANE_COUNT + lane] = max_score[lane]
                sides[chain, block * LANE_COUNT + lane] = best_side[lane]


def find_best_refinements(
    order: np.ndarray,
    first: np.ndarray,
    size: np.ndarray,
    two_sided: np.ndarray,
    parents: np.ndarray,
    values: np.ndarray,
    min_size: int,
    z_score: bool,
    prior_count: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return, per lane's parent (0 or 1 per row), the best score with one more condition.

    `values` is zero outside the parent. The condition is returned as a side.
    """
    blocks, lanes = (_split_blocks(parents), _split_blocks(values)), parents.shape[1]
    best = np.empty((len(blocks[0]), LANE_COUNT), f32)
    sides = np.zeros(best.shape, np.int32)
    _fill_best_refinements(
        order, first, size, two_sided, *blocks, min_size, z_score, prior_count, best, sides
    )
    return best.ravel()[:lanes], sides.ravel()[:lanes]


@compile_fastmath
def _fill_best_refinements(
    order: np.ndarray,
    first: np.ndarray,
    size: np.ndarray,
    two_sided: np.ndarray,
    parent_blocks: np.ndarray,
    value_blocks: np.ndarray,
    min_size: int,
    z_score: bool,
    prior_count: float,
    best: np.ndarray,
    sides: np.ndarray,
) -> None:
    n, min_count = f32(parent_blocks.shape[1]), f32(min_size)
    for block in range(len(parent_blocks)):
        parent, value, best_side = parent_blocks[block], value_blocks[block], sides[block]
        all_count, all_total, all_squares, max_score = (
            _allocate_zeros(),
            _allocate_zeros(),
            _allocate_zeros(),
            _allocate_zeros(),
        )
        for row in range(len(parent)):
            for lane in range(LANE_COUNT):
                all_count[lane] += parent[row, lane]
                all_total[lane] += value[row, lane]
                all_squares[lane] += value[row, lane] * value[row, lane]
        for chain in range(len(order)):
            count, total, squares = _allocate_zeros(), _allocate_zeros(), _allocate_zeros()
            position, is_two_sided = 0, f32(two_sided[chain])
            for cut in range(first[chain], first[chain + 1]):
                for index in range(position, size[cut]):
                    row = order[chain, index]
                    for lane in range(LANE_COUNT):
                        count[lane] += parent[row, lane]
                        total[lane] += value[row, lane]
                    if z_score:
                        for lane in range(LANE_COUNT):
                            squares[lane] += value[row, lane] * value[row, lane]
                position = size[cut]
                if not z_score:
                    # Skip, without a division, the cuts that cannot improve any lane.
                    can_improve = False
                    for lane in range(LANE_COUNT):
                        c, t, threshold = (
                            count[lane],
                            total[lane],
                            f32(PRUNING_FACTOR) * max_score[lane],
                        )
                        can_improve |= (t * t > threshold * c * (n - c)) & (c >= min_count)
                        c, t = all_count[lane] - c, all_total[lane] - t
                        can_improve |= (is_two_sided * t * t > threshold * c * (n - c)) & (
                            c >= min_count
                        )
                    if not can_improve:
                        continue
                label = np.int32(2 * cut)
                for lane in range(LANE_COUNT):
                    c, t, s = count[lane], total[lane], squares[lane]
                    inside = _score_subgroup(c, t, s, n, min_count, z_score, f32(prior_count))
                    c, t, s = all_count[lane] - c, all_total[lane] - t, all_squares[lane] - s
                    outside = is_two_sided * _score_subgroup(
                        c, t, s, n, min_count, z_score, f32(prior_count)
                    )
                    score = max(inside, outside)
                    side = np.int32(outside > inside)
                    best_side[lane] = (
                        np.int32(label | side) if score > max_score[lane] else best_side[lane]
                    )
                    max_score[lane] = max(score, max_score[lane])
        for lane in range(LANE_COUNT):
            best[block, lane] = max_score[lane]
