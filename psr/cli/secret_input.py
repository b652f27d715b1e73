"""Read a secret without putting it on the command line, which every local user can see."""

import sys

import typer


def read_secret(label: str) -> str:
    """Prompt for `label` without echo, or read one line if standard input is no terminal."""
    if sys.stdin.isatty():
        return str(typer.prompt(label, hide_input=True, err=True))
    return sys.stdin.readline().removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}").strip()
