"""The declaration of an analysis, from which each interface is generated."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, get_args, get_origin

from psr.messages import MessageSource
lazy from psr.store.connection import Connection


@dataclass(frozen=True)
class Option:
    """The `Annotated` metadata of a field of an options dataclass.

    Attributes:
        description: The text for `--help` and for the method's docstring.
        metavar: The placeholder for the value in `--help`.
        repeatable: Whether the flag can repeat, and the keyword takes a list.
        minimum: The lowest value that the command accepts.
        negative_flag: The name of the flag that sets a boolean to False.
        hidden: Whether `--help` omits the flag.
        python_only: Whether the command has no flag for it.
    """

    description: MessageSource
    metavar: str | None = None
    repeatable: bool = False
    minimum: int | None = None
    negative_flag: str | None = None
    hidden: bool = False
    python_only: bool = False


def get_option(annotation: Any) -> Option:
    """Return the `Option` of `annotation`, which is `Annotated[type, Option]`."""
    return get_args(annotation)[1]


def get_value_type(annotation: Any) -> type:
    """Return the type to which one value of a flag or form field for `annotation` is converted."""
    union = get_args(annotation)[0]
    members = {get_origin(member) or member for member in get_args(union) or [union]}
    if PathLike in members:
        return Path
    return next(scalar for scalar in (bool, str, float, int) if scalar in members)


@dataclass(frozen=True)
class FormField:
    """The dashboard's control for the option `name`.

    `kind` is an HTML input type, "race" for a list of the triathlons, or labels by choice.
    """

    name: str
    label: str
    kind: str | Mapping[str, str] = "text"
    hint: str = ""


FEATURE_VIEW_FIELD = FormField(
    "feature_view",
    "Your own features",
    hint="A view with athlete, day and numeric columns, such as public.my_features.",
)
AS_PUBLISHED_FIELD = FormField("as_published", "Use the paper's own procedure", "checkbox")


class AnalysisOptions[R](Protocol):
    """A dataclass whose fields are the parameters of an analysis, each with an `Option`."""

    def run_job(self, connection: Connection) -> R: ...


@dataclass(frozen=True, kw_only=True)
class AnalysisSpec[**P, R]:
    """One analysis, which has the parameters `P` and the result type `R`.

    Attributes:
        name: The name of the command and of the `Repository` method.
        summary: The first line of the help and of the docstring.
        options_class: The `AnalysisOptions` dataclass.
        report_module: The module whose import registers the renderers of `R`.
        progress_label: The label of the progress bar, if there is a `progress` option.
        supports_each: Whether `Repository.each` and `--each` can run it.
        pooling_option: The boolean option that selects a pooled analysis of all athletes.
        title: The heading of its form. Without one, the dashboard has no form for it.
        question: The form's subtitle.
        requirements: The data that it needs, as the form states it.
        form_fields: The form's controls, apart from the athlete and the target.
        has_target: Whether the form has the control for `event`, `test`, `reading` and `effort`.
        all_athletes_label: The form's label for selecting no athlete, if that is valid.
        reads_other_athletes: Whether one athlete's result depends on the data of others.
    """

    name: str
    summary: MessageSource
    options_class: Callable[P, AnalysisOptions[R]]
    report_module: str
    progress_label: str = "Working"
    supports_each: bool = False
    pooling_option: str | None = None
    title: str = ""
    question: str = ""
    requirements: str = ""
    form_fields: Sequence[FormField] = ()
    has_target: bool = False
    all_athletes_label: str = ""
    reads_other_athletes: bool = False

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """The parameters of `options_class` by name, the positional ones first."""
        return inspect.signature(self.options_class).parameters
