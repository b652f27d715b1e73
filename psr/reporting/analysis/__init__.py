"""Render the subgroup analysis of an athlete or a squad."""

from psr.jobs.analysis.pooled import SquadAnalysis
from psr.jobs.analysis.run import Analysis
from psr.reporting import onsets as onsets  # Registers the renderers of its result.
from psr.reporting.analysis import serialization, text
from psr.reporting.registration import register_renderers

register_renderers(
    Analysis,
    text=text.format_report,
    json=serialization.serialize_analysis,
    headline=text.format_summary_line,
    template="analysis.html",
)
register_renderers(
    SquadAnalysis,
    text=text.format_squad_report,
    json=serialization.serialize_squad_analysis,
    template="squad_analysis.html",
)
