import secrets
import sys
import threading
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from psr.cli import options
from psr.cli.output import print_note, print_result
lazy from psr.dashboard.config import DashboardConfig, is_loopback
lazy from psr.dashboard.server import run_server
lazy from psr.dashboard.vega_bundle import start_bundling
lazy from psr.repository.administration import get_location_text, open_repository

app = typer.Typer()


@app.command("serve")
def serve_dashboard(
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: 8765. 0 is any free port.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Another address than this needs --logins.")
    ] = "127.0.0.1",
    logins: Annotated[bool, Option("--logins", help="Each visitor signs in as a user.")] = False,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A host name that visitors use. Can repeat."),
    ] = None,
    certificate: Annotated[
        Path | None,
        Option(metavar="FILE.pem", exists=True, help="Serve HTTPS with this key and certificate."),
    ] = None,
    browser: Annotated[bool, Option(help="From a terminal, open the link.")] = True,
    db: options.Db = None,
) -> None:
    """Open the dashboard: all of PSR in the browser."""
    config = DashboardConfig(get_location_text(db), host, logins, allow_host or ())
    with open_repository(config.db) as repository:  # This creates or upgrades the schema.
        if logins and repository.needs_first_admin():
            config = replace(config, setup_code=secrets.token_hex(10))

    def announce_link(link: str) -> None:
        print_result(f"PSR is at {link}")
        if config.setup_code:
            print_result(f"To create the first administrator there, enter: {config.setup_code}")
        sys.stdout.flush()
        if not is_loopback(host) and not certificate:
            print_note(
                "This is plain HTTP. Give --certificate, unless a proxy in front adds HTTPS."
            )
        print_note("Keep this window open. Ctrl+C stops the dashboard.")
        if browser and not logins and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    start_bundling()  # Runs in a thread during the lazy import of the server.
    run_server(config, port, certificate, announce_link)
