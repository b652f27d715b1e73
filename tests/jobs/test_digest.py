"""The digest, sent through Apprise to a real SMTP server on the loopback interface."""

import email
import email.policy
import logging
from datetime import date, datetime, timedelta

import pytest
from aiosmtpd.controller import Controller

from psr.errors import InvalidParameterError, PermissionDeniedError
from psr.jobs.digest import is_digest_pending
from psr.repository.periodic_tasks import PERIODIC_TASKS, run_if_due
from tests.support.rows import insert_row
from tests.support.users import add_user, find_free_port

pytestmark = pytest.mark.slow


class Mailbox:
    def __init__(self):
        self.messages, self.rejected_addresses = [], set()

    async def handle_DATA(self, server, session, envelope):
        if self.rejected_addresses.intersection(envelope.rcpt_tos):
            return "451 Try again later"
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"


@pytest.fixture
def mailbox():
    controller = Controller(handler := Mailbox(), "127.0.0.1", find_free_port())
    handler.build_url = lambda name: (
        f"mailto://127.0.0.1:{controller.port}?from=psr@example.org&to={name}@example.org"
    )
    controller.start()
    yield handler
    controller.stop()


def test_each_coach_gets_their_own_flags_once(
    repository, database_url, mailbox, run_cli, monkeypatch, caplog
):
    logging.getLogger("apprise").disabled = False  # As the server's logging configuration does.
    caplog.set_level(logging.ERROR, "mail.log")  # The test's own SMTP server.
    caplog.set_level(logging.DEBUG, "apprise")
    for name, last_value in ("Anna", 20), ("Bert", 25), ("Cleo", 60):
        for days_ago in range(30):
            day, value = date.today() - timedelta(days_ago), 59 + days_ago % 3
            value = value if days_ago else last_value
            insert_row(repository, "readiness", name, day=day, measure="hrv", value=value)
        coach = add_user(database_url, "coach", name)
        repository.add_digest_recipient(mailbox.build_url(name.lower()), coach.name)

    def send_digest():
        return [delivery.status for delivery in repository.digest().deliveries]

    mailbox.rejected_addresses.add("anna@example.org")
    assert send_digest() == ["failed", "sent", "no_flags"]
    output = run_cli("digest", fails=True).stdout + run_cli("digest", "list").stdout + caplog.text
    assert "refused" in output and "example.org" not in output

    mailbox.rejected_addresses.clear()
    monkeypatch.setenv("PSR_DIGEST_TIME", "00:00")
    assert run_if_due(repository, next(task for task in PERIODIC_TASKS if task.name == "digest"))
    assert send_digest() == ["already_sent", "already_sent", "no_flags"]
    for message, name in zip(mailbox.messages, ["Bert", "Anna"], strict=True):
        body = message.get_body(["plain"]).get_content()
        assert f"{name.lower()}@" in message["To"] and "HRV" in body
        assert [other for other in ("Anna", "Bert", "Cleo") if other in body] == [name]
        assert name not in message["Subject"] and "HRV" not in message["Subject"]


def test_only_the_operator_sets_an_endpoint(repository, database_url, mailbox):
    url, analyst = mailbox.build_url("anna"), add_user(database_url, "analyst")
    with add_user(database_url, "admin").connect() as admin, pytest.raises(PermissionDeniedError):
        admin.add_digest_recipient(url)
    with pytest.raises(PermissionDeniedError):
        repository.add_digest_recipient(url, analyst.name)
    with pytest.raises(InvalidParameterError) as raised:
        repository.add_digest_recipient("no-url-but-a-password")
    assert "a-password" not in repr(vars(raised.value))

    recipient_id = repository.add_digest_recipient(url)
    times = (datetime(2026, 5, 1, hour) for hour in (8, 9))
    assert [is_digest_pending(repository.connection, now) for now in times] == [False, True]
    repository.remove_digest_recipient(recipient_id)
    assert repository.sql("TABLE psr.secret").empty
