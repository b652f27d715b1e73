"""Run a registered analysis, and store its report with the checksums of its inputs."""

from datetime import UTC, datetime
from functools import partial
from typing import Any
from uuid import UUID

import lxml.html

from psr.analyses.registry import ANALYSES
from psr.parallel import ProgressCallback
from psr.repository import Repository
from psr.result import render_result_html
from psr.store.checksums import run_with_checksums
from psr.store.queries.name_lookup import find_athlete
from psr.store.queries.saved_analyses import SavedAnalysis, save_analysis


def run_and_save(
    repository: Repository,
    key: UUID,
    name: str,
    options: dict[str, Any],
    progress: ProgressCallback,
) -> None:
    """Run the analysis `name` with the keywords `options`, and save the result under `key`."""
    connection, spec = repository.connection, ANALYSES[name]
    is_single_athlete = "athlete" in options and not spec.reads_other_athletes
    athlete_id = find_athlete(connection, options["athlete"]).id if is_single_athlete else None
    arguments = options | ({"progress": progress} if "progress" in spec.parameters else {})
    run_analysis = partial(getattr(repository, name), **arguments)
    result, checksums = run_with_checksums(
        connection, athlete_id, run_analysis, lambda result: result.reads_other_athletes
    )
    if result.reads_other_athletes:
        athlete_id = None
    report = render_result_html(result)
    tree = lxml.html.fromstring(report)
    title, headline = (tree.xpath(f"normalize-space({path})") for path in ("//h1", "//section/h2"))
    row = SavedAnalysis(
        key, athlete_id, name, options, checksums, title, headline, datetime.now(UTC)
    )
    save_analysis(connection, row, report, result.to_dict())
