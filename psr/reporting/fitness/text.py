"""Describe a Fitness-Fatigue fit in sentences."""

from psr.formatting import pluralize
from psr.jobs.fitness import MAX_IDENTIFIED_INTERVAL_RATIO, FitnessResult
from psr.jobs.fitness_inputs import MeasuredInput
from psr.methods.fitness.kernel import SYMBOLS
from psr.reporting.fitness import tables
from psr.reporting.hierarchy import text as hierarchy_text
from psr.reporting.targets import BASIS_SENTENCES, describe_exclusions, describe_rows
from psr.reporting.text_layout import format_table, join_paragraphs, join_sentences, wrap_text

SHAPE_CLAUSES = {"tied": ", with τdel = τfat", "two-term": ", in the two-term model"}


def format_title(fitness: FitnessResult) -> str:
    return f"{fitness.target.athlete.name}: fitness and fatigue for {fitness.target.name}"


def format_scope(fitness: FitnessResult) -> str:
    """Describe the rows, input, model and exclusions of `fitness`."""
    includes_same_day = fitness.fit and fitness.fit.posterior.series.training.includes_same_day
    return join_sentences(
        f"{describe_rows(fitness.target)}.",
        f"The input is {fitness.input.words}{SHAPE_CLAUSES.get(fitness.model.shape, '')}.",
        "Each day's own training is counted." if includes_same_day else "",
        BASIS_SENTENCES[fitness.target.basis],
        describe_exclusions(fitness.target),
    )


def outperforms_baselines(fitness: FitnessResult | None) -> bool:
    return bool(fitness and fitness.fit and fitness.fit.beats_baselines)


def format_headline(fitness: FitnessResult) -> str:
    noun, fit = fitness.target.kind, fitness.fit
    if not fit:
        return f"The model cannot be estimated: {fitness.no_fit_reason}."
    if not (validation := fit.validation):
        return f"Too few {noun}s to check the fit's forecasts."
    if not validation.beats_baselines:
        backtest = validation.backtest
        qualifier = "not clearly" if backtest.rmse < min(backtest.baseline_rmse.values()) else "no"
        suffix = "" if validation.beats_defaults else ", or than the published values"
        return f"The forecasts are {qualifier} better than baselines that ignore training{suffix}."
    if not validation.beats_defaults:
        return "The fit beats the baselines, but is not clearly better than the published values."
    return f"The fit forecasts later {noun}s better than the baselines and the published values."


def format_own_title(fitness: FitnessResult) -> str:
    return f"From {fitness.target.athlete.name}'s own {fitness.target.kind}s alone"


def format_summary_line(fitness: FitnessResult) -> str:
    """Return the headline of `fitness`, after the estimate that borrows from the squad, if any."""
    if not (responses := fitness.hierarchy):
        return format_headline(fitness)
    return join_sentences(
        hierarchy_text.format_headline(responses),
        hierarchy_text.describe_estimate(responses),
        f"{format_own_title(fitness)}: {format_headline(fitness)}",
    )


def describe_fatigue_term(fitness: FitnessResult) -> str:
    """Compare the forecasts of `fitness` with those of a model without fatigue, or return ""."""
    if not fitness.fit or not (validation := fitness.fit.validation):
        return ""
    if validation.beats_no_fatigue:
        return "The fit forecasts better than a model without fatigue."
    return "The fit does not forecast clearly better than a model without fatigue."


def format_explanation(fitness: FitnessResult) -> str:
    """Describe which parameters of `fitness` the results identify."""
    noun, fit = fitness.target.kind, fitness.fit
    if not fit:
        return (
            "The published values are shown instead. Narrowing them much takes 100 or more "
            f"{noun}s, after training that differs."
        )
    symbols, parts = [SYMBOLS[name] for name in fit.unidentified_parameters], []
    precision = f"known to within a factor of {MAX_IDENTIFIED_INTERVAL_RATIO}"
    if symbols:
        names = " and ".join(filter(None, [", ".join(symbols[:-1]), symbols[-1]]))
        names = "the parameters" if len(symbols) == len(fitness.model.free_indices) > 1 else names
        parts.append(f"These {pluralize(fitness.n, noun)} leave {names} open: not {precision}.")
    elif fitness.model.free_indices:
        parts.append(f"Each fitted parameter is {precision}.")
    if fitness.as_published:
        parts.append(
            "The values come from the paper's grid and hill climb, which also fit the noise. "
            "The intervals are those of the default fit."
        )
        if fit.line.gain * fit.posterior.series.sign < 0:
            parts.append(f"Under this kernel, higher form went with worse {noun}s.")
    elif symbols:
        parts.append(f"Where the {noun}s say little, the values stay near the published ones.")
    return " ".join(parts)


def describe_kernel(fitness: FitnessResult) -> str:
    """Describe the impulse response of `fitness.kernel`, and its goodness of fit."""
    if not (turning_days := fitness.kernel.find_turning_days()):
        return "Under this kernel, a session's fatigue outweighs its fitness for a year."
    onset_day, peak_day = turning_days
    onset = "at once" if onset_day == 1 else f"after {onset_day} days"
    text = f"Under this kernel, a session starts to add to form {onset}, and adds most on day "
    text += f"{peak_day}."
    if not (fit := fitness.fit):
        return text
    text += f" A line on form has R² {fit.line.r2:.3f} on the {fitness.target.kind}s that"
    text += f" it was fitted to; the unpenalised fit reaches {fit.unpenalised.r2:.3f}."
    if not fit.posterior.series.sign:
        p = (fit.posterior.gains > 0).mean()
        direction = "higher" if p > 0.95 else "lower" if p < 0.05 else "neither higher nor lower"
        text += f" Trend and drift aside, higher form went with {direction} values."
    return text


def describe_acceptance(fitness: FitnessResult) -> str:
    if fitness.accepted:
        return "Accepted: the athlete's form and plans use these values, until they are reset."
    if isinstance(fitness.input, MeasuredInput):
        return ""
    if fitness.hierarchy and fitness.fit:
        return "Accepting stores the athlete's own fit, not the borrowed estimate."
    return "The athlete's form does not use this fit unless you accept it." * bool(fitness.fit)


def format_report(fitness: FitnessResult) -> str:
    error_table, borrowed = tables.build_error_table(fitness), []
    if responses := fitness.hierarchy:
        borrowed = [
            hierarchy_text.format_headline(responses),
            hierarchy_text.format_section(responses),
            format_own_title(fitness),
        ]
    return join_paragraphs(
        f"{format_title(fitness)}\n{wrap_text(format_scope(fitness))}",
        *borrowed,
        wrap_text(f"{format_headline(fitness)} {format_explanation(fitness)}"),
        format_table(tables.build_parameter_table(fitness)),
        wrap_text(describe_kernel(fitness)),
        format_table(error_table) if error_table[1] else "",
        describe_fatigue_term(fitness),
        format_table(tables.build_comparison_table(fitness), label_count=2)
        if fitness.comparison is not None
        else "",
        describe_acceptance(fitness),
    )
