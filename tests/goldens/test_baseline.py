import pytest

from goldens.runtime.baseline import record, with_recorded
from goldens.runtime.findings import chance_of_so_many, quality

NAMES = [f"c{n}" for n in range(40)]
PLAN = {
    "threshold": 0.5,
    "calls_each": 1,
    "aggregate": "median",
    "members": [{"definition": {"steps": ["Read."]}, "concurrency": 8}],
    "stated_baseline": None,
    "held_out": {"passed": 10, "of": 20},
    "questions": [
        {"golden": name, "passed": n % 2 * (n < 20), "of": int(n < 20), "held_out": n >= 20}
        for n, name in enumerate(NAMES)
    ],
}
ALL_PASS = dict.fromkeys(NAMES, True)


def test_only_an_application_above_the_goldens_outdoes_them():
    assert chance_of_so_many(PLAN, ALL_PASS) < 1e-6
    assert chance_of_so_many(PLAN, {name: n % 2 for n, name in enumerate(NAMES)}) > 0.5
    assert chance_of_so_many(PLAN, {}) == 1


def test_a_record_shows_a_drop_that_the_goldens_hide(tmp_path):
    record(file := tmp_path / "baseline.json", PLAN, ALL_PASS)
    worse = {name: n % 4 > 0 for n, name in enumerate(NAMES)}
    assert not quality(PLAN, worse).alarm
    assert quality(with_recorded(file, PLAN), worse).alarm
    assert not quality(with_recorded(file, PLAN), ALL_PASS).alarm


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        ({"threshold": 0.6}, False),
        ({"members": [{"definition": {"steps": ["Skim."]}}]}, False),
        ({"questions": PLAN["questions"][1:]}, False),
        ({"members": [PLAN["members"][0] | {"concurrency": 2}]}, True),
    ],
)
def test_a_record_holds_for_one_judge_threshold_and_set_of_inputs(tmp_path, change, holds):
    record(file := tmp_path / "baseline.json", PLAN, ALL_PASS)
    assert bool(with_recorded(file, PLAN | change)) == holds
