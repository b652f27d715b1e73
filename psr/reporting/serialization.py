"""Convert the values that several results share to JSON types."""

import math
from typing import Any

import pandas as pd

from psr.jobs.targets import Target
lazy from psr.jobs.analysis.lag_findings import Contrast

DATE_COLUMNS = ("date", "day", "month", "first", "last")


def serialize_frame(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return one object per row of `frame`, with ISO dates and null for non-finite values."""
    return [
        {str(column): _serialize_cell(column, value) for column, value in row.items()}
        for row in frame.to_dict("records")
    ]


def serialize_daily_frame(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Serialize `frame`, with its column `day` under the key "date"."""
    return serialize_frame(frame.rename(columns={"day": "date"}))


def serialize_target(target: Target) -> dict[str, Any]:
    return {"kind": target.kind, "name": target.name, "basis": target.basis}


def serialize_contrast(contrast: Contrast, reference: float) -> dict[str, Any]:
    """Serialize `contrast`, which `reference` converts to the target's unit."""
    return {
        "lag_days": [contrast.window.first_lag, contrast.window.last_lag],
        "dose": contrast.dose,
        "dose_period_days": contrast.period_days,
        "effect": contrast.effect * reference,
        "interval": [bound * reference for bound in contrast.interval],
    }


def _serialize_cell(column: object, value: Any) -> Any:
    if pd.isna(value) is True or value in (math.inf, -math.inf):
        return None
    return f"{value:%Y-%m-%d}" if column in DATE_COLUMNS else value
