"""The store's users and their privileges."""

from datetime import datetime

lazy import pandas as pd

from psr.analyses.arguments import Names, as_list
from psr.repository.base import RepositoryBase
lazy from psr.jobs import invitations, users
lazy from psr.jobs.users import Grants
lazy from psr.store.writes.logins import read_invitation_expiries
lazy from psr.store.writes.members import disable_login


class UserMethods(RepositoryBase):
    def users(self) -> pd.DataFrame:
        """List the users. All but administrators see only themselves."""
        return users.users(self.connection)

    def show_user(self, name: str) -> Grants:
        """Return a user's role, the ids of their squad's athletes, and their grants.

        Args:
            name: The login name.
        """
        return users.read_user(self.connection, name)

    def add_user(
        self,
        name: str,
        role: str,
        *,
        athlete: Names = None,
        all_athletes: bool = False,
        positions: bool = False,
        comments: bool = False,
        sql: bool = False,
        password: str | None = None,
    ) -> str:
        """Add a user, and return the password.

        Args:
            name: The login name.
            role: "admin", "coach", "analyst" or "athlete".
            athlete: An athlete whom the user sees. Can be a list.
            all_athletes: The user sees every athlete, later ones too.
            positions: The user may read GPS positions.
            comments: The user may read free text.
            sql: The user may use SQL, Python and commands despite seeing only some athletes.
            password: Default: a random one.
        """
        return users.add(
            self.connection,
            name,
            role,
            athletes=as_list(athlete),
            all_athletes=all_athletes,
            positions=positions,
            comments=comments,
            sql=sql,
            password=password,
        )

    def set_user(
        self,
        name: str,
        *,
        role: str | None = None,
        athlete: Names = None,
        remove_athlete: Names = None,
        all_athletes: bool | None = None,
        positions: bool | None = None,
        comments: bool | None = None,
        sql: bool | None = None,
    ) -> None:
        """Change a user's role, squad or grants. None leaves a setting unchanged.

        Args:
            name: The login name.
            role: "admin", "coach", "analyst" or "athlete".
            athlete: An athlete to add to the user's squad. Can be a list.
            remove_athlete: An athlete to remove from it. Can be a list.
            all_athletes: The user sees every athlete, later ones too.
            positions: The user may read GPS positions.
            comments: The user may read free text.
            sql: The user may use SQL, Python and commands despite seeing only some athletes.
        """
        users.change(
            self.connection,
            name,
            add_athletes=as_list(athlete),
            remove_athletes=as_list(remove_athlete),
            role=role,
            all_athletes=all_athletes,
            positions=positions,
            comments=comments,
            sql=sql,
        )

    def set_password(self, name: str, password: str | None = None) -> str:
        """Set a user's password, and return it.

        Args:
            name: The login name.
            password: Default: a random one.
        """
        return users.set_password(self.connection, name, password)

    def disable_user(self, name: str) -> None:
        """End a user's logins, and delete their password and invitation. Their rights remain.

        Args:
            name: The login name.
        """
        disable_login(self.connection, name)

    def invite_user(self, name: str) -> invitations.Invitation:
        """Return an invitation, whose `path` on the dashboard sets a password once in 7 days.

        Args:
            name: The login name. An earlier invitation ends, and a current password stays valid.
        """
        return invitations.create_invitation(self.connection, name)

    def list_invitations(self) -> dict[str, datetime]:
        """Return, by user, when each open invitation expires."""
        return read_invitation_expiries(self.connection)

    def find_invited_user(self, code: str) -> str:
        """Return the name of the user whom an open invitation is for.

        Args:
            code: The invitation's `code`.
        """
        return invitations.find_invited_user(self.connection, code)

    def accept_invitation(self, code: str, password: str) -> str:
        """Set the password of an invited user, end the invitation, and return the user's name.

        Args:
            code: The invitation's `code`.
            password: At least 12 characters.
        """
        return invitations.accept_invitation(self.connection, code, password)

    def needs_first_admin(self) -> bool:
        """Return whether this is the owner's connection, and no administrator can sign in."""
        return invitations.needs_first_admin(self.connection)

    def add_first_admin(self, name: str, password: str) -> None:
        """Add an administrator, unless there is one who can sign in.

        Args:
            name: The login name. It can be that of an administrator without a password.
            password: At least 12 characters.
        """
        invitations.create_first_admin(self.connection, name, password)

    def remove_user(self, name: str) -> None:
        """Remove a user and terminate their connections. The data that they loaded remains.

        Args:
            name: The login name.
        """
        users.remove(self.connection, name)
