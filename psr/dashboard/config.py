"""The dashboard's listening address and authentication mode."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address

from psr.errors import InvalidParameterError
from psr.messages import Command, Parameter


@dataclass(frozen=True)
class DashboardConfig:
    """With `logins`, each user connects with their own role. Otherwise `token` grants access.

    `setup_code` lets a visitor create the first administrator. If it is empty, nobody can.
    """

    db: str = field(repr=False)
    host: str = "127.0.0.1"
    logins: bool = False
    host_names: Sequence[str] = ()
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    setup_code: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not self.logins and (self.host_names or not is_loopback(self.host)):
            raise InvalidParameterError(
                "Other machines can use the dashboard only with logins.",
                parameter="host",
                value=self.host,
                hint=t"Add users with {Command('user add')}, "
                t"then serve with {Parameter('logins')}.",
            )

    def is_allowed_host(self, name: str) -> bool:
        """Return whether `name` is a valid Host. DNS rebinding cannot use an IP address."""
        allowed_names = {host.lower() for host in (self.host, *self.host_names)}
        return (
            is_loopback(name)
            or name in allowed_names
            or (self.logins and bool(_parse_ip_address(name)))
        )

    def is_valid_token(self, text: str) -> bool:
        """Return whether `text` is the access token, in constant time."""
        return not self.logins and secrets.compare_digest(text.encode(), self.token.encode())

    def is_valid_setup_code(self, text: str) -> bool:
        """Return whether `text` is the setup code, in constant time."""
        return bool(text) and secrets.compare_digest(text.encode(), self.setup_code.encode())


def is_loopback(host: str) -> bool:
    """Return whether `host` is localhost or a loopback address."""
    return host == "localhost" or bool((address := _parse_ip_address(host)) and address.is_loopback)


def _parse_ip_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
