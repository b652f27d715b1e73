"""Serialize a plan to JSON types."""

from typing import Any

import pandas as pd

from psr.jobs.plan.projection import FindingCheck
from psr.jobs.plan.proposal import Proposal
from psr.jobs.plan.run import PlanResult
from psr.reporting.fitness.serialization import serialize_kernel
from psr.reporting.plan import proposal_text, text
from psr.reporting.plan.tables import LIMIT_LABELS
from psr.reporting.serialization import serialize_daily_frame, serialize_frame


def serialize_plan(plan: PlanResult) -> dict[str, Any]:
    example_days = plan.sessions["example_day"].dt.strftime("%Y-%m-%d")
    document = {
        "athlete": plan.athlete.name,
        "verdict": f"{text.format_headline(plan)} {text.format_explanation(plan)}",
        "measure": plan.measure.name,
        "sessions": serialize_daily_frame(plan.sessions.assign(example_day=example_days)),
        "against_actual": serialize_daily_frame(plan.against_actual),
    }
    if not (model := plan.athlete_model):
        return document
    return document | {
        "parameters": serialize_kernel(model.kernel),
        "kernel": model.origin,
        "input": model.input.name,
        "beats_baselines": text.has_validated_model(plan),
        "races": serialize_daily_frame(plan.races),
        "expected": serialize_daily_frame(plan.expected),
        "not_estimated": [
            {"date": f"{day:%Y-%m-%d}", "reason": reason}
            for day, reason in plan.not_estimated.items()
        ],
        "days": serialize_daily_frame(plan.days[plan.days["day"] > plan.log_end]),
        "findings": list(map(_serialize_check, plan.checks)),
        "proposal": plan.proposal and _serialize_proposal(plan, plan.proposal),
    }


def _serialize_check(check: FindingCheck) -> dict[str, Any]:
    return {
        "date": f"{check.day:%Y-%m-%d}",
        "description": check.finding.description,
        "rule": check.finding.rule,
        "values": {name: None if pd.isna(value) else value for name, value in check.values.items()},
        "holds": check.holds,
        "tripped": check.is_violated,
        "message": text.describe_check(check),
    }


def _serialize_proposal(plan: PlanResult, proposal: Proposal) -> dict[str, Any]:
    limits, loads = proposal.limits, proposal.daily_loads
    is_training = loads > 0
    runs = is_training.groupby((is_training != is_training.shift()).cumsum()).agg(["first", "size"])
    longest_runs = runs.groupby("first")["size"].max()
    return {
        "first_day": f"{proposal.days[0]:%Y-%m-%d}",
        "method": "optimised" if proposal.is_optimized else "conventional",
        "event": proposal.event.name,
        "saved": plan.is_saved,
        "limits": {name: getattr(limits, name) for name in LIMIT_LABELS}
        | {
            "ramp": limits.ramp / 100,
            "week_before": proposal.plan.schedule.week_before,
            "rest_per_week": limits.rest_days,
            "ceilings": {2: 2 * limits.daily_max, 7: limits.weekly_max, 28: 4 * limits.weekly_max},
            "weekly_floor": loads.rolling(min(7, len(loads))).sum().min(),
            "longest_streak": int(longest_runs.get(True, 0)),
            "longest_rest": int(longest_runs.get(False, 0)),
            "varied": bool(loads[is_training].nunique() > 1),
        },
        "weeks": serialize_daily_frame(proposal.weeks),
        "session_types": serialize_frame(proposal.session_types),
        "notes": proposal_text.list_notes(plan, proposal),
        "gave_way": proposal.plan.relaxed,
        "shortfall": None,
    }
