from typing import Annotated

import typer

from psr.cli.options import Db, Json
from psr.cli.output import print_json, print_note, print_result
lazy from psr.repository.administration import open_repository

app = typer.Typer()


@app.command("assign")
def assign_plan(
    athlete: Annotated[str, typer.Option(metavar="NAME", help="Whose saved plan to apply.")],
    to: Annotated[list[str], typer.Option(metavar="NAME", help="Who gets it. Repeatable.")],
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Default: today.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Default: the end of the plan.")
    ] = None,
    enter_races: Annotated[
        bool, typer.Option("--enter-races", help="Also enter them for the plan's races.")
    ] = False,
    save: Annotated[bool, typer.Option("--save", help="Store the plans.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Apply a plan to a group, scaled to each athlete. Exits with 1 if one is skipped."""
    with open_repository(db) as repository:
        result = repository.assign(
            athlete, to, since=since, until=until, enter_races=enter_races, save=save
        )
    if as_json:
        print_json(result.to_dict())
    else:
        print_result(str(result))
    if not save:
        print_note("\nNothing is stored. To adopt these plans, add --save.")
    if any(assignment.error for assignment in result.assignments):
        raise typer.Exit(1)
