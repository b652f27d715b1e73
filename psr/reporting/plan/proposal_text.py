"""Describe a proposal in sentences: what it is based on, and what a coach should check."""

from psr.formatting import format_date, pluralize
from psr.jobs.plan.proposal import Proposal
from psr.jobs.plan.run import PlanResult
from psr.methods.planning.limits import MIN_ENDURANCE_EVENT_MIN
from psr.reporting.plan.tables import LIMIT_LABELS

LONG_SESSION_FRACTION, SUFFICIENT_LONG_MIN = 0.55, 240  # The fraction is of the event's duration.


def format_headline(proposal: Proposal) -> str:
    if proposal.is_optimized:
        return (
            "This plan is adjusted by the athlete's own model, which has shown forecasting skill."
        )
    return "This is a conventional taper: no model has been shown to forecast this athlete."


def format_explanation(plan: PlanResult, proposal: Proposal) -> str:
    """Describe the sessions and the taper of `proposal`."""
    limits, event = proposal.limits, proposal.event
    parts = ["It is made of the athlete's own sessions, in their usual weekly rhythm."]
    if limits.taper_days:
        parts.append(
            f"The conventional taper for {event.name or 'a race of about half an hour'} takes "
            f"{pluralize(limits.taper_days, 'day')}, and cuts the last week's minutes by about "
            f"{limits.taper_cut:g}% at the same frequency and intensity."
        )
    if proposal.is_optimized:
        parts.append("A week departs from convention only where the model is confident of a gain.")
    if any(check.is_violated is not None for check in plan.checks):
        parts.append("Single sessions follow the athlete's findings, as far as the limits allow.")
    return " ".join(parts)


def list_notes(plan: PlanResult, proposal: Proposal) -> list[str]:
    """Return what the coach should know before handing out `proposal`."""
    calendar, event, notes = proposal.plan.schedule.calendar, proposal.event, []
    if not event.name:
        notes.append("The event is not known. Name it, so that the taper suits it.")
    if missed := plan.sessions.query("source == 'missed' and duration_min != 0")["day"].nunique():
        notes.append(f"The log lacks {pluralize(missed, 'planned day')}, counted as missed.")
    if calendar.return_day is not None:
        notes.append("After the illness or break, it starts with easy days and two lighter weeks.")
    if not proposal.habits.get_types("hard"):
        notes.append(
            "The last year's log shows no intervals or tempo sessions, so none is planned."
        )
    longest = proposal.plan.schedule.minutes.max(initial=0)
    needed = min(LONG_SESSION_FRACTION * event.duration_min, SUFFICIENT_LONG_MIN)
    has_build = not calendar.is_taper.all() and proposal.scale.has_durations
    if has_build and event.duration_min >= MIN_ENDURANCE_EVENT_MIN and longest < needed:
        notes.append(
            f"The longest session, {longest:.0f} minutes, is short for a race of about "
            f"{event.duration_min:.0f}. To go beyond the training so far, raise the limits on the "
            "longest session and on 7 days."
        )
    minor_days = [
        format_date(proposal.days[race.day])
        for race in calendar.races
        if race.day >= 0 and race not in calendar.main_races
    ]
    if minor_days:
        notes.append(f"Three lighter days replace the taper before {', '.join(minor_days)}.")
    for name in proposal.plan.relaxed:
        label = LIMIT_LABELS[name].format(measure=plan.measure.words)
        notes.append(f'Locked days, races or the shortest sessions exceed the limit "{label}".')
    if plan.is_saved:
        notes.append("The plan is saved.")
    return notes
