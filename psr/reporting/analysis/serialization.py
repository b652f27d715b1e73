"""Serialize a subgroup analysis to JSON types."""

from typing import Any

from psr.jobs.analysis.findings import Finding
from psr.jobs.analysis.lag_findings import LagFinding
from psr.jobs.analysis.pooled import SquadAnalysis
from psr.jobs.analysis.run import Analysis
from psr.reporting.analysis.lag_text import describe_excluded_step
from psr.reporting.analysis.text import format_explanation, format_headline
from psr.reporting.hierarchy.serialization import serialize_responses
from psr.reporting.serialization import (
    serialize_contrast,
    serialize_daily_frame,
    serialize_frame,
    serialize_target,
)
from psr.reporting.text_layout import join_sentences

MAX_RANKED_FEATURES = 20


def serialize_analysis(analysis: Analysis) -> dict[str, Any]:
    target, settings = analysis.target, analysis.settings
    reference = analysis.scale.reference if analysis.n else 1
    document: dict[str, Any] = {
        "athlete": target.athlete.name,
        "target": serialize_target(target),
        "n": analysis.n,
        "significant": analysis.finding_count > 0,
        "verdict": join_sentences(
            format_headline(analysis),
            format_explanation(analysis),
            "" if analysis.finding_count else describe_excluded_step(analysis),
        ),
        "lag_effects": list(map(_serialize_lag_finding, analysis.lag_effects)),
        "hierarchy": serialize_responses(analysis.hierarchy),
        "findings": list(map(_serialize_finding, analysis.details)),
        "left_out": serialize_daily_frame(target.left_out),
        "allowed_for": {name: effect * reference for name, effect in analysis.conditions.items()},
        "features": analysis.searched_count or len(analysis.table.features),
        "window_days": analysis.windows,
        "named_in_advance": analysis.selection.is_prespecified,
        "settings": {
            "depth": settings.depth,
            "quality": settings.quality,
            "shuffles": settings.shuffles,
            "as_published": settings.as_published,
            "seed": settings.seed,
        },
    }
    if discovery := analysis.discovery:
        null, effect = discovery.null_distribution, discovery.detectable_effect
        ranking = analysis.fits.head(MAX_RANKED_FEATURES).reset_index(names="feature")
        document |= {
            "chance_bars": {tier: null.get_critical_value(tier) for tier in null.maxima},
            "detectable_effect": effect and effect * reference,
            "rare_event_count": discovery.rare_events and discovery.rare_events.count,
            "ranking": serialize_frame(ranking),
        }
    if (lasso := analysis.lasso) and len(lasso.backtest.rows):
        errors = {"lasso": lasso.backtest.rmse} | lasso.backtest.baseline_rmse
        document["lasso"] = {
            "weights": analysis.lasso_weights.to_dict(),
            "training_r2": lasso.training_r2,
            "forward_rmse": {name: error * reference for name, error in errors.items()},
            "beats_baselines": lasso.backtest.beats_baselines,
        }
    return document


def serialize_squad_analysis(squad: SquadAnalysis) -> dict[str, Any]:
    document = serialize_analysis(squad)
    document |= {"athlete": None, "athletes": squad.athletes}
    for effect, fields in zip(squad.lag_effects, document["lag_effects"], strict=True):
        fields |= {"athlete": effect.sole_athlete, "by_athlete": effect.athlete_effects}
    findings = document["findings"]
    for finding, fields in zip(squad.details, findings, strict=True):
        fields["athlete"] = squad.get_sole_athlete(finding)
        fields["by_athlete"] = get_athlete_effects(squad, finding)
    for athlete, finding in squad.athlete_findings:
        findings.append(_serialize_finding(finding) | {"athlete": athlete})
    findings.sort(key=lambda fields: not fields["significant"])
    return document


def get_athlete_effects(squad: SquadAnalysis, finding: Finding) -> dict[str, float]:
    """Return the effect of `finding` for each athlete of `squad`, in the target's unit."""
    effects = squad.get_heterogeneity(finding).effects.items()
    return {squad.athletes[index]: effect * squad.scale.reference for index, effect in effects}


def _serialize_lag_finding(finding: LagFinding) -> dict[str, Any]:
    reference = finding.scale.reference
    main, *opposite = (serialize_contrast(contrast, reference) for contrast in finding.contrasts)
    return {
        "input": finding.input.name,
        "input_label": finding.input.label,
        "input_unit": finding.input.unit,
        "description": finding.description,
        "shape": str(finding.shape),
        **main,
        "unit": finding.scale.unit,
        "opposite_phase": next(iter(opposite), None),
        "turning_point": finding.turning_point,
        "groups": serialize_frame(finding.groups),
        "folded": finding.effect.is_folded,
        "similar_inputs": [similar.name for similar in finding.similar_inputs],
        "p_adjusted": finding.p_adjusted,
        "significant": finding.significant,
        "curve": serialize_frame(finding.curve),
        "bounds": [serialize_contrast(bound, reference) for bound in finding.bounds],
    }


def _serialize_finding(finding: Finding) -> dict[str, Any]:
    subgroup, bounds = finding.subgroup, finding.bounds
    return {
        "description": finding.description,
        "conditions": [
            {"feature": bound.feature.name, "op": bound.op, "value": bound.value}
            for bound in bounds
        ],
        "complement": finding.complement,
        "threshold_ranges": [[float(bound.low), float(bound.high)] for bound in bounds],
        "size": int(subgroup.members.sum()),
        "effect": finding.effect,
        "effect_interval": finding.interval,
        "uncorrected_effect": finding.uncorrected_effect,
        "raw_means": dict(zip(("inside", "outside"), finding.raw_means, strict=True)),
        "missing_count": subgroup.missing_count,
        "unit": finding.unit,
        "gradual": subgroup.gradual,
        "r2": subgroup.r2,
        "score": subgroup.score,
        "tier": subgroup.tier,
        "p_adjusted": subgroup.p_adjusted,
        "significant": subgroup.significant,
        "near_copies": finding.copies,
    }
