from typing import Annotated

import typer

from psr.cli.help_formatter import create_command_group
from psr.cli.options import Athlete, Db, Json
from psr.cli.output import print_json, print_note, print_result, print_table
lazy from psr.repository.administration import open_repository

app = create_command_group("feed", "Manage the private calendar feeds of plans.")

LISTED_FIELDS = ("feed", "athlete", "user", "created_at")


@app.command("add")
def add_feed(athlete: Athlete = None, db: Db = None, as_json: Json = False) -> None:
    """Create a feed of an athlete's plan, and print its path on the dashboard."""
    with open_repository(db) as repository:
        feed = repository.add_feed(athlete)
    if as_json:
        print_json({"feed": feed.id, "athlete": feed.athlete, "path": feed.path})
    else:
        print_result(feed.path)
        print_note(
            f"Append this to the dashboard's address. Anyone who has it can read {feed.athlete}'s "
            f"plan, and it is not shown again. To revoke it: psr feed remove {feed.id}"
        )


@app.command("list")
def list_feeds(
    athlete: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this athlete's.")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List the feeds, without their links."""
    with open_repository(db) as repository:
        rows = repository.feeds(athlete)
    if as_json:
        print_json({"feeds": rows})
    else:
        print_table(LISTED_FIELDS, [[row[name] for name in LISTED_FIELDS] for row in rows])


@app.command("remove")
def remove_feed(
    feed: Annotated[int, typer.Argument(metavar="ID")], db: Db = None, as_json: Json = False
) -> None:
    """Revoke a feed."""
    with open_repository(db) as repository:
        repository.remove_feed(feed)
    if as_json:
        print_json({"removed": feed})
    else:
        print_result(f"Revoked feed {feed}.")
