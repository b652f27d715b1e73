import json
from datetime import date, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psr.errors import InvalidDataError, InvalidParameterError
from psr.loaders.batch import UnrecognisedFormatError
from psr.loaders.similar_names import find_similar_names
from tests.loaders.test_tables import build_workbook, get_rows, read_file


def build_csv(header, *rows):
    """Return `rows` under `header`, each prefixed with a date of its own."""
    return f"{header}\n" + "".join(f"2024-03-{n:02},{row}\n" for n, row in enumerate(rows, 1))


def read_rows(header, *rows, name="file.csv", **options):
    return read_file(build_csv(header, *rows), name, athlete="anna", **options)


def test_duration_unit_hint_does_not_store_intensity_factor_as_rpe():
    rows = ("Date,Duration,Intensity", "1.31,0.58", "2.5,0.7")
    with pytest.raises(InvalidDataError) as error:
        read_rows(*rows)

    batch = read_rows(*rows, duration_unit="h")

    assert error.value.parameter == "duration_unit"
    assert get_rows(batch, "exercise", "duration_min", "intensity") == [[78.6, None], [150, None]]


def test_srpe_from_0_to_10_is_an_intensity():
    rating, load = (read_rows("date,minutes,sRPE", f"60,{value}") for value in (6, 360))

    assert get_rows(rating, "exercise", "intensity", "given_load") == [[6, None]]
    assert get_rows(load, "exercise", "intensity", "given_load") == [[None, 360]]


def test_kind_option_does_not_turn_distances_into_minutes():
    with pytest.raises(InvalidDataError) as error:
        read_rows("Date,Swim,Bike,Run", "1.5,40,", ",,8", "2,,10", kind="log")

    assert error.value.parameter == "duration_unit"


@pytest.mark.parametrize(
    "content",
    [
        "Number,Name,Duration,TSS,Swim,Bike,Run\n1,Jog,0.5,25,,,30\n2,Brick,2,110,,90,30\n",
        "2024-03-01,am,70.5\n2024-03-02,am,70.1\n",
        "time,lat,long\n" + "".join(f"2024-03-01 08:00:{n:02},52.{n},4.{n}\n" for n in range(30)),
        "date,lap,duration\n2024-03-01,1,12\n2024-03-01,2,14\n",
    ],
    ids=["workout list", "no header", "GPS points", "laps"],
)
def test_table_without_sessions_or_readings_is_rejected(content):
    with pytest.raises(UnrecognisedFormatError):
        read_file(content, athlete="anna")


@pytest.mark.parametrize("options", [{}, {"kind": "readiness"}])
def test_identifiers_and_coordinates_are_never_readings(options):
    batch = read_rows(
        "date,hrv,sleep_id,lat,Longitude,HR zone,DayOfYear", "60,7,52,4,2,61", **options
    )

    assert get_rows(batch, "readiness", "measure") == ["hrv"]


def test_session_quantities_in_a_log_are_not_readings_or_tests():
    batch = read_rows("date,duration,sleep,Training Stress,jump_count", "60,7.5,80,40")

    assert get_rows(batch, "readiness", "measure") == ["sleep"]
    assert "test_result" not in batch.frames


@pytest.mark.parametrize(
    ("header", "row", "is_doubtful"),
    [
        ("athlete,date,foo,bar", "anna,1,2", False),
        ("date,hrv,caffeine", "60,2", False),
        ("date,duration", "60", False),
        ("date,rainfall,wind chill", "1,2", True),
        ("date,hrv,soreness,reps", "60,2,12", True),
        ("date,bedtime,duration", "22:30,7:30:00", True),
        ("date,distance,time", "5000,0:20:00", True),
        ("date,event,duration", "Dentist,30", True),
        ("date,distance (km),duration", "1,300", True),
    ],
)
def test_only_weak_evidence_raises_a_doubt(header, row, is_doubtful):
    content = build_csv(header, row).replace("athlete,date", "date,athlete")

    assert bool(read_file(content, athlete="anna").doubts) == is_doubtful


def test_file_named_as_a_plan_raises_a_doubt():
    batch = read_rows("date,duration", "60", name="training_plan.csv")

    assert batch.doubts
    assert list(batch.frames) == ["planned_session"]
    assert "exercise" in read_rows("date,duration", "60", name="plan.csv", kind="log").frames
    assert not read_rows("date,duration", "60", name="training_plan.csv", kind="plan").doubts


@pytest.mark.parametrize(("step_days", "is_doubtful"), [(1, True), (2, False)])
def test_distance_on_every_day_could_be_a_daily_total(step_days, is_doubtful):
    days = (date(2024, 1, 1) + timedelta(n * step_days) for n in range(70))

    batch = read_file("date,km\n" + "".join(f"{day},8\n" for day in days), athlete="anna")

    assert bool(batch.doubts) == is_doubtful


@pytest.mark.parametrize("header", ["SleepHours", "SLEEPHOURS", "sleephours"])
def test_reading_in_a_log_is_recognised_in_any_letter_case(header):
    batch = read_rows(f"date,duration,{header}", "60,7.5")

    assert get_rows(batch, "readiness", "measure", "value") == [["sleep_hours", 7.5]]


@pytest.mark.parametrize("options", [{}, {"kind": "readiness"}])
def test_daily_totals_are_readings_of_the_whole_day(options):
    batch = read_rows("date,distance (km),steps", "6.5,9000", **options)

    assert list(batch.frames) == ["readiness"]
    assert get_rows(batch, "readiness", "value", "time") == [[6.5, "23:59:59"], [9000, "23:59:59"]]


def test_sleep_cycles_are_not_cycling_sessions():
    header = "date,sleep_hours,deep_cycle_minutes,light_cycle_minutes,rem_cycle_minutes"

    assert list(read_rows(header, "7,90,240,80").frames) == ["readiness"]


def test_list_of_other_entities_is_not_proposed_as_readings():
    with pytest.raises(UnrecognisedFormatError):
        read_rows("date,opponent,points", "Rovers,19", "United,31")


def test_chronology_determines_year_first_dates():
    dates = ["22-05-24", "29-05-24", "04-06-24", "26-06-24", "10-07-24"]

    batch = read_file("date,duration\n" + "".join(f"{d},30\n" for d in dates), athlete="anna")

    assert set(batch.frames["exercise"]["day"].dt.year) == {2024}


@pytest.mark.parametrize(
    ("header", "rows", "expected_minutes"),
    [
        ("date,duration,durationUnit", ["120,sec", "300,sec"], [2, 5]),
        ("date,distance,duration", ["5000,1500", "10000,3000"], [25, 50]),
        ("date,km,time_mmss", ["1,4:30", "8,45:00"], [4.5, 45]),
    ],
)
def test_duration_unit_is_taken_from_the_table(header, rows, expected_minutes):
    assert get_rows(read_rows(header, *rows), "exercise", "duration_min") == expected_minutes


def test_unit_column_with_several_units_is_rejected():
    with pytest.raises(InvalidDataError, match="several units"):
        read_rows("date,duration,duration unit", "45,min", "2,h")


def test_intensity_labels_and_burned_energy_are_no_ratings_or_readings():
    batch = read_rows("date,duration,intensity,energy burned", *["60,easy,500"] * 10)

    assert get_rows(batch, "exercise", "duration_min", "intensity") == [[60, None]] * 10
    assert "readiness" not in batch.frames


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("date,duration,station,name,tmax,tmin", "30,X1,Hilltop,20,10"),
        ("start_date_local,moving_time,athlete,name", "30,{id},Lake loop"),
    ],
)
def test_names_of_stations_and_activities_are_not_athletes(header, row):
    assert get_rows(read_rows(header, row), "exercise", "athlete") == ["anna"]


def test_carried_weight_is_no_body_weight():
    assert "readiness" not in read_rows("date,duration,weight", "60,10", "60,20").frames


def test_metres_prove_seconds():
    batch = read_rows("date,distance (m),duration", "5000,1500", "10000,3000")

    assert get_rows(batch, "exercise", "duration_min") == [25, 50]


def test_titles_are_not_athletes():
    content = build_csv("date,name,duration", "Morning Run,30", "Club ride,90")
    with pytest.raises(InvalidDataError) as error:
        read_file(content)

    assert error.value.parameter == "athlete"
    assert get_rows(read_file(content, athlete="anna"), "exercise", "athlete") == ["anna"] * 2


def test_sets_are_one_session_and_no_body_weight():
    rows = "2024-03-01,squat,5,100,50\n2024-03-01,bench,5,60,50\n"

    batch = read_file("date,exercise,reps,weight,duration\n" + rows, athlete="anna")

    assert get_rows(batch, "exercise", "type", "duration_min") == [["strength", 50]]
    assert list(batch.frames) == ["exercise"]
    assert batch.doubts


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(3, 20), st.integers(4, 6)), min_size=1, max_size=6),
    st.sampled_from([1 / 60, 1, 60]),
)
def test_distance_and_pace_determine_the_duration_unit(runs, units_per_minute):
    rows = [f"{km},{pace}:00,{km * pace * units_per_minute:.4f}" for km, pace in runs]

    batch = read_rows("date,distance,pace,duration", *rows)

    expected = [km * pace for km, pace in runs]
    assert get_rows(batch, "exercise", "duration_min") == pytest.approx(expected, abs=0.01)


def test_contradicting_rows_are_named():
    paced = read_rows("date,distance,pace,duration", *["10,5:00,50"] * 4, "10,5:00,500")
    timed = read_rows("date,moving time,elapsed time", "50,55", "60,40", "30,200")

    assert any("contradicts" in note and "row 6" in note for note in paced.notes)
    assert any("exceeds" in note and "in row 3." in note for note in timed.notes)


def test_header_unit_that_other_columns_contradict_raises_a_doubt():
    assert read_rows("date,distance,pace,duration (min)", "3,5:00,900").doubts


@pytest.mark.parametrize("text", ["warm-up; 5x400; cool-down", "Run | Easy"])
def test_separator_in_every_comment_is_text(text):
    batch = read_rows("date,duration,comment", *[f"60,{text}"] * 6)

    assert get_rows(batch, "exercise", "duration_min", "comment") == [[60, text]] * 6


def test_side_sheets_are_named_and_can_be_selected():
    log = [["Date", "Moving Time", "RPE"], *([date(2025, 3, n), time(0, 30), 4] for n in (3, 5))]
    notes = [["Milestone", "Date", "Result"], ["First run", date(2025, 3, 3), "5 km"]]
    plan = [["Date", "Duration"], [date(2025, 3, 4), 45]]
    workbook = build_workbook(Log=log, Notes=notes, Plan=plan)

    batch = read_file(workbook, athlete="anna")

    assert get_rows(batch, "exercise", "duration_min") == [30, 30]
    assert [note.split('"')[1] for note in batch.notes if "Skipped" in note] == ["Notes", "Plan"]
    selected = read_file(workbook, athlete="anna", sheet="plan")
    assert get_rows(selected, "exercise", "duration_min") == [45]
    with pytest.raises(InvalidParameterError):
        read_file(workbook, athlete="anna", sheet="Races")


@pytest.mark.parametrize(
    ("name", "known_name", "is_similar"),
    [
        ("Anna.", "Anna", True),
        ("Zoe", "Zoë", True),
        ("Berg, Anna", "Anna Berg", True),
        ("Ana Berg", "Anna Berg", True),
        ("Anna", "Anna Berg", True),
        ("Player 2", "Player 1", False),
        ("Athlete B", "Athlete A", False),
        ("Bea", "Ben", False),
    ],
)
def test_similar_names(name, known_name, is_similar):
    assert bool(list(find_similar_names([name], [known_name]))) == is_similar


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("date,Exercise Time (min),Rest Heart Rate,Step Count,Distance (mi)", "58,60,9000,4.2"),
        ("date,totalSteps,totalDistanceMeters,restingHeartRate,tss", "9000,7000,50,"),
    ],
)
def test_wearable_totals_are_not_sessions(header, row):
    batch = read_rows(header, row, row + "5")

    assert batch.doubts
    assert list(batch.frames) == ["readiness"]


def test_steps_of_each_session_do_not_make_a_log_daily_totals():
    batch = read_rows("date,duration,distance (km),steps", "30,5,5200", "60,10,10400")

    assert get_rows(batch, "exercise", "distance_m") == [5000, 10000]
    assert not batch.doubts


def test_type_column_names_the_measures():
    rows = ("170,HKQuantityTypeIdentifierBodyMass,lb", "48,Resting heart rate,count/min")

    batch = read_rows("date,value,type,unit", *rows, "171,BODYMASS.,lb")

    assert get_rows(batch, "readiness", "measure", "value") == [
        ["body_mass_lb", 170],
        ["resting_heart_rate", 48],
        ["body_mass_lb", 171],
    ]


def test_type_column_of_sports_names_no_measures():
    with pytest.raises(UnrecognisedFormatError):
        read_rows("date,type,value", "Run,45", "Bike,90")


def test_session_statistics_and_carried_weight_are_not_readings():
    batch = read_rows("date,duration,avgStress,beginPackWeight,sleep", "60,30,9000,7")

    assert get_rows(batch, "readiness", "measure") == ["sleep"]


def test_speed_written_as_a_clock_time_is_a_pace():
    batch = read_rows("date,duration,km,Vitesse moy", "45,10,4:30", "46,2,23:00")

    paces = [json.loads(text)["avg_pace"]["value"] for text in batch.frames["exercise"]["metrics"]]
    assert paces == [4.5, 23]


def test_pace_in_seconds_agrees_with_the_duration():
    batch = read_rows("date,duration (min),distance (km),pace (s)", "50,10,300")

    assert not batch.doubts


def test_standardised_score_and_unmeasured_body_fat():
    batch = read_rows("date,readiness_score,body fat", "-1.5,0", "-0.3,18", "0.8,18")

    assert get_rows(batch, "readiness", "value") == [-1.5, -0.3, 0.8, 18, 18]


def test_whoop_journal_is_named():
    header = "Cycle start time,Cycle end time,Cycle timezone,Question text,Answered yes,Notes"

    with pytest.raises(UnrecognisedFormatError, match="Whoop's journal"):
        read_file(f"{header}\n2024-03-01 22:00:00,,UTC+01:00,Any caffeine?,true,\n", athlete="anna")


def test_serial_numbers_under_a_sport_raise_a_doubt():
    rows = (f"{number},0:30" for number in range(33, 40))

    assert read_rows("Date,Swim,Run Duration", *rows).doubts


def test_durations_beside_a_bedtime_are_proposed_as_readings():
    batch = read_rows("date,bedtime,duration", "22:30,7:30:00")

    assert list(batch.frames) == ["readiness"]


def test_garmin_sleep_is_read_without_a_confirmation():
    header = "Date,Score,Resting Heart Rate,Body Battery,Pulse Ox,Quality,Duration,Bedtime"

    batch = read_rows(header, "80,50,0,--,Good,7h 30min,10:30 PM")

    assert get_rows(batch, "readiness", "measure", "value", "time") == [
        ["sleep_secs", 27_000, None],
        ["sleep_score", 80, None],
        ["resting_hr", 50, "23:59:59"],
    ]
    assert not batch.doubts


def test_exercises_of_one_workout_are_not_sessions():
    rows = "".join(f"2024-03-01,{name},3\n" for name in ("jog", "plank", "squat"))

    with pytest.raises(UnrecognisedFormatError):
        read_file(f"date,exercise,duration (min)\n{rows}", athlete="anna")
