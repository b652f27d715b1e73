"""The tabs of the settings pages. Their templates extend settings.html."""

from dataclasses import dataclass

ADMIN_ROLES = ("owner", "admin")
COACH_ROLES = (*ADMIN_ROLES, "coach")
WRITER_ROLES = (*COACH_ROLES, "athlete")
ALL_ROLES = (*WRITER_ROLES, "analyst")


@dataclass(frozen=True)
class SettingsPage:
    """`roles` see the tab. The page's handlers check the rights themselves."""

    url: str
    label: str
    roles: tuple[str, ...]


SETTINGS_PAGES = [
    SettingsPage("/settings/account", "Account", ALL_ROLES),
    SettingsPage("/settings/flags", "Flags", COACH_ROLES),
    SettingsPage("/settings/questions", "Questions", COACH_ROLES),
    SettingsPage("/settings/athletes", "Athletes", WRITER_ROLES),
    SettingsPage("/settings/zones", "Zones", ALL_ROLES),
    SettingsPage("/settings/users", "Users", ADMIN_ROLES),
    SettingsPage("/settings/backups", "Backups", ADMIN_ROLES),
    SettingsPage("/settings/sync", "Sync", WRITER_ROLES),
]


def list_settings_pages(role: str) -> list[SettingsPage]:
    """Return the pages whose tab a user with `role` sees."""
    return [page for page in SETTINGS_PAGES if role in page.roles]
