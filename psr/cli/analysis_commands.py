"""The command of each registered analysis, generated from its `AnalysisSpec`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from psr.analyses.common_options import Cluster
from psr.analyses.spec import AnalysisSpec, get_option, get_value_type
from psr.cli.options import Db, Each, Json, Report, convert_annotation
from psr.cli.output import print_analysis, print_json, print_note, print_result
from psr.cli.progress import show_progress_bar
from psr.errors import InvalidParameterError
from psr.messages import COMMAND_LINE, render_message
lazy from psr.repository.administration import open_repository

type Spec = AnalysisSpec[..., Any]


def create_analysis_command(spec: Spec) -> Callable[..., None]:
    """Return the Typer callback for `spec`."""
    run = CUSTOM_RUNNERS.get(spec.name, run_analysis)
    declarations = {
        name: (convert_annotation(name, parameter.annotation), parameter.default)
        for name, parameter in spec.parameters.items()
        if not get_option(parameter.annotation).python_only
    }
    if spec.supports_each:
        declarations |= {
            "each": (Each, False),
            "cluster": (convert_annotation("cluster", Cluster), None),
        }
    for name, parameter in inspect.signature(run).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            declarations[name] = parameter.annotation, parameter.default
    declarations |= {"as_json": (Json, False), "report": (Report, None), "db": (Db, None)}

    def run_command(**arguments: Any) -> None:
        run(spec, **{name: value for name, value in arguments.items() if value is not None})

    vars(run_command)["__signature__"] = inspect.Signature(
        [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None if default == () else default,
                annotation=annotation,
            )
            for name, (annotation, default) in declarations.items()
        ]
    )
    run_command.__doc__ = render_message(spec.summary, COMMAND_LINE)
    return run_command


def run_analysis(
    spec: Spec,
    as_json: bool,
    report: Path | None = None,
    db: str | None = None,
    each: bool = False,
    **options: Any,
) -> Any:
    """Call the `Repository` method of `spec` with `options`, and print and return its result.

    With `each`, the exit status is 1 if the analysis failed for any athlete or completed for none.
    """
    if "cluster" in options and not each and "cluster" not in spec.parameters:
        raise InvalidParameterError(
            f"--cluster requires --each for 'psr {spec.name}', which runs as one task per athlete.",
            parameter="cluster",
            value=options["cluster"],
        )
    label = "Athletes" if each else spec.progress_label
    with open_repository(db) as repository, show_progress_bar(label) as progress:
        if each:
            result = repository.each(spec.name, progress=progress, **options)
        else:
            callbacks = {"progress": progress} if "progress" in spec.parameters else {}
            result = getattr(repository, spec.name)(**options, **callbacks)
    print_analysis(result, as_json, report)
    for name, parameter in spec.parameters.items():
        if name in options and get_value_type(parameter.annotation) is Path:
            print_note(f"Wrote {options[name]}")
    if each and (result.count("failed") or not result.count("done")):
        raise typer.Exit(1)
    return result


def run_fitness(
    spec: Spec,
    *,
    reset: Annotated[
        bool, typer.Option("--reset", help="Return to the published values, and fit nothing.")
    ] = False,
    **arguments: Any,
) -> None:
    """Run the analysis with `arguments`, or with `reset` delete the accepted fit instead."""
    if not reset:
        run_analysis(spec, **arguments)
        return
    for name in "accept", "each", "squad":
        if arguments[name]:
            raise InvalidParameterError(
                f"--reset and --{name} are mutually exclusive.", parameter=name, value=True
            )
    with open_repository(arguments.get("db")) as repository:
        had_fit = repository.reset_fitness(arguments.get("athlete"))
    if arguments["as_json"]:
        print_json({"reset": had_fit})
    else:
        print_result(f"The published values {'apply again' if had_fit else 'already apply'}.")


def run_plan(spec: Spec, **arguments: Any) -> None:
    """Run the analysis with `arguments`, and explain how to adopt a proposal."""
    result = run_analysis(spec, **arguments)
    if result.proposal and not result.is_saved:
        print_note(
            "\nNothing is stored. To adopt this plan, add --save. To edit it first, add "
            "--spreadsheet FILE.xlsx, and load the spreadsheet with psr load."
        )


# Commands that do more than `run_analysis`. A runner's keyword-only parameters become options.
CUSTOM_RUNNERS: dict[str, Callable[..., Any]] = {"fitness": run_fitness, "plan": run_plan}
