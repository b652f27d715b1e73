"""The benchmark rows: each feature, with its request for each interface."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from benchmarks.everything import inputs
from benchmarks.everything.inputs import RACE_DAY, TODAY


@dataclass(frozen=True)
class Row:
    """`dashboard` is a method of interfaces.Dashboard, and its argument.

    A row that `fills` a store gets an emptied one each time, and not its input's.
    """

    name: str
    input: Callable[..., dict[str, object]]
    command: str = ""
    python: str = ""
    sql: str = ""
    dashboard: str = ""
    fills: bool = False


def create_analysis_row(name, input, options="", keywords="", form="", athlete=True):
    method = name.split()[0]
    return Row(
        name,
        input,
        f"{method} {'--athlete {athlete!r}' * athlete} {options}",
        f"str(repo.{method}({'{athlete!r}, ' * athlete}{keywords}))",
        dashboard=f"analyse {method}?{'athlete={athlete}&' * athlete}{form}",
    )


def create_load_row(name, input, path="", athlete=""):
    return Row(
        name,
        input,
        f"load '{{files}}/{path}' {athlete and f'--athlete {athlete}'}",
        f"repo.load('{{files}}/{path}', athlete={athlete or None!r})",
        dashboard="" if path else f"upload {athlete}@{{files}}",
        fills=True,
    )


def create_export_row(suffix):
    return Row(
        f"export, {suffix}",
        inputs.prepare_squad,
        f"export out.{suffix} --overwrite",
        f"repo.export('out.{suffix}', overwrite=True)",
    )


def create_view_row(name, input, where="true"):
    return Row(f"view {name}", input, sql=f"SELECT * FROM features.{name} WHERE {where}")


DAILY = "SELECT * FROM features.daily"
ATHLETE_FILTER = "athlete = {athlete!r}"
ROWS = [
    Row("--help", inputs.prepare_nothing, "--help"),
    Row("demo", inputs.prepare_nothing, "demo --db '{db}'", fills=True),
    Row("serve", inputs.prepare_nothing, dashboard="get /squad"),
    create_load_row("load, tables", inputs.prepare_tables),
    create_load_row("load, watch files", inputs.prepare_watch, athlete="Simulated"),
    create_load_row("load, result list", inputs.prepare_race),
    Row(
        "enter an RPE",
        inputs.prepare_recorder,
        python=f"repo.add('session', {{athlete!r}}, day='{TODAY:%F}', duration=20, intensity=5)",
        dashboard=f"post /athletes/{{id}}/today/session?day={TODAY:%F}&duration=20&intensity=5",
    ),
    Row(
        "features",
        inputs.prepare_career,
        "features --athlete {athlete!r}",
        "repo.features({athlete!r})",
        f"SELECT * FROM features.uniform WHERE {ATHLETE_FILTER} "
        "AND day = ANY (ARRAY(SELECT day FROM psr.result WHERE athlete_id = {id}))",
    ),
    create_analysis_row("analyse", inputs.prepare_career),
    create_analysis_row(
        "analyse --depth 2", inputs.prepare_career, "--depth 2", "depth=2", "depth=2"
    ),
    Row(
        "analyse --report",
        inputs.prepare_career,
        "analyse --athlete {athlete!r} --report out.html",
        "repo.analyse({athlete!r}).save_report('out.html')",
    ),
    create_analysis_row(
        "analyse --squad", inputs.prepare_squad, "--squad", "squad=True", athlete=False
    ),
    Row("analyse --each", inputs.prepare_squad, "analyse --each", "str(repo.each('analyse'))"),
    create_analysis_row("fitness", inputs.prepare_career),
    Row(
        "plan",
        inputs.prepare_career,
        f"plan --athlete {{athlete!r}} --race {RACE_DAY}",
        f"str(repo.plan({{athlete!r}}, '{RACE_DAY}'))",
        dashboard="get /athletes/{id}/plan",
    ),
    create_analysis_row("profile", inputs.prepare_study, athlete=False),
    create_analysis_row("patterns", inputs.prepare_rides),
    create_analysis_row(
        "splits",
        inputs.prepare_race,
        "--race {race} --target 5:20:00",
        "{race!r}, target='5:20:00'",
        "race={race}&target=5:20:00",
        athlete=False,
    ),
    create_analysis_row("forecast", inputs.prepare_mornings),
    replace(
        create_analysis_row("curve", inputs.prepare_runner),
        sql=f"SELECT * FROM features.mean_maximal WHERE {ATHLETE_FILTER}",
        dashboard="get /athletes/{id}/curves",
    ),
    replace(
        create_analysis_row("estimate", inputs.prepare_runner),
        sql=f"SELECT * FROM features.fitness_estimate WHERE {ATHLETE_FILTER}",
    ),
    create_analysis_row("predict", inputs.prepare_runner),
    create_analysis_row("review", inputs.prepare_runner),
    replace(
        create_analysis_row("check", inputs.prepare_runner), dashboard="get /athletes/{id}/check"
    ),
    replace(
        create_analysis_row(
            "analyse --onset",
            inputs.prepare_squad,
            "--squad --onset injury",
            "squad=True, onset='injury'",
            "onset=injury",
            athlete=False,
        ),
        sql="SELECT * FROM features.episode",
    ),
    Row(
        "squad",
        inputs.prepare_squad,
        f"squad --day {TODAY:%F}",
        f"str(repo.squad('{TODAY:%F}'))",
        dashboard=f"get /squad?day={TODAY:%F}",
    ),
    Row("athlete list", inputs.prepare_squad, "athlete list", "repo.athletes()"),
    *map(create_export_row, ("csv", "parquet", "duckdb")),
    create_load_row("load, an export", inputs.prepare_squad, "squad.parquet"),
    Row(
        "db backup",
        inputs.prepare_squad,
        "db backup out.dump --overwrite",
        "repo.backup('out.dump', overwrite=True)",
    ),
    Row(
        "db restore",
        inputs.prepare_squad,
        "db restore '{files}/squad.dump'",
        "repo.restore('{files}/squad.dump')",
        fills=True,
    ),
    Row(
        "sql, view daily",
        inputs.prepare_squad,
        f"sql '{DAILY}'",
        f"repo.sql('{DAILY}')",
        DAILY,
        "get /data/features.daily",
    ),
    *(create_view_row(name, inputs.prepare_squad) for name in ("weekly", "load_ratio", "result")),
    *(create_view_row(name, inputs.prepare_squad) for name in ("reading", "fitness_fatigue")),
    create_view_row("long", inputs.prepare_squad, f"day = '{TODAY:%F}'"),
    create_view_row("by_type", inputs.prepare_squad, f"day = '{TODAY:%F}'"),
    create_view_row("training_stress", inputs.prepare_squad),
    create_view_row("metric_window", inputs.prepare_runner, f"day = '{TODAY:%F}'"),
    create_view_row("best_effort", inputs.prepare_rides, ATHLETE_FILTER),
    create_view_row("training_interval", inputs.prepare_rides, ATHLETE_FILTER),
    create_view_row("period_profile", inputs.prepare_study),
]
