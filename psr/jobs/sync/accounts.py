"""Assign the accounts of a source to athletes, within the rights of the user who added it."""

from collections import Counter
from dataclasses import dataclass

from psr.jobs.athletes import add_athletes
from psr.loaders.connectors.interface import Account
from psr.store.connection import Connection
from psr.store.impersonation import impersonate_user
from psr.store.queries.name_lookup import find_athlete, list_athletes, normalize_name
from psr.store.writes import sync_sources
from psr.store.writes.canonical_names import read_athlete_ids_by_name
from psr.store.writes.erased_names import find_erased_names
from psr.store.writes.sync_sources import SyncSource


@dataclass
class AccountLink:
    """An account, and the athlete whose data it has.

    `account_id` is None until `store_link` is called, and so is `athlete_id` for a new athlete.
    `athlete` is None for a directory whose files name their athletes.
    """

    account: Account
    account_id: int | None
    athlete_id: int | None
    athlete: str | None


def link_accounts(
    connection: Connection, source: SyncSource, accounts: list[Account]
) -> tuple[list[AccountLink], list[str]]:
    """Return the `accounts` to fetch, and notes on the others. An erased athlete has no note.

    An account is matched by name once. It then follows its athlete through renames and merges.
    """
    stored = sync_sources.read_accounts(connection, source.id)
    with impersonate_user(connection, source.added_by):
        names = {athlete.id: athlete.name for athlete in list_athletes(connection)}
        ids_by_key = {normalize_name(n): i for n, i in read_athlete_ids_by_name(connection).items()}
    linked_ids = {athlete_id for _, athlete_id in stored.values() if athlete_id}
    name_counts = Counter(normalize_name(account.name or "") for account in accounts)
    links, notes = [], []
    for account in accounts:
        account_id, athlete_id = stored.get(account.remote_id, (None, source.athlete_id))
        if account_id is None and account.name:
            key = normalize_name(account.name)
            athlete_id = ids_by_key.get(key)
            if athlete_id is None and (_is_erased(connection, account) or not account.can_join):
                continue
            if name_counts[key] > 1 or athlete_id in linked_ids:
                notes.append(
                    f'Left out "{account.name}" ({account.remote_id}), since another account has '
                    "that name. Change one of the names at the service."
                )
                continue
        if athlete_id is not None and athlete_id not in names:
            notes.append(f"Left out {account.name or 'an athlete'}, who is not in your squad.")
            continue
        name = account.name if athlete_id is None else names[athlete_id]
        links.append(AccountLink(account, account_id, athlete_id, name))
    return links, notes


def store_link(connection: Connection, source: SyncSource, link: AccountLink) -> None:
    """Insert `link`, and add its athlete if that is new."""
    if link.athlete and link.athlete_id is None:
        with impersonate_user(connection, source.added_by):
            added_names = add_athletes(connection, [link.athlete])
            athlete = find_athlete(connection, next(iter(added_names), link.athlete))
        link.athlete_id, link.athlete = athlete.id, athlete.name
    link.account_id = sync_sources.insert_account(
        connection, source.id, link.account.remote_id, link.athlete_id
    )


def _is_erased(connection: Connection, account: Account) -> bool:
    names = [account.name or "", sync_sources.format_erased_account(account.remote_id)]
    return bool(find_erased_names(connection, names))
