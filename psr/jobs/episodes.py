"""Episodes of injury and illness, with their incidence and burden."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.special import gammaincinv

from psr.store.connection import Connection
from psr.store.queries.episodes import read_episodes, read_yearly_totals

RATE_HOURS = 1000
INTERVAL_QUANTILES = 0.05, 0.95


@dataclass(frozen=True)
class EpisodeSummary:
    """`total_rates` has a row per kind, and `yearly_rates` one per kind and year."""

    episodes: pd.DataFrame
    total_rates: pd.DataFrame
    yearly_rates: pd.DataFrame


def summarize_episodes(connection: Connection, athlete_id: int | None = None) -> EpisodeSummary:
    """Return the episodes and rates of `athlete_id`, or with None of the squad."""
    yearly = read_yearly_totals(connection, athlete_id).astype({"onsets": int, "days_lost": int})
    totals = yearly.drop(columns="year").groupby("kind", sort=False, as_index=False).sum()
    episodes = read_episodes(connection, athlete_id)
    return EpisodeSummary(episodes, _add_rates(totals), _add_rates(yearly))


def _add_rates(totals: pd.DataFrame) -> pd.DataFrame:
    """Return `totals` with the burden, and the incidence with its exact Poisson interval."""
    scale, onsets = RATE_HOURS / totals["exposure_hours"], totals["onsets"].to_numpy(float)
    return totals.assign(
        incidence=scale * onsets,
        incidence_low=scale * np.nan_to_num(gammaincinv(onsets, INTERVAL_QUANTILES[0])),
        incidence_high=scale * gammaincinv(onsets + 1, INTERVAL_QUANTILES[1]),
        burden=scale * totals["days_lost"],
    )
