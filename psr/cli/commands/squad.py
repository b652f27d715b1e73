from typing import Annotated

import typer

from psr.cli.options import Db, Json, Report
from psr.cli.output import print_analysis
lazy from psr.repository.administration import open_repository

app = typer.Typer()


@app.command("squad")
def report_squad(
    day: Annotated[str | None, typer.Option(metavar="DATE", help="Default: today.")] = None,
    db: Db = None,
    as_json: Json = False,
    report: Report = None,
) -> None:
    """Report who needs a look on a morning, and the next races."""
    with open_repository(db) as repository:
        result = repository.squad(day)
    print_analysis(result, as_json, report)
