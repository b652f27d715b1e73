"""The kernel, fit and findings on which an athlete's plan is based."""

from dataclasses import dataclass

from psr.errors import NotFoundError
from psr.jobs.analysis.findings import Finding
from psr.jobs.analysis.run import analyse_athlete
from psr.jobs.feature_selection import FeatureSelection
from psr.jobs.fitness import FitnessResult, fit_target
from psr.jobs.fitness_inputs import read_logged_inputs
from psr.jobs.plan.events import find_event_name
from psr.jobs.targets import TargetSpec, read_default_target
from psr.methods.fitness.kernel import PUBLISHED_KERNEL, Kernel, KernelSpec
from psr.methods.subgroups.discovery import SearchSettings
from psr.parallel import ProgressCallback
from psr.store.connection import Connection
from psr.store.queries import features as views
from psr.store.queries import fitness as store
from psr.store.queries.fitness import KernelInput
from psr.store.queries.name_lookup import Athlete

# Lower than that of an analysis, so that a plan with 3,000 outcomes needs under 600 MB.
MAX_ROWS_FOR_ALL_WINDOWS = 1000


@dataclass(frozen=True)
class AthleteModel:
    """`fitness` is None without results, and `findings` is None without a search."""

    athlete: Athlete
    kernel: Kernel
    origin: str  # accepted, fitted or published.
    input: KernelInput
    types: list[str]
    fitness: FitnessResult | None = None
    findings: list[Finding] | None = None

    def is_favourable(self, finding: Finding) -> bool | None:
        """Return whether results are better where `finding` holds. None if undefined."""
        better = self.fitness.target.better if self.fitness else None
        return None if better is None else (finding.effect > 0) == (better == "higher")


def build_athlete_model(
    connection: Connection,
    athlete: Athlete,
    spec: TargetSpec,
    settings: SearchSettings,
    progress: ProgressCallback | None,
) -> AthleteModel:
    """Select the accepted kernel, else a fit that beats the baselines, else the published one.

    Expected results always use the fit, so that their intervals include the kernel's uncertainty.
    """
    accepted = store.read_accepted_kernel(connection, athlete)
    values, kernel_input = accepted or (
        PUBLISHED_KERNEL,
        store.resolve_input(connection, athlete, None),
    )
    kernel, origin = Kernel(*values), "accepted" if accepted else "published"
    types = views.list_main_types(connection, athlete)
    try:
        target = read_default_target(connection, athlete, spec)
    except NotFoundError:
        if spec.events and all(map(find_event_name, spec.events)):  # A first race in this event.
            return build_athlete_model(connection, athlete, TargetSpec(), settings, progress)
        if spec != TargetSpec():
            raise
        return AthleteModel(athlete, kernel, origin, kernel_input, types)
    if target.shares_heart_rate_errors and not accepted:
        kernel_input = KernelInput("duration")
    shape = {0: "two-term", kernel.tau_fat: "tied"}.get(kernel.tau_del, "three-term")
    inputs = read_logged_inputs(connection, athlete, [kernel_input])
    if not inputs[kernel_input].amounts.any():
        return AthleteModel(athlete, kernel, origin, kernel_input, types)
    fitness = fit_target(target, inputs, KernelSpec(shape), seed=settings.seed)
    if fitness.fit and fitness.fit.beats_baselines and not accepted:
        kernel, origin = fitness.kernel, "fitted"
    # The feature views see no metrics in a planned session.
    selection = FeatureSelection(metrics=False, max_rows_for_all_windows=MAX_ROWS_FOR_ALL_WINDOWS)
    analysis = analyse_athlete(
        connection, athlete.name, spec, selection, settings, progress, with_lasso=False
    )
    findings = analysis.significant if analysis.discovery else None
    return AthleteModel(athlete, kernel, origin, kernel_input, types, fitness, findings)
