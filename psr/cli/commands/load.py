from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from psr.cli.options import Db, Json
from psr.cli.output import print_json, print_note, print_result, print_table
from psr.cli.progress import show_progress_bar
lazy from psr.reporting.load_result import format_file_results, format_load_summary, format_undo
lazy from psr.repository.administration import open_repository

app = typer.Typer()


def _create_option(flag: str, metavar: str, description: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=description)


@app.command("load")
def load_files(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files, directories and ZIP exports.")
    ],
    athlete: Annotated[
        str | None, _create_option("--athlete", "NAME", "Whose file it is, or whose rows to take.")
    ] = None,
    kind: Annotated[
        str | None,
        _create_option(
            "--as", "KIND", "log, plan, results, records, tests, readiness, marks or triathlon."
        ),
    ] = None,
    columns: Annotated[
        list[str] | None, _create_option("--column", "NAME=HEADER", "Name a column. Can repeat.")
    ] = None,
    measure: Annotated[
        str | None,
        _create_option("--measure", "NAME", "What a table with a column per athlete holds."),
    ] = None,
    date_order: Annotated[
        str | None, _create_option("--date-order", "dmy|mdy|ymd", "How to read 01/02/24.")
    ] = None,
    day_one: Annotated[
        str | None,
        _create_option("--day-one", "DATE", "Day 1 of numbered days. Default: 2000-01-01."),
    ] = None,
    decimal: Annotated[
        str | None, _create_option("--decimal", "point|comma", "The decimal mark.")
    ] = None,
    duration_unit: Annotated[
        str | None, _create_option("--duration-unit", "h|min|s", "The unit of a log's durations.")
    ] = None,
    intensity_scale: Annotated[
        str | None, _create_option("--intensity-scale", "cr10|borg", "0 to 10, or Borg's 6 to 20.")
    ] = None,
    encoding: Annotated[
        str | None, _create_option("--encoding", "NAME", "Of a text file, such as cp1252.")
    ] = None,
    by_folder: Annotated[
        bool,
        typer.Option(
            "--by-folder", help="Each directory or ZIP in PATH has one athlete's device files."
        ),
    ] = False,
    distance_unit: Annotated[
        str | None, _create_option("--distance-unit", "km|mi", "Of a Garmin activity list.")
    ] = None,
    sport: Annotated[
        str | None,
        _create_option("--sport", "NAME", "The sport of the device files, such as rowing."),
    ] = None,
    sheet: Annotated[
        str | None, _create_option("--sheet", "NAME", "The one sheet of a workbook to load.")
    ] = None,
    left_out: Annotated[
        list[str] | None, _create_option("--leave-out", "HEADER", "Ignore a column. Can repeat.")
    ] = None,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Store a table as proposed, and remember that.")
    ] = False,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Remove all that earlier versions have and this lacks."),
    ] = False,
    reset_options: Annotated[
        bool,
        typer.Option("--reset-options", help="Ignore the options remembered from earlier loads."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")
    ] = False,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Load logs, results, tests, morning readings and watch files."""
    # The options have the names of the keywords of `Repository.load`.
    options = {
        name: value
        for name, value in context.params.items()
        if name not in ("paths", "as_json", "db")
    }
    with open_repository(db) as repository, show_progress_bar("Loading") as progress:
        result = repository.load(paths, **options, raise_on_failure=False, progress=progress)
    for status, text in format_file_results(result):
        (print_note if as_json or status == "failed" else print_result)(text)
    if as_json:
        print_json(result.to_dict())
    else:
        print_result(format_load_summary(result))
    if result.count("failed"):
        raise typer.Exit(1)


@app.command("loads")
def list_loads(as_json: Json = False, db: Db = None) -> None:
    """List the loads that can be undone."""
    with open_repository(db) as repository:
        loads = repository.loads().to_dict("records")
    if as_json:
        print_json({"loads": loads})
        return
    counts = ["added", "updated", "removed"]
    rows = (
        [
            load["id"],
            f"{load['loaded_at']:%Y-%m-%d %H:%M}",
            *map(load.get, counts),
            "; ".join(load["files"]),
        ]
        for load in loads
    )
    print_table(["load", "when", *counts, "files"], rows)


@app.command("undo")
def undo_load(
    load_id: Annotated[
        int | None, typer.Argument(metavar="[LOAD]", help="From psr loads. Default: the last.")
    ] = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Revert a load. Rows that it added are deleted, and rows that it changed are restored."""
    with open_repository(db) as repository:
        record = repository.undo(load_id)
    if as_json:
        print_json(asdict(record))
    else:
        print_result(format_undo(record))
