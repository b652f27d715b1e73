import pytest


@pytest.mark.parametrize(
    ("name", "header", "expected"),
    [
        (
            "wellness",
            "hrv,ctl,post-match fatigue,match rating,sleep after travel",
            "hrv sleep_after_travel",
        ),
        ("game-performance", "rating,feeling,fatigue", ""),
        ("post training", "mood,soreness", ""),
        ("pre-match ratings", "mood,soreness", "mood soreness"),
        ("daily", "strain,max heart rate,kilojoule,avg resting hr,mood", "avg_resting_hr mood"),
        ("morning", "avg hr,mood", "avg_hr mood"),
    ],
)
def test_only_morning_values_precede_a_race(repository, tmp_path, name, header, expected):
    path = tmp_path / f"{name}.csv"
    values = ",".join("50" if "h" in column else "5" for column in header.split(","))
    path.write_text(f"date,{header}\n2024-05-04,{values}\n")
    repository.load(path, athlete="anna", confirm=True)

    query = """SELECT measure FROM psr.athlete, features.readings_before(id, '2024-05-04', '15:00')
               ORDER BY measure"""
    assert [row[0] for row in repository.connection.execute(query)] == expected.split()
    stored_count = repository.connection.execute("SELECT FROM psr.readiness").rowcount
    assert stored_count == len(header.split(","))
