from typing import Annotated

import typer

from psr.cli.help_formatter import SectionedGroup
from psr.cli.options import Db, Json, get_group_db
from psr.cli.output import print_json, print_result, print_table
from psr.cli.secret_input import read_secret
lazy from psr.repository.administration import open_repository

app = typer.Typer(name="digest", cls=SectionedGroup, invoke_without_command=True)

LISTED_FIELDS = ("recipient", "user", "service", "last_sent", "error")


@app.callback()
def send_digest(
    context: typer.Context,
    day: Annotated[str | None, typer.Option(metavar="DATE", help="Default: today.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Send each coach the flags of their squad, once a day. Exits with 1 if a delivery fails."""
    if context.invoked_subcommand:
        return
    with open_repository(db) as repository:
        result = repository.digest(day)
    if as_json:
        print_json(result.to_dict())
    else:
        print_result(str(result))
    if any(delivery.error for delivery in result.deliveries):
        raise typer.Exit(1)


@app.command("add")
def add_recipient(
    context: typer.Context,
    user: Annotated[str | None, typer.Argument(metavar="[USER]")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add an Apprise URL for a coach's squad. Type it, or pipe it in. Default: all athletes."""
    url = read_secret("Apprise URL")
    with open_repository(db or get_group_db(context)) as repository:
        recipient_id = repository.add_digest_recipient(url, user)
    if as_json:
        print_json({"recipient": recipient_id})
    else:
        print_result(f"Added recipient {recipient_id}. Run psr digest, or leave psr serve running.")


@app.command("list")
def list_recipients(context: typer.Context, db: Db = None, as_json: Json = False) -> None:
    """List the recipients, without their endpoints."""
    with open_repository(db or get_group_db(context)) as repository:
        rows = repository.digest_recipients()
    if as_json:
        print_json({"recipients": rows})
    else:
        print_table(LISTED_FIELDS, [[row[name] for name in LISTED_FIELDS] for row in rows])


@app.command("remove")
def remove_recipient(
    context: typer.Context,
    recipient: Annotated[int, typer.Argument(metavar="ID")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Remove a recipient and its endpoint."""
    with open_repository(db or get_group_db(context)) as repository:
        repository.remove_digest_recipient(recipient)
    if as_json:
        print_json({"removed": recipient})
    else:
        print_result(f"Removed recipient {recipient}.")
