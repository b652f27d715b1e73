"""The help of the commands, and the agreement of their options with `Repository`."""

import inspect

import pytest
import typer.main
from typer.testing import CliRunner

from psr.cli import create_app
from psr.cli.help_formatter import COMMANDS_BY_SECTION
from psr.messages import COMMAND_LINE, Parameter
from psr.repository import Repository

ROOT_COMMAND = typer.main.get_command(create_app())


def iter_commands(group, prefix=""):
    """Yield the name and object of each command, including a group that runs on its own."""
    for name, command in group.commands.items():
        if getattr(command, "invoke_without_command", True):
            yield prefix + name, command
        if hasattr(command, "commands"):
            yield from iter_commands(command, f"{prefix}{name} ")


COMMANDS = dict(iter_commands(ROOT_COMMAND))
METHOD_NAMES = {
    "athlete list": "athletes", "athlete add": "add_athletes", "athlete show": "show_athlete",
    "athlete set": "set_athlete", "athlete rate": "rate", "athlete rename": "rename_athlete",
    "athlete merge": "merge_athletes", "athlete erase": "erase_athlete", "user list": "users",
    "user add": "add_user", "user set": "set_user", "user password": "set_password",
    "user remove": "remove_user", "db backup": "backup", "db restore": "restore", "db url": "url",
    "session list": "list_sessions", "session split": "split_session",
    "session join": "join_sessions", "session show": "show_session", "races": "propose_races",
    "sync list": "sync_sources", "sync remove": "remove_sync_source",
    "sync add directory": "add_directory_source", "sync add intervals": "add_intervals_source",
    "sync add garmin": "add_garmin_source", "digest add": "add_digest_recipient",
    "feed add": "add_feed", "feed list": "feeds", "feed remove": "remove_feed",
    "digest list": "digest_recipients", "digest remove": "remove_digest_recipient",
}  # fmt: skip
# These control a server, or create their own store.
COMMANDS_WITHOUT_METHOD = {
    "serve",
    "demo",
    "db start",
    "db stop",
    "db status",
    "db listen",
    "db upgrade",
}
# In Python, the result or another method provides these: see docs/analyst.md.
FLAGS_WITHOUT_KEYWORD = {
    "--db",
    "--json",
    "--report",
    "--each",
    "--cluster",
    "--reset",
    "--yes",
    "--ask-password",
}
# Each of these flags calls a method of its own.
ACTION_FLAGS = {
    "check": {"--fix", "--set", "--accept", "--reopen", "--delete"},
    "races": {"--accept"},
}


def get_help(*arguments):
    return CliRunner().invoke(create_app(), [*arguments, "--help"], catch_exceptions=False).stdout


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - COMMANDS_WITHOUT_METHOD))
def test_each_flag_has_a_keyword_with_the_same_default(name):
    parameters = inspect.signature(getattr(Repository, METHOD_NAMES.get(name, name))).parameters
    defaults_by_flag = {
        COMMAND_LINE.format_parameter(Parameter(keyword)): parameter.default
        for keyword, parameter in parameters.items()
    }

    flag_defaults = {
        option.opts[0]: option.default or None
        for option in COMMANDS[name].params
        if option.opts[0].startswith("--")
        and option.opts[0] not in FLAGS_WITHOUT_KEYWORD | ACTION_FLAGS.get(name, set())
        and not option.required
    }

    assert flag_defaults == {flag: defaults_by_flag[flag] or None for flag in flag_defaults}


def test_every_flag_has_help():
    undocumented = [
        (name, option.name)
        for name, command in COMMANDS.items()
        for option in command.params
        if option.opts[0].startswith("--") and not option.help
    ]

    assert undocumented == []


def test_sections_list_every_command():
    listed_names = [name for names in COMMANDS_BY_SECTION.values() for name in names]

    assert sorted(listed_names) == sorted(ROOT_COMMAND.commands)


@pytest.mark.parametrize("arguments", [[], ["db"]])
def test_summaries_are_not_truncated(arguments):
    assert "...\n" not in get_help(*arguments).partition("\n")[2]


def test_help_renders_references_as_commands():
    assert "from psr patterns instead. Can repeat." in " ".join(get_help("analyse").split())


def test_report_directory_is_validated_before_the_analysis(run_cli, tmp_path):
    process = run_cli("analyse", "--report", tmp_path / "missing" / "a.html", fails=True)

    assert f"no directory {tmp_path / 'missing'}" in process.stderr
