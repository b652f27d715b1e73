"""Render the parameters and commands that a message refers to as a page's controls."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from psr.errors import PsrError
from psr.formatting import humanize_identifier
from psr.messages import Command, Message, Parameter, render_message


@dataclass(frozen=True)
class Control:
    """A form control. `choices` maps each value of a drop-down list to its label."""

    label: str
    choices: Mapping[str, str] = field(default_factory=dict)


COMMON_CONTROLS = {
    "athlete": Control("Athlete"),
    "reason": Control("Why"),
    "squad": Control("The whole squad"),
    "event": Control("Results to explain: Races"),
    "test": Control("Results to explain: Tests"),
    "reading": Control("Results to explain: Readings"),
    "onset": Control("Results to explain: Onsets"),
    "effort": Control("Results to explain: From watch files"),
}
COMMAND_LABELS = {
    "load": "Load files",
    "loads": "Earlier loads",
    "undo": "Undo",
    "patterns": "Session patterns",
    "user set": "Settings: Users",
    "athlete merge": "Merge",
}


class DashboardInterface:
    """The `Interface` of a page that has `controls`, by `Repository` keyword."""

    def __init__(self, controls: Mapping[str, Control]) -> None:
        self._controls = {**COMMON_CONTROLS, **controls}

    def format_parameter(self, parameter: Parameter) -> str | None:
        """Return the label of the control for `parameter`, with that of its value in a list."""
        if not (control := self._controls.get(parameter.name)):
            return None
        choice = control.choices.get(str(parameter.value))
        return f"“{control.label}: {choice}”" if choice else f"“{control.label}”"

    def format_command(self, command: Command) -> str | None:
        """Return the label of the link or button that does what `command` does."""
        match command.line.split():
            case ["undo", load_id] if load_id.isdigit():
                return f"“Undo load {load_id}”"
            case [group, name, *_] if f"{group} {name}" in COMMAND_LABELS:
                return f"“{COMMAND_LABELS[f'{group} {name}']}”"
            case [name, *_] if name in COMMAND_LABELS:
                return f"“{COMMAND_LABELS[name]}”"
        return None

    def format_message(self, source: PsrError | str) -> str:
        """Return `source` as text for the page.

        A hint that refers to a missing control is omitted. A cause never is: each of its
        parameters without a control is labelled with its name.
        """
        cause = source.cause if isinstance(source, PsrError) else Message(source)
        names = (parameter.name for parameter in cause.parameters)
        fallbacks = {name: Control(humanize_identifier(name).capitalize()) for name in names}
        interface = DashboardInterface(fallbacks | self._controls)
        if isinstance(source, PsrError):
            return source.render(interface)
        return render_message(source, interface)

    def format_field_errors(self, field_errors: Mapping[str, str]) -> dict[str, str]:
        """Return `field_errors` with each message as text for the page."""
        return {name: self.format_message(message) for name, message in field_errors.items()}


DASHBOARD = DashboardInterface({})
