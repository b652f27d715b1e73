"""A plan uses no fit where the simulated data cannot identify the model."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CASES_DIRECTORY = Path(__file__).parents[1] / "data" / "cases"


@pytest.mark.parametrize(
    ("pattern", "target", "race_day", "expected_reason"),
    [
        ("clustered-results/Weekend_*", {"event": "1500m"}, "2027-01-27", "at least 7 days"),
        ("clustered-results/cmj_*", {"test": "CMJ"}, "2027-01-27", "at least 7 days"),
        ("constant-training/*", {"event": "100m free"}, "2027-01-31", "training was the same"),
    ],
)
def test_unidentified_model_is_not_used(repository, pattern, target, race_day, expected_reason):
    repository.load(*sorted(CASES_DIRECTORY.glob(pattern)))

    plan = repository.plan(race=race_day, **target)

    assert expected_reason in plan.athlete_model.fitness.no_fit_reason
    assert plan.to_dict()["proposal"]["method"] == "conventional"
    if "event" in target:
        assert plan.expected["expected"].item() == repository.predict(day=race_day, **target).time_s
        assert plan.expected["change"].isna().all()
    else:
        (entry,) = plan.to_dict()["not_estimated"]
        assert entry["date"] == race_day and expected_reason in entry["reason"]
        assert plan.expected.empty and "cannot be estimated" in str(plan)
