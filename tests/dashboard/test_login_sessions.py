"""The lifetime of a dashboard login."""

import base64

import httpx
import pytest
from psycopg import sql

from psr.dashboard import connection_pool
from psr.jobs import users
from tests.support.dashboard import open_signed_in_client, read_rows
from tests.support.users import add_user

NEW_PASSWORD = "another long password"


@pytest.fixture
def login(repository, database_url):
    repository.add_athletes("anna")
    return add_user(database_url, "athlete", "anna")


@pytest.fixture
def signed_in_client(database_url, start_dashboard, login):
    with open_signed_in_client(
        start_dashboard(database_url, logins=True), login
    ) as signed_in_client:
        assert signed_in_client.get("/squad").url.path == "/squad"
        yield signed_in_client


def test_changing_the_own_password_ends_the_login_of_another_browser(
    repository, login, signed_in_client
):
    with login.connect() as user_repository:
        users.set_password(user_repository.connection, login.name, NEW_PASSWORD)
        assert users.whoami(user_repository.connection).name == login.name

    form = {"duration": "60", "intensity": "5"}
    assert (
        signed_in_client.post("/athletes/1/today/session?day=2024-05-01", data=form).status_code
        == 401
    )
    assert read_rows(repository, "id", "exercise") == []
    assert signed_in_client.get("/squad").url.path == "/login"
    signed_in_client.post("/login", data={"name": login.name, "password": NEW_PASSWORD})
    assert signed_in_client.get("/squad").url.path == "/squad"


def test_password_changed_in_sql_ends_the_login_when_its_connection_expires(
    login, signed_in_client, monkeypatch
):
    with login.connect() as user_repository:
        statement = sql.SQL("ALTER ROLE CURRENT_USER PASSWORD {}").format(NEW_PASSWORD)
        user_repository.connection.execute(statement)
    monkeypatch.setattr(connection_pool, "MAX_CONNECTION_AGE_S", 0)

    assert signed_in_client.get("/squad").url.path == "/login"


def test_expired_connection_is_replaced_without_ending_the_login(signed_in_client, monkeypatch):
    monkeypatch.setattr(connection_pool, "MAX_CONNECTION_AGE_S", 0)

    assert signed_in_client.get("/squad").url.path == "/squad"


def test_name_is_case_insensitive(login, signed_in_client):
    signed_in_client.post("/logout")
    signed_in_client.post(
        "/login", data={"name": login.name.capitalize(), "password": login.password}
    )

    assert signed_in_client.get("/squad").url.path == "/squad"


def test_page_renews_the_cookie_for_14_days(signed_in_client):
    (key,) = signed_in_client.cookies.values()

    cookie = signed_in_client.get("/squad").headers["set-cookie"]

    assert key in cookie and f"Max-Age={14 * 24 * 3600}" in cookie and "HttpOnly" in cookie


def test_neither_a_cacheable_file_nor_a_logout_renews_the_cookie(signed_in_client):
    assert "set-cookie" not in signed_in_client.get("/static/app.js").headers
    assert "set-cookie" not in signed_in_client.post("/logout", follow_redirects=False).headers


def request_squad_page(url, cookies):
    """Return the status of /squad at `url` for the session in `cookies`, whatever its port."""
    (key,) = cookies.values()
    headers = {"cookie": f"psr_{httpx.URL(url).port}={key}"}
    return httpx.get(f"{url}squad", headers=headers, trust_env=False, timeout=60).status_code


def test_login_survives_a_restart_without_a_secret_in_the_store(
    repository, database_url, start_dashboard, login, signed_in_client
):
    cookies = dict(signed_in_client.cookies)
    new_server_url = start_dashboard(database_url, logins=True)

    assert request_squad_page(new_server_url, cookies) == 200
    ((digest, credentials),) = repository.sql(
        "SELECT digest, credentials FROM psr.login_session"
    ).values
    stored = digest + credentials + base64.urlsafe_b64decode(credentials)
    for secret in login.password, *cookies.values():
        assert secret.encode() not in stored
    signed_in_client.post("/logout")
    assert request_squad_page(new_server_url, cookies) == 303


@pytest.mark.parametrize("change", ["role", "expiry", "password in SQL"])
def test_ended_login_does_not_resume(
    repository, database_url, start_dashboard, login, signed_in_client, change
):
    cookies = dict(signed_in_client.cookies)
    if change == "role":
        repository.set_user(login.name, role="coach")
    elif change == "expiry":
        repository.sql("UPDATE psr.login_session SET expires_at = now()")
    else:
        repository.sql(f"ALTER ROLE {login.name} PASSWORD '{NEW_PASSWORD}'")

    assert request_squad_page(start_dashboard(database_url, logins=True), cookies) == 303
    assert signed_in_client.get("/squad").url.path == "/login"


def test_use_extends_the_stored_login(repository, signed_in_client):
    repository.sql("UPDATE psr.login_session SET expires_at = now() + interval '1 day'")

    signed_in_client.get("/squad")

    query = "SELECT expires_at > now() + interval '13 days' FROM psr.login_session"
    assert repository.sql(query).values.tolist() == [[True]]
