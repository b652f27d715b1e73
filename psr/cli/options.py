"""Options that several commands share, and the conversion of the registry's options."""

from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any

import typer

from psr.analyses import common_options
from psr.analyses.spec import get_option, get_value_type
from psr.errors import NotFoundError
from psr.messages import COMMAND_LINE, Parameter, render_message


def create_output_file_option(metavar: str | None, description: str) -> Any:
    """Return an option for an output file, whose directory is validated before the command runs."""

    def validate_path(path: Path | None) -> Path | None:
        if path and not path.parent.is_dir():
            raise NotFoundError(
                f"There is no directory {path.parent} to write {path.name} in.", value=path
            )
        return path

    return typer.Option(metavar=metavar, help=description, dir_okay=False, callback=validate_path)


def create_typer_option(name: str, annotation: Any) -> Any:
    """Return the Typer option for the keyword `name`, from the `Option` in its `annotation`."""
    option = get_option(annotation)
    description = render_message(option.description, COMMAND_LINE)
    if get_value_type(annotation) is Path:
        return create_output_file_option(option.metavar, description)
    flag = COMMAND_LINE.format_parameter(Parameter(name))
    return typer.Option(
        f"{flag}/--{option.negative_flag}" if option.negative_flag else flag,
        metavar=option.metavar,
        help=f"{description} Can repeat." if option.repeatable else description,
        min=option.minimum,
        hidden=option.hidden,
    )


def convert_annotation(name: str, annotation: Any) -> Any:
    """Return the Typer annotation for the keyword `name`, from its `annotation` in the registry."""
    value_type: Any = get_value_type(annotation)
    if get_option(annotation).repeatable:
        value_type = GenericAlias(list, value_type)
    return Annotated[value_type | None, create_typer_option(name, annotation)]


Athlete = Annotated[str | None, create_typer_option("athlete", common_options.Athlete)]
Events = Annotated[list[str] | None, create_typer_option("event", common_options.Events)]
TestName = Annotated[str | None, create_typer_option("test", common_options.TestName)]
Reading = Annotated[str | None, create_typer_option("reading", common_options.Reading)]
Effort = Annotated[str | None, create_typer_option("effort", common_options.Effort)]
Kernel = Annotated[str | None, create_typer_option("kernel", common_options.Kernel)]
AsPublished = Annotated[bool, create_typer_option("as_published", common_options.AsPublished)]
Seed = Annotated[int, create_typer_option("seed", common_options.Seed)]
Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL|DIRECTORY",
        help="The store. Default: PSR_DB, else a local one in your data directory.",
    ),
]
Each = Annotated[bool, typer.Option("--each", help="Run for every athlete, on all cores.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Report = Annotated[
    Path | None, create_output_file_option("FILE.html", "Write a report, with its charts.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an earlier one of that name.")
]


def get_group_db(context: typer.Context) -> str | None:
    """Return the --db that precedes the subcommand, as in `psr sync --db URL list`."""
    parent: Any = context.parent
    return parent and (parent.params.get("db") or get_group_db(parent))
