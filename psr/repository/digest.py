"""The digest of flags, and its recipients. Only the store's owner can call these methods."""

from datetime import date
from typing import Any

from psr.repository.base import RepositoryBase
lazy from psr.jobs import digest as job
lazy from psr.jobs.date_arguments import parse_date_argument
lazy from psr.jobs.digest import DigestResult
lazy from psr.reporting.digest import format_digest, serialize_recipient


class DigestMethods(RepositoryBase):
    def digest(self, day: date | str | None = None) -> DigestResult:
        """Send each recipient their squad's flags, unless they already have that day's digest.

        Args:
            day: Default: today.
        """
        parsed_day = parse_date_argument(day, "day") if day else None
        return job.send_digests(self.connection, parsed_day, format_digest)

    def digest_recipients(self) -> list[dict[str, Any]]:
        """List the recipients of the digest, without their endpoints."""
        return [serialize_recipient(row) for row in job.list_recipients(self.connection)]

    def add_digest_recipient(self, url: str, user: str | None = None) -> int:
        """Add an endpoint, and return the recipient's id. Only the store's owner can call this.

        Args:
            url: An Apprise URL.
            user: The coach or administrator whose squad it gets. Default: all athletes.
        """
        return job.add_recipient(self.connection, url, user)

    def remove_digest_recipient(self, recipient: int) -> None:
        """Remove a recipient and its endpoint.

        Args:
            recipient: The id of the recipient.
        """
        job.remove_recipient(self.connection, recipient)
