"""The Python interface, through which the commands and the dashboard reach the jobs.

Jobs are imported lazily. A method whose result prints itself also imports the module of
psr.reporting that registers the result's renderers.
"""

from typing import Any, Self

lazy import pandas as pd
lazy from psycopg import Cursor

from psr.jobs.store_upgrade import open_store, rederive_outdated_sessions
from psr.repository.analyses import AnalysisMethods
from psr.repository.athletes import AthleteMethods
from psr.repository.check import CheckMethods
from psr.repository.data_io import DataMethods
from psr.repository.digest import DigestMethods
from psr.repository.plans import PlanMethods
from psr.repository.races import RaceMethods
from psr.repository.sessions import SessionMethods
from psr.repository.settings import SettingsMethods
from psr.repository.squad import SquadMethods
from psr.repository.sync import SyncMethods
from psr.repository.users import UserMethods
from psr.store.connection import Location, ensure_server_url, resolve_location
lazy from psr.store.frames import Parameters, read_frame


class Repository(
    DataMethods,
    SyncMethods,
    DigestMethods,
    SessionMethods,
    RaceMethods,
    PlanMethods,
    SquadMethods,
    CheckMethods,
    AnalysisMethods,
    AthleteMethods,
    UserMethods,
    SettingsMethods,
):
    """An open store, with one method per command. `connection` is its psycopg connection.

    A command's option is the keyword of the same name, with underscores for hyphens. A repeatable
    option takes one value or a list. Expected errors are subclasses of `psr.PsrError`.
    """

    def __init__(self, db: Location = None) -> None:
        self.connection = open_store(db)
        location = resolve_location(db)
        self._db = location if isinstance(location, str) else location.directory

    def sql(self, query: str, parameters: Parameters = None) -> pd.DataFrame:
        """Run a query, and return its rows.

        Args:
            query: The SQL text.
            parameters: The values to bind to its `%s` or `%(name)s` placeholders.
        """
        rows = read_frame(self.connection, query.encode(), parameters)
        self._apply_corrections(query)
        return rows

    def execute_script(self, script: str) -> Cursor[tuple[Any, ...]]:
        """Run SQL statements, and return a psycopg cursor with one result set for each.

        Args:
            script: The statements, separated by semicolons.
        """
        cursor = self.connection.execute(script.encode())
        self._apply_corrections(script)
        return cursor

    def _apply_corrections(self, statements: str) -> None:
        """Recompute what depends on a sport, if `statements` may have corrected one."""
        if "update" in statements.lower():
            rederive_outdated_sessions(self.connection)

    def url(self) -> str:
        """Return the URL for psql and other SQL clients."""
        return ensure_server_url(self._db)

    def close(self) -> None:
        """Close the connection. A local server keeps running."""
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if isinstance(self._db, str):
            return "<psr.Repository on a server>"  # The URL can contain a password.
        return f"<psr.Repository in {self._db}>"
