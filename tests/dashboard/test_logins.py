"""Every role against every page that the application has."""

import importlib
import pkgutil
import re
from datetime import UTC, datetime
from itertools import product
from uuid import UUID

import httpx
import pytest
from playwright.sync_api import expect

from psr.analyses.registry import get_form_specs
from psr.dashboard import routers
from psr.jobs import users
from psr.store.queries import relations, saved_analyses
from tests.support.dashboard import open_signed_in_client
from tests.support.device_files import OSLO, encode_fit, simulate_track
from tests.support.rows import add_result, add_session, insert_row
from tests.support.users import add_user

HIDDEN, COMMENT, KEY = "concealed", "private words", UUID(int=7)
PUBLIC_ROUTERS = ("calendar_feed", "static_files", "auth", "onboarding")


@pytest.fixture
def team(repository, tmp_path):
    """Athlete 1 is anna, with rows numbered 1. Athlete 2 and each of their texts are HIDDEN."""
    repository.sql("INSERT INTO psr.athlete (name) VALUES ('anna'), (%s)", [HIDDEN])
    for index, name in enumerate(["anna", HIDDEN]):
        (tmp_path / f"{name}.fit").write_bytes(
            encode_fit(simulate_track(f"2024-05-0{index + 4} 07:00"))
        )
        repository.load(tmp_path / f"{name}.fit", athlete=name)
        add_result(
            repository, "2024-05-10", athlete=name, event=f"{name} event", venue=f"{name} venue"
        )
        insert_row(repository, "readiness", name, day="2024-05-10", measure=f"{name}_hrv", value=60)
        insert_row(repository, "test_result", name, day="2024-05-10", test=f"{name} test", value=60)
        insert_row(repository, "planned_race", name, day="2024-05-20", name=f"{name} cup")
        insert_row(
            repository, "planned_session", name, day="2024-05-15", duration_min=0, comment=COMMENT
        )
        repository.mark("race", "2024-05-10", athlete=name, reason=COMMENT)
    for name in "anna", HIDDEN:
        add_session(repository, "2024-05-08", athlete=name, type=f"{name} type")
    repository.sql("UPDATE psr.exercise SET comment = %s", [COMMENT])
    row = saved_analyses.SavedAnalysis(
        KEY, None, "analyse", {}, {}, HIDDEN, HIDDEN, datetime.now(UTC)
    )
    saved_analyses.save_analysis(
        repository.connection, row, f"<main>{HIDDEN}</main>", {"athlete": HIDDEN}
    )


def list_route_paths(repository, method):
    """Each route, with each parameter set to the visitor's own, and to the hidden athlete's."""
    tables = [
        f"{relation.schema}.{relation.name}"
        for relation in relations.list_readable_relations(repository.connection)
    ]
    values = {
        "key": [KEY],
        "user_name": list(repository.users()["user"]) or ["nobody"],
        "name": list(get_form_specs()),
        "suffix": ["html", "json"],
        "kind": ["session", "result", "test", "reading"],
        "table": [table for table in tables if table not in ("features.long", "psr.calendar")],
    }
    for module in pkgutil.iter_modules(routers.__path__):
        for route in importlib.import_module(f"{routers.__name__}.{module.name}").router.routes:
            names = re.findall(r"\{(\w+)\}", route.path)
            if method in route.methods and module.name not in PUBLIC_ROUTERS:
                for arguments in product(*(values.get(name, [1, 2]) for name in names)):
                    yield route.path.format(**dict(zip(names, arguments, strict=True)))


@pytest.mark.slow
@pytest.mark.parametrize("role", ["coach", "analyst", "athlete"])
def test_no_page_shows_another_athlete_a_comment_or_a_position(
    repository, database_url, team, start_dashboard, role
):
    all_text = ""
    # Athletes see their own comments and positions.
    secrets = [HIDDEN] if role == "athlete" else [HIDDEN, COMMENT, f"{OSLO[0]:.2f}"]
    with open_signed_in_client(
        start_dashboard(database_url, logins=True), add_user(database_url, role, "anna")
    ) as client:
        for path in list_route_paths(repository, "GET"):
            response = client.get(path)
            text = response.text.lower()
            assert response.status_code < 500, path
            assert [s for s in secrets if s in text] == [], path
            all_text += text
    assert "anna venue" in all_text


def test_administrator_with_both_grants_sees_comments_and_positions(
    repository, database_url, team, start_dashboard
):
    login = add_user(database_url, "admin", positions=True, comments=True)
    with open_signed_in_client(start_dashboard(database_url, logins=True), login) as client:
        text = client.get("/athletes/2/sessions/2").text
    for secret in HIDDEN, COMMENT, f"{OSLO[0]:.2f}":
        assert secret in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("role", "athlete_ids"), [("analyst", [1, 2]), ("coach", [2]), ("athlete", [2])]
)
def test_no_form_writes_without_permission(
    repository, database_url, team, start_dashboard, role, athlete_ids
):
    def dump_rows():
        tables = [
            r
            for r in relations.list_readable_relations(repository.connection)
            if "athlete_id" in r.columns
        ]
        query = "SELECT t::text FROM psr.{} t WHERE athlete_id = ANY(%s) ORDER BY 1"
        table_names = (
            table.name for table in tables if table.schema == "psr" and table.name != "squad"
        )
        return [
            repository.connection.execute(query.format(name), [athlete_ids]).fetchall()
            for name in table_names
        ] + [
            repository.connection.execute(f"{statement} ORDER BY 1, 2").fetchall()
            for statement in (
                "SELECT * FROM psr.athlete WHERE id = 2",
                *(
                    f"TABLE psr.{name}"
                    for name in ("member", "invitation", "zone", "backup_schedule")
                ),
            )
        ]

    form = {"day": "2024-05-21", "first_day": "2024-05-21", "kind": "illness", "name": "cup"}
    form |= {"athlete_id": 2, "duration_min": 50, "intensity": 3, "measure": "hrv", "value": 1}
    form |= {"role": "admin", "time_zone": "Asia/Tokyo", "into": 1, "confirmation": HIDDEN}
    form |= {"interval_days": 0, "max_count": 1, "percent": [50, 60, 70, 80]}
    with open_signed_in_client(
        start_dashboard(database_url, logins=True), add_user(database_url, role, "anna")
    ) as client:
        before = dump_rows()
        for path in list_route_paths(repository, "POST"):
            if not path.startswith("/analyses/new"):
                assert client.post(path, data=form).status_code < 500, path
    assert dump_rows() == before
    assert saved_analyses.find_analysis(repository.connection, KEY)


def test_every_route_requires_a_session(repository, database_url, team, start_dashboard):
    with httpx.Client(
        base_url=start_dashboard(database_url, logins=True), trust_env=False
    ) as client:
        for method in "GET", "POST":
            for path in list_route_paths(repository, method):
                assert client.request(method, path).headers["location"].startswith("/login"), path


@pytest.mark.slow
def test_removed_user_loses_login_session(
    repository, database_url, team, start_dashboard, open_browser_page
):
    login = add_user(database_url, "coach", "anna")
    page = open_browser_page(start_dashboard(database_url, logins=True) + "athletes/1/results", 390)
    page.expected_statuses.add(401)

    def sign_in(password):
        page.get_by_label("Name").fill(login.name)
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")

    sign_in("a wrong password")
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    page.assert_accessible()
    sign_in(login.password)
    expect(page.get_by_role("cell", name="anna venue")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    page.goto("/squad")
    sign_in(login.password)
    expect(page.get_by_role("heading", name="Squad")).to_be_visible()

    users.remove(repository.connection, login.name)
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_login_is_rate_limited_after_five_failures(database_url, start_dashboard):
    login, other = add_user(database_url, "admin"), add_user(database_url, "admin")
    with httpx.Client(
        base_url=start_dashboard(database_url, logins=True), trust_env=False, timeout=60
    ) as client:

        def post_login(user, password):
            return client.post("/login", data={"name": user.name, "password": password}).status_code

        assert [post_login(login, "wrong") for _ in range(6)] == [401] * 5 + [429]
        assert post_login(login, login.password) == 429
        assert post_login(other, other.password) == 303
