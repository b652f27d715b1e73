from pathlib import Path
from typing import Annotated

import typer

from psr.cli.help_formatter import SectionedGroup, create_command_group
from psr.cli.options import Athlete, Db, Json, get_group_db
from psr.cli.output import print_json, print_result, print_table
from psr.cli.secret_input import read_secret
lazy from psr.repository.administration import open_repository

app = typer.Typer(name="sync", cls=SectionedGroup, invoke_without_command=True)
add_app = create_command_group("add", "Add a source.")
app.add_typer(add_app)

Since = Annotated[str | None, typer.Option(metavar="DATE", help="The first day to fetch.")]
LISTED_FIELDS = ("source", "kind", "directory", "athlete", "added_by", "last_success", "error")


@app.callback()
def sync_sources(
    context: typer.Context,
    source: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Only this source. Can repeat.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Compare the whole history, not only recent weeks.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Fetch new data from directories, intervals.icu and Garmin. Exits with 1 if a source fails."""
    if context.invoked_subcommand:
        return
    with open_repository(db) as repository:
        result = repository.sync(source or None, full=full)
    if as_json:
        print_json(result.to_dict())
    else:
        print_result(str(result))
    if any(source.error for source in result.sources):
        raise typer.Exit(1)


@add_app.command("directory")
def add_directory(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="PATH")],
    athlete: Annotated[
        str | None, typer.Option(metavar="NAME", help="The athlete of files that name none.")
    ] = None,
    by_folder: Annotated[
        bool, typer.Option("--by-folder", help="Each subdirectory is named after its athlete.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Watch a directory, such as a shared folder or a mounted watch."""
    with open_repository(db or get_group_db(context)) as repository:
        source_id = repository.add_directory_source(path, athlete=athlete, by_folder=by_folder)
    _print_added(source_id, as_json)


@add_app.command("intervals")
def add_intervals(
    context: typer.Context,
    since: Since = None,
    replace: Annotated[
        int | None, typer.Option(metavar="ID", help="Replace the key of this source.")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add a coach's intervals.icu key. Type it, or pipe it in."""
    key = read_secret("API key")
    with open_repository(db or get_group_db(context)) as repository:
        source_id = repository.add_intervals_source(key, since=since, replace=replace)
    _print_added(source_id, as_json)


@add_app.command("garmin")
def add_garmin(
    context: typer.Context,
    athlete: Athlete = None,
    since: Since = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add or replace your own Garmin Personal API key. Type it, or pipe it in."""
    key = read_secret("Personal API key")
    with open_repository(db or get_group_db(context)) as repository:
        source_id = repository.add_garmin_source(key, athlete=athlete, since=since)
    _print_added(source_id, as_json)


@app.command("list")
def list_sources(context: typer.Context, db: Db = None, as_json: Json = False) -> None:
    """List the sources, with the outcome of their last sync."""
    with open_repository(db or get_group_db(context)) as repository:
        sources = repository.sync_sources()
    if as_json:
        print_json({"sources": sources})
    else:
        print_table(LISTED_FIELDS, [[source[name] for name in LISTED_FIELDS] for source in sources])


@app.command("remove")
def remove_source(
    context: typer.Context,
    source: Annotated[int, typer.Argument(metavar="ID")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Remove a source and its key. What it loaded stays."""
    with open_repository(db or get_group_db(context)) as repository:
        repository.remove_sync_source(source)
    if as_json:
        print_json({"removed": source})
    else:
        print_result(f"Removed source {source}. What it loaded stays.")


def _print_added(source_id: int, as_json: bool) -> None:
    if as_json:
        print_json({"source": source_id})
    else:
        print_result(f"Stored source {source_id}. Run psr sync, or leave psr serve running.")
