"""A stored squad whose race times follow their load, with a newcomer."""

import numpy as np
import pandas as pd

from psr.simulation.squad_response import SquadScenario, simulate_squad
from tests.support.careers import store_frame, store_races

FIRST_DAY = pd.Timestamp("2021-01-04")
RESULT_COUNTS = {"anna": 40, "bea": 40, "cleo": 40, "dana": 40, "<b>nina</b>": 8}
NEWCOMER = "<b>nina</b>"


def store_responsive_squad(repository, scenario=SquadScenario(1.0, gain_sd=0.2), seed=0):  # noqa: B008
    """Store one session a day and 1500 m races. Return the simulated athletes by name."""
    rng = np.random.default_rng(seed)
    athletes = simulate_squad(rng, scenario, "fitness", list(RESULT_COUNTS.values()))
    for index, (name, athlete) in enumerate(zip(RESULT_COUNTS, athletes, strict=True)):
        days = pd.date_range(FIRST_DAY, periods=len(athlete.loads))
        intensity = rng.integers(3, 9, len(days))
        log = {"day": days, "duration_min": athlete.loads / intensity, "intensity": intensity}
        store_frame(repository, "exercise", pd.DataFrame(log)[athlete.loads > 0], name)
        store_races(repository, days[athlete.days], (110 + 5 * index) * athlete.y, name)
    return dict(zip(RESULT_COUNTS, athletes, strict=True))
