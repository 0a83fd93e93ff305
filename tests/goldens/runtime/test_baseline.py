import pytest

from goldens.runtime.baseline import against, record, recorded
from goldens.runtime.comparisons import chance_of_so_many, quality
from goldens.runtime.power import smallest_drop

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
ALL_PASS = {name: [True] for name in NAMES}
OWN = dict.fromkeys(NAMES, (5, 5))


def test_only_an_application_above_the_goldens_outdoes_them():
    assert chance_of_so_many(PLAN, ALL_PASS) < 1e-6
    assert chance_of_so_many(PLAN, {name: [n % 2] for n, name in enumerate(NAMES)}) > 0.5
    assert chance_of_so_many(PLAN, {}) == 1


def test_a_record_shows_a_drop_that_the_goldens_hide():
    worse = {name: [n % 4 > 0] for n, name in enumerate(NAMES)}
    assert not quality(PLAN, worse).alarm
    assert quality(against(PLAN, OWN, worse), worse).alarm
    assert not quality(against(PLAN, OWN, ALL_PASS), ALL_PASS).alarm
    assert smallest_drop(against(PLAN, OWN, NAMES), NAMES) < smallest_drop(PLAN, NAMES)


def test_a_record_never_blinds_a_subset_that_could_show_a_drop():
    few = PLAN | {"questions": [q | {"passed": 4, "of": 4} for q in PLAN["questions"][:4]]}
    failed = {name: [False] for name in NAMES[:4]}
    assert quality(against(few, dict.fromkeys(NAMES, (0, 5)), failed), failed).alarm


def test_an_earlier_releases_record_is_read_and_a_damaged_one_is_named(tmp_path):
    record(file := tmp_path / "baseline.json", PLAN, {"c1": (1, 1)})
    file.write_text(file.read_text().replace("[1, 1]", "true"))
    assert recorded(file, PLAN) == {"c1": (1, 1)}
    file.write_text(file.read_text().replace("true", "[7, 5]"))
    with pytest.raises(ValueError, match="is damaged"):
        recorded(file, PLAN)


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        ({"threshold": 0.6}, False),
        ({"members": [{"definition": {"steps": ["Skim."]}}]}, False),
        ({"questions": PLAN["questions"][1:]}, True),
        ({"members": [PLAN["members"][0] | {"concurrency": 2}]}, True),
    ],
)
def test_a_record_holds_for_one_judge_and_threshold(tmp_path, capsys, change, holds):
    record(file := tmp_path / "baseline.json", PLAN, OWN)
    assert recorded(file, PLAN | change) == (OWN if holds else {})
    assert ("BASELINE IGNORED" in capsys.readouterr().out) != holds
