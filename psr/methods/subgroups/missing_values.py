"""Test that a subgroup also differs from the other rows where its features have values."""

import numpy as np

from psr.methods.subgroups.beam_search import BeamSearch, CandidateGroup

MIN_T_VALUE = 2.0
CHUNK_SIZE = 200


def find_confounded_candidates(
    group: CandidateGroup, is_tested: np.ndarray, search: BeamSearch, y: np.ndarray
) -> np.ndarray:
    """Return a mask of the steps in `is_tested` whose effect on `y` may be that of missing values.

    A step is tested if its features are missing in enough rows for a subgroup. It must keep its
    sign and `MIN_T_VALUE` when those rows have a level of their own.
    """
    model, cuts = search.noise_model, group.cuts
    is_confounded, white_y = np.zeros(len(is_tested), bool), model.whiten_series(y)
    indices = np.flatnonzero(is_tested & ~group.gradual)
    for chunk in np.split(indices, range(CHUNK_SIZE, len(indices), CHUNK_SIZE)):
        features = cuts.feature[cuts.chain[group.sides[chunk] // 2]]
        is_missing = np.isnan(search.features[:, features]).any(axis=2).T
        has_gaps = is_missing.sum(axis=1) >= search.min_size
        if not has_gaps.any():
            continue
        x = model.whiten_series(cuts.intersect_sides(group.sides[chunk[has_gaps]]))
        gaps, sign = model.whiten_series(is_missing[has_gaps]), np.sign(x @ white_y)
        gaps /= np.maximum(np.linalg.norm(gaps, axis=1, keepdims=True), 1e-9)
        x -= gaps * (x * gaps).sum(axis=1, keepdims=True)
        projection = x @ white_y / np.maximum(np.linalg.norm(x, axis=1), 1e-6)
        squares = np.maximum(white_y @ white_y - (gaps @ white_y) ** 2 - projection**2, 0)
        limit = MIN_T_VALUE * np.sqrt(squares / max(model.dof - 2, 1))
        is_confounded[chunk[has_gaps]] = sign * projection < limit
    return is_confounded
