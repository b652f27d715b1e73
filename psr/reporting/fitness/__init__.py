"""Render a Fitness-Fatigue fit."""

from psr.jobs.fitness import FitnessResult
from psr.jobs.hierarchy.fitness_curves import SquadFitness
from psr.reporting.fitness import serialization, squad, text
from psr.reporting.registration import register_renderers

register_renderers(
    FitnessResult,
    text=text.format_report,
    json=serialization.serialize_fitness,
    headline=text.format_summary_line,
    template="fitness.html",
)
register_renderers(
    SquadFitness,
    text=squad.format_report,
    json=squad.serialize_squad_fitness,
    headline=squad.format_headline,
    template="squad_fitness.html",
)
