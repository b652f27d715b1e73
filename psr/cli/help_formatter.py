"""The list of commands in --help: in sections, each command with its untruncated first sentence."""

import re
from collections.abc import Collection
from typing import Any

import typer
from typer.core import TyperGroup

from psr.analyses.registry import ANALYSES

COMMANDS_BY_SECTION: dict[str, Collection[str]] = {
    "Start here": ["demo", "serve", "squad"],
    "Data": [
        "load",
        "sync",
        "loads",
        "undo",
        "check",
        "session",
        "races",
        "mark",
        "marks",
        "unmark",
        "link",
    ],
    "Analyses": ANALYSES.keys(),
    "For analysts": ["features", "sql", "export"],
    "Squad and store": ["assign", "feed", "digest", "athlete", "user", "db"],
}


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = {"Commands": self.commands.keys()} if ctx.parent else COMMANDS_BY_SECTION
        for heading, names in sections.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(8), self._get_summary(name)) for name in names])

    def _get_summary(self, name: str) -> str:
        return re.split(r"(?<=\.)\s", self.commands[name].help or "")[0]


def create_command_group(name: str, summary: str, **options: Any) -> typer.Typer:
    """Return the group `name` with the help text `summary`. `options` are passed to Typer."""
    return typer.Typer(name=name, help=summary, cls=SectionedGroup, no_args_is_help=True, **options)
