"""Find the profile bands associated with performance, adjusted for the search over all bands."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from psr.methods.profile.controls import PeriodDesign, compute_residuals
from psr.methods.profile.scan_statistic import scan_bands
from psr.methods.subgroups.min_p import ALPHA

RESAMPLE_COUNT = 200
MAX_BAND_COUNT = 3
INTERVAL_COUNT = 125
BAND_WIDTHS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
MIN_RUNNERS_TO_RESAMPLE = 8


@dataclass(frozen=True)
class Band:
    """`per_minute` is the change in log time per additional minute a session in (`low`, `high`].

    `explained` is the partial R² given the controls. `stability` is the fraction of bootstrap
    resamples whose best band overlaps this one with the same sign. The published procedure has no
    test, so its bands lack these statistics.
    """

    measure: str
    low: float
    high: float
    per_minute: float
    minutes_range: tuple[float, float]
    interval: tuple[float, float] | None = None
    explained: float | None = None
    p_adjusted: float | None = None
    stability: float | None = None

    @property
    def significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted <= ALPHA


def find_bands(
    design: PeriodDesign, rng: Generator, resample_count: int = RESAMPLE_COUNT
) -> list[Band]:
    """Return significant bands of `design` by forward selection, or else the single best band."""
    candidates, minutes = _build_candidate_bands(design)
    controls, whitening_matrix = design.controls, design.whitening_matrix
    bands: list[Band] = []
    while len(bands) < MAX_BAND_COUNT:
        x, y, whitened_controls = (
            whitening_matrix @ minutes,
            whitening_matrix @ design.form,
            whitening_matrix @ controls,
        )
        scan, unwhitened_scan = (
            scan_bands(x, y, whitened_controls),
            scan_bands(minutes, design.form, controls),
        )
        if not scan or not unwhitened_scan:
            break
        p, interval = scan.run_permutation_test(rng)
        # The autocorrelation is estimated, so a band must also be significant without it.
        p = max(
            p,
            unwhitened_scan.run_permutation_test(rng)[0],
            *(band.p_adjusted or 0 for band in bands),
        )
        if bands and p > ALPHA:
            break
        measure, low, high = candidates.iloc[scan.best_index]
        overlaps = (
            (candidates["measure"] == measure)
            & (candidates["low"] < high)
            & (candidates["high"] > low)
        )
        resampled_bands = [
            _find_best_weighted_band(
                x[:, scan.usable_indices],
                y,
                whitened_controls,
                _draw_bootstrap_weights(design.runner, rng),
            )
            for _ in range(resample_count)
        ]
        agreements = [
            overlaps.iloc[scan.usable_indices[j]] and sign * scan.slope > 0
            for j, sign in resampled_bands
        ]
        band_minutes = minutes[:, scan.best_index]
        bands.append(
            Band(
                measure,
                float(low),
                float(high),
                scan.slope,
                (float(band_minutes.min()), float(band_minutes.max())),
                interval,
                scan.partial_correlation**2,
                p,
                float(np.mean(agreements)) if agreements else None,
            )
        )
        if p > ALPHA:
            break
        controls = np.column_stack([controls, band_minutes])
        candidates, minutes = candidates[~overlaps], minutes[:, ~overlaps.to_numpy()]
    return bands


def _build_candidate_bands(design: PeriodDesign) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the candidate bands of `design`, narrowest first, and their minutes per period."""
    candidates, minutes = [], []
    for measure, curves in design.curves.items():
        edges = curves.get_bin_edges(INTERVAL_COUNT).round(6)
        above = curves.interpolate_time_above(edges)
        for width in BAND_WIDTHS:
            candidates.append(
                pd.DataFrame({"measure": measure, "low": edges[:-width], "high": edges[width:]})
            )
            minutes.append(above[:, :-width] - above[:, width:])
    return pd.concat(candidates, ignore_index=True), np.hstack(minutes)


def _draw_bootstrap_weights(runner: np.ndarray, rng: Generator) -> np.ndarray:
    """Return bootstrap counts per period, clustered by `runner` if there are enough runners."""
    cluster = pd.factorize(runner)[0]
    if cluster.max() + 1 < MIN_RUNNERS_TO_RESAMPLE:
        cluster = np.arange(len(runner))
    cluster_count = cluster.max() + 1
    return np.bincount(rng.integers(cluster_count, size=cluster_count), minlength=cluster_count)[
        cluster
    ]


def _find_best_weighted_band(
    x: np.ndarray, y: np.ndarray, controls: np.ndarray, weights: np.ndarray
) -> tuple[int, float]:
    root_weights = np.sqrt(weights)[:, None]
    residuals = compute_residuals(root_weights * controls, root_weights * np.column_stack([y, x]))
    r = (
        residuals[:, 0]
        @ residuals[:, 1:]
        / np.maximum(np.linalg.norm(residuals[:, 1:], axis=0), 1e-6)
    )
    best_index = int(np.abs(r).argmax())
    return best_index, float(np.sign(r[best_index]))
