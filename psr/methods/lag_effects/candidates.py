"""The hypotheses of the lag test: an input, a kernel and a response shape, with a probability."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from psr.methods.lag_effects.basis import LAG_BASIS
from psr.methods.lag_effects.kernels import IS_AVERAGING, KERNELS


class Shape(StrEnum):
    """How the outcome depends on the kernel-weighted input."""

    LINEAR = "linear"
    SATURATING = "saturating"  # Linear up to the athlete's mean, and constant above it.
    QUADRATIC = "quadratic"  # A U or an inverted U.


SHAPE_PRIOR = {Shape.LINEAR: 0.84, Shape.SATURATING: 0.04, Shape.QUADRATIC: 0.12}
VERTEX_POSITIONS_SD = (-0.5, 0.0, 0.5)
# Limits the leverage of extreme weeks on a nonlinear shape.
MAX_STANDARD_SCORE = 2.5
# Adjacent kernels are highly correlated, so the nonlinear shapes use every second one.
NONLINEAR_KERNELS = np.flatnonzero(IS_AVERAGING)[1::2]
MIN_MEASURED_ROWS = 20
MIN_RELATIVE_SD = 1e-4


@dataclass(frozen=True)
class Candidates:
    """`columns` has a standardized regressor for each row of `table`.

    `table` has input, kernel, shape and prior; the `turning_point` of a nonlinear shape, as a daily
    amount; and the `scale` that divides a coefficient to convert it to the input's unit.
    """

    columns: np.ndarray
    table: pd.DataFrame

    def select_rows(self, mask: np.ndarray | pd.Series) -> Candidates:
        return Candidates(self.columns[np.asarray(mask)], self.table[mask].reset_index(drop=True))


def center_by_athlete(values: np.ndarray, athlete: np.ndarray) -> np.ndarray:
    """Subtract each athlete's mean from `values`, shaped (column, row), and set NaN to zero.

    An unmeasured row then has an average value, so having a sensor cannot appear as an effect.
    """
    centered = np.zeros(values.shape)
    for code in np.unique(athlete):
        block = values[:, athlete == code]
        counts = np.maximum(np.isfinite(block).sum(axis=1, keepdims=True), 1)
        centered[:, athlete == code] = block - np.nansum(block, axis=1, keepdims=True) / counts
    return np.nan_to_num(centered)


def build_candidates(histories: np.ndarray, priors: np.ndarray, athlete: np.ndarray) -> Candidates:
    """Return the candidates of `histories`, shaped (input, row, lag), that vary within athletes.

    `priors` is shaped (input, kernel), and proportional to the probability of each pair.
    """
    columns, records = [], []
    for index, history in enumerate(histories):
        is_measured = np.isfinite(history[:, 0])
        if is_measured.sum() < MIN_MEASURED_ROWS:
            continue
        min_sd = MIN_RELATIVE_SD * np.abs(history[is_measured]).mean()
        weighted = KERNELS @ (history @ LAG_BASIS).T
        centered = center_by_athlete(weighted, athlete)[:, is_measured]
        for kernel, sd in enumerate(centered.std(axis=1)):
            if sd <= min_sd:
                continue
            mean = weighted[kernel, is_measured].mean()
            shapes = _apply_shapes(centered[kernel] / sd, kernel, priors[index])
            for shape, values, position, prior in shapes:
                if (scale := values.std()) < MIN_RELATIVE_SD:
                    continue
                column = np.full(len(history), np.nan, np.float32)
                column[is_measured] = values / scale
                columns.append(column)
                scale *= sd**2 if shape == Shape.QUADRATIC else sd
                prior *= SHAPE_PRIOR[shape]
                records.append((index, kernel, shape, prior, mean + position * sd, scale))
    names = ["input", "kernel", "shape", "prior", "turning_point", "scale"]
    table = pd.DataFrame(records, columns=names)
    table["prior"] /= table["prior"].sum()
    stacked = np.reshape(columns, (len(table), len(athlete)))
    return Candidates(center_by_athlete(stacked, athlete).astype(np.float32), table)


def _apply_shapes(
    z: np.ndarray, kernel: int, priors: np.ndarray
) -> Iterator[tuple[Shape, np.ndarray, float, float]]:
    """Yield each shape with its values at `z`, its turning point and its prior within the shape."""
    yield Shape.LINEAR, z, np.nan, priors[kernel]
    if kernel not in NONLINEAR_KERNELS:
        return
    prior = priors.sum() / len(NONLINEAR_KERNELS)
    yield Shape.SATURATING, np.minimum(z, 0), 0, prior
    clipped = np.clip(z, -MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)
    for vertex in VERTEX_POSITIONS_SD:
        yield Shape.QUADRATIC, (clipped - vertex) ** 2, vertex, prior / len(VERTEX_POSITIONS_SD)
