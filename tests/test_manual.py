"""The manual's examples run, page by page, and its links resolve.

Commands that need a server of their own are only parsed here. Other tests run them.
"""

import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import psr
from psr.cli import create_app
from psr.jobs import users
from tests.support import documentation_data

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(sh|python|sql)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PARSE_ONLY_COMMANDS = re.compile(
    r"^(serve|db (?!backup \S+$|status)|check --(fix|accept))|--db|--cluster"
    r"|^(sync|digest) (add|remove)"
)
DATA_BUILDERS_BY_PAGE = {
    "patterns.md": documentation_data.store_seasons,
    "profile.md": documentation_data.store_runners,
}


def extract_examples(page):
    return CODE_BLOCK.findall(page.read_text(encoding="utf-8"))


def parse_command(arguments):
    command = typer.main.get_command(create_app())
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command = command.commands[arguments.pop(0)]
    command.make_context("psr", arguments)


def run_commands(script):
    for line in re.findall(r"(?:^|/|exec dashboard )psr ([^>\n]*)", script, re.MULTILINE):
        arguments = shlex.split(line, comments=True)
        if PARSE_ONLY_COMMANDS.search(" ".join(arguments)):
            parse_command(arguments)
            continue
        needs_confirmation = arguments[:2] in (["athlete", "merge"], ["athlete", "erase"])
        result = CliRunner().invoke(
            create_app(), arguments + ["--yes"] * needs_confirmation, catch_exceptions=False
        )
        assert result.exit_code == 0, f"psr {line}\n{result.output}"


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    documentation_data.write_files(directory)
    (directory / "psr.pem").touch()
    return directory


@pytest.fixture(scope="module")
def squad_template(create_database, example_files):
    """The name of a database with the squad of the examples."""
    with psr.connect(create_database()) as repository:
        documentation_data.store_squad(repository, example_files)
        return repository.connection.info.dbname


@pytest.fixture
def database_url(page, create_database, example_files, squad_template):
    if page.name not in DATA_BUILDERS_BY_PAGE:
        return create_database(squad_template)
    url = create_database()
    with psr.connect(url) as repository:
        DATA_BUILDERS_BY_PAGE[page.name](repository)
        documentation_data.store_squad(repository, example_files)
    return url


@pytest.mark.parametrize("page", list(filter(extract_examples, PAGES)), ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_run(page, repository, database_url, example_files, tmp_path, monkeypatch):
    example_files.copy_into(tmp_path)
    monkeypatch.chdir(tmp_path / example_files.name)
    monkeypatch.setenv("PSR_DB", database_url)
    namespace = {"psr": psr, "repo": repository}
    try:
        for language, code in extract_examples(page):
            if language == "sh":
                run_commands(code)
            elif language == "python":
                exec(code, namespace)
            else:
                repository.connection.execute(code)
    finally:
        for user in users.users(repository.connection)["user"]:
            users.remove(repository.connection, user)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    links = re.findall(r'\]\((?!http)([^)]+)\)|src="([^"]+)"', page.read_text(encoding="utf-8"))
    for link in map("".join, links):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings
            ], link
