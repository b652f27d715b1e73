import shlex
from pathlib import Path
from typing import Annotated

import typer

from psr.cli.options import AsPublished, Json, Seed, create_output_file_option
from psr.cli.output import print_analysis, print_note
from psr.cli.progress import show_progress_bar
lazy from psr.repository.administration import get_demo_location, run_demo_in_store

app = typer.Typer()
DemoReport = Annotated[Path, create_output_file_option("FILE.html", "The report.")]


@app.command("demo")
def run_demo(
    as_published: AsPublished = False,
    seed: Seed = 0,
    as_json: Json = False,
    report: DemoReport = Path("psr-demo.html"),
    db: Annotated[
        str | None,
        typer.Option(metavar="URL|DIRECTORY", help="Default: a store for the demo alone."),
    ] = None,
) -> None:
    """Try PSR on a simulated squad. It gets a store of its own, and you get the reports."""
    location = db or get_demo_location()
    with show_progress_bar("Analysing the squad") as progress:
        result = run_demo_in_store(location, seed, as_published, progress)
    print_analysis(result, as_json, report)
    for command, study in result.studies.items():
        study.save_report(path := report.with_stem(f"{report.stem}-{command}"))
        print_note(f"Wrote {path}, a simulated study for psr {command}")
    if not db:
        athlete = shlex.quote(result.cases[0].planted.athlete)
        print_note(f"Try: psr serve --db {shlex.quote(location)}")
        print_note(f"Or:  psr analyse --athlete {athlete} --db {shlex.quote(location)}")
