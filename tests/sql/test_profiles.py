import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.device_files import encode_fit, simulate_track
from tests.support.rows import insert_row

PROFILE = """SELECT level, sum(seconds_above) AS above, sum(seconds_in_band) AS within
             FROM features.session_profile WHERE measure = %s GROUP BY level ORDER BY level"""


@pytest.fixture
def load_recording(repository, tmp_path):
    numbers = itertools.count()

    def load_samples(samples, sport="running"):
        path = tmp_path / f"{next(numbers)}.fit"
        path.write_bytes(encode_fit(samples, sport=sport))
        repository.load(path, athlete="anna")

    return load_samples


def read_seconds_by_band(repository, measure):
    rows = repository.sql(PROFILE, [measure])
    return dict(rows.loc[rows["within"] > 0, ["level", "within"]].values)


def test_time_above_equals_equation_3(repository):
    steps = st.sampled_from([0, 500, 1000, 7000, 30_000, 30_001])
    speeds = st.none() | st.integers(0, 900).map(lambda n: n / 100)

    @given(st.lists(st.tuples(steps, speeds), min_size=1, max_size=30))
    def check_profile(samples):
        times, readings = np.cumsum([s[0] for s in samples]).tolist(), [s[1] for s in samples]
        query = "SELECT seconds_above FROM psr.time_above(%s::int[], %s::real[], 0.05)"
        actual = next(iter(repository.sql(query, [times, readings])["seconds_above"]), [])

        valid_samples = [(t, v) for t, v in zip(times, readings, strict=True) if v is not None]
        durations = [((t - t0) / 1000, v) for (t0, _), (t, v) in itertools.pairwise(valid_samples)]
        expected = [sum(s for s, v in durations if s <= 30 and v > k / 20) for k in range(181)]
        assert actual + [0] * (181 - len(actual)) == pytest.approx(expected)

    check_profile()


def test_real_month_equals_brute_force_and_its_moving_time(repository, public_data_directory):
    repository.load(public_data_directory / "devices" / "runner-june-2013", athlete="anna")
    samples = repository.sql(
        "SELECT exercise_id, elapsed_s, speed_m_s, heart_rate_bpm FROM psr.gps_sample"
    )

    for measure, column in [("speed", "speed_m_s"), ("heart_rate", "heart_rate_bpm")]:
        valid_samples = samples.dropna(subset=column)
        seconds = valid_samples.groupby("exercise_id")["elapsed_s"].diff()
        actual = repository.sql(PROFILE, [measure])
        counted_seconds = seconds.where(seconds <= 30, 0).to_numpy()
        expected = [
            counted_seconds[valid_samples[column].to_numpy() > v + 5e-6].sum()
            for v in actual["level"]
        ]
        assert actual["above"].tolist() == pytest.approx(expected, abs=1e-6)
    moving = repository.sql("""SELECT seconds_above[1]::float8 AS found, duration_min * 60 AS timer
                         FROM features.session_curve JOIN psr.exercise ON id = exercise_id
                         WHERE measure = 'speed'""")
    assert len(moving) == 33
    assert moving["found"].sum() == pytest.approx(moving["timer"].sum(), rel=0.005)
    assert moving["found"].tolist() == pytest.approx(moving["timer"].tolist(), rel=0.02, abs=30)


def test_loaded_profiles_equal_those_of_the_trigger(repository, load_recording):
    rng = np.random.default_rng(0)
    for day, seconds in enumerate([1, 3, 20, 101, 400, 900], start=1):
        size = seconds + 1
        samples = simulate_track(
            f"2024-05-{day:02} 07:00",
            seconds,
            speed=rng.integers(0, 120, size) / 20,
            power=rng.choice([0, 5, 251, np.nan], size) * (day != 3),
            heart_rate=rng.choice([120, 121, 180, np.nan], size),
            altitude=np.where(rng.random(size) < 0.1, np.nan, 100 + rng.normal(size=size).cumsum()),
        )
        samples["time"] += rng.choice(
            [0, 0, day, 29, 30], size, p=[0.4, 0.3, 0.2, 0.05, 0.05]
        ).cumsum()
        load_recording(samples)
    load_recording(simulate_track("2024-05-07 07:00", 20).assign(speed=np.eye(21)[0]))
    query = "SELECT * FROM psr.recording_profile ORDER BY recording_id, measure"
    actual = repository.connection.execute(query).fetchall()

    repository.sql("UPDATE psr.recording_samples SET elapsed_ms = elapsed_ms")

    assert actual == repository.connection.execute(query).fetchall()
    assert {row[1] for row in actual} == {"speed", "flat_speed", "heart_rate", "power"}
    assert [] in [row[3] for row in actual]


def test_each_measure_has_its_profile(repository, load_recording):
    load_recording(
        simulate_track(seconds=600, speed=4.0, power=252, altitude=100 + 0.4 * np.arange(601))
    )
    repository.sql("UPDATE psr.exercise SET threshold_speed_m_s = 5")

    assert read_seconds_by_band(repository, "speed") == {3.95: 600}
    assert read_seconds_by_band(repository, "heart_rate") == {149: 600}
    assert read_seconds_by_band(repository, "power") == {250: 600}
    assert read_seconds_by_band(repository, "relative_speed") == {0.79: pytest.approx(600)}
    # At 10% a metre costs 5.968 J/kg against 3.6 on the flat, so 4 m/s counts as 6.63.
    assert read_seconds_by_band(repository, "flat_speed") == {6.6: 600}


@pytest.mark.parametrize(
    ("sport", "fast_s", "dropped"),
    [("running", 125, False), ("running", 126, True), ("cycling", 600, False)],
)
def test_limit_depends_on_sport(repository, load_recording, sport, fast_s, dropped):
    load_recording(simulate_track(speed=np.where(np.arange(601) <= fast_s, 11, 3)), sport)

    assert set(repository.sql("SELECT dropped FROM features.session_curve")["dropped"]) == {dropped}


def test_period_profile_is_mean_of_sessions_between_test_rounds(repository, load_recording):
    for day in ("2024-05-01", "2024-05-03", "2024-05-20", "2024-05-22"):
        insert_row(
            repository, "test_result", day=day, test="trial", value=5, unit="min", distance_m=1500
        )
    # The run of day 10 is dropped for its 130 s at 11 m/s. A higher mean speed would imply cycling.
    dropped_speed = np.where(np.arange(601) <= 130, 11, 3)
    for day, speed in [(2, 6), (3, 6), (4, 3), (10, dropped_speed), (19, 4), (20, 6)]:
        load_recording(simulate_track(f"2024-05-{day:02} 09:00", speed=speed))

    period = repository.sql(
        "SELECT first_day, last_day, last_test_day FROM features.training_period"
    )
    rows = repository.sql("""SELECT level, sessions, seconds_above, seconds_in_band
                       FROM features.period_profile
                       WHERE measure = 'speed' AND seconds_in_band > 0 ORDER BY level""")

    assert period.iloc[0].tolist() == list(
        pd.to_datetime(["2024-05-04", "2024-05-19", "2024-05-22"])
    )
    assert rows.values.tolist() == [[2.95, 2, 600, 300], [3.95, 2, 300, 300]]
    assert set(repository.sql("SELECT time_s FROM features.field_test")["time_s"]) == {300}


def test_profiles_follow_changed_samples_deleted_sessions_and_undo(repository, load_recording):
    load_recording(simulate_track("2024-05-04 07:00", speed=3.0))
    load_recording(simulate_track("2024-05-05 07:00", speed=4.0))
    repository.undo()
    assert read_seconds_by_band(repository, "speed") == {2.95: 600}

    repository.sql("UPDATE psr.recording_samples SET speed_m_s = array_fill(5, '{601}')")
    assert read_seconds_by_band(repository, "speed") == {4.95: 600}

    repository.sql("DELETE FROM psr.exercise")
    assert read_seconds_by_band(repository, "speed") == {}


@pytest.mark.slow
def test_upgrade_computes_profiles_for_existing_samples(repository, load_recording, database_url):
    load_recording(simulate_track(speed=3.0))
    repository.sql(
        "DELETE FROM psr.recording_profile; UPDATE psr.schema_digest SET digest = 'older'"
    )

    type(repository)(database_url).close()

    assert read_seconds_by_band(repository, "speed") == {2.95: 600}
