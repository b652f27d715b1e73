"""Serialize a Fitness-Fatigue fit to JSON types."""

from typing import Any

from psr.jobs.fitness import FitnessResult
from psr.methods.fitness.kernel import PUBLISHED_KERNEL, Kernel
from psr.reporting.fitness.tables import get_backtest_errors
from psr.reporting.fitness.text import (
    format_explanation,
    format_summary_line,
    outperforms_baselines,
)
from psr.reporting.hierarchy.serialization import serialize_responses
from psr.reporting.serialization import serialize_daily_frame, serialize_frame, serialize_target


def serialize_fitness(fitness: FitnessResult) -> dict[str, Any]:
    target, fit = fitness.target, fitness.fit
    parameters = serialize_kernel(fitness.kernel)
    document: dict[str, Any] = {
        "athlete": target.athlete.name,
        "target": serialize_target(target),
        "n": fitness.n,
        "input": fitness.input.name,
        "model": fitness.model.shape,
        "as_published": fitness.as_published,
        "verdict": f"{format_summary_line(fitness)} {format_explanation(fitness)}",
        "fitted": bool(fit),
        "no_fit_reason": fitness.no_fit_reason,
        "parameters": parameters,
        "intervals": fit.intervals if fit else dict.fromkeys(parameters),
        "published": serialize_kernel(PUBLISHED_KERNEL),
        "beats_baselines": outperforms_baselines(fitness),
        "beats_defaults": bool(fit and fit.validation and fit.validation.beats_defaults),
        "beats_no_fatigue": bool(fit and fit.validation and fit.validation.beats_no_fatigue),
        "hierarchy": serialize_responses(fitness.hierarchy),
        "forward_rmse": get_backtest_errors(fitness),
        "accepted": fitness.accepted,
        "left_out": serialize_daily_frame(target.left_out),
    }
    if not fit:
        return document
    reference, unpenalised = fitness.scale.reference, fit.unpenalised
    rows = fitness.results.dropna(subset="forecast")
    backtest = rows.assign(actual=rows["value"], forecast=rows["forecast"] * rows["reference"])
    return document | {
        "left_open": fit.unidentified_parameters,
        "r2": fit.line.r2,
        "gain": fit.line.gain * reference,
        "unpenalised": serialize_kernel(unpenalised.kernel)
        | {"r2": unpenalised.r2, "gain": unpenalised.gain * reference},
        "comparison": [] if fitness.comparison is None else serialize_frame(fitness.comparison),
        "backtest": serialize_daily_frame(backtest[["day", "actual", "forecast"]]),
    }


def serialize_kernel(kernel: Kernel) -> dict[str, float]:
    tau_fit, tau_del, tau_fat, k = kernel
    return {"tau_fit": tau_fit, "tau_del": tau_del, "tau_fat": tau_fat, "k": k}
