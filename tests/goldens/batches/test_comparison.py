import pytest

from benchmarks.watch_alarms import covered
from goldens.batches.comparison import _direction
from labeling.models.labels import Exposure
from metrics.stats.figures import Figure
from tests.commands import attempt, run
from tests.goldens.batches.batches import add_batch, label_rounds

BOTH = ("compare", "support", "--judge", "recorded", "--batch", "a", "--batch", "b")


def test_the_raw_difference_is_paired_and_lists_what_changed(team):
    add_batch(team, "a", ["Faulty"] * 30 + ["Sound"] * 70)
    add_batch(team, "b", ["Faulty"] * 20 + ["Sound"] * 79 + ["Faulty"])
    found = run(*BOTH)
    raw = found["raw_difference"]
    # Unpaired, this interval would reach below 0.
    assert (raw["value"], raw["low"] > 0) == (pytest.approx(0.09), True)
    assert "In the judge's opinion" in found["finding"]
    assert (found["corrected_difference"]["value"], found["got_better"]) == (None, 10)
    assert [(row["a"]["case"], row["b"]["case"]) for row in found["worse"]] == [("a/99", "b/99")]
    pages = team.pages(team.lead)
    assert "+9.0 points" in pages.get("/p/support/batches/compare/").text
    assert not Exposure.objects.exists()
    assert "Faulty reply of b" in pages.get("/p/support/batches/compare/?cases=1").text
    assert Exposure.objects.count() == 22


@pytest.mark.slow
def test_one_mixed_round_corrects_a_judge_that_favours_b(team):
    add_batch(team, "a", ["Sound"] * 30 + ["Faulty"] * 10)
    add_batch(team, "b", ["Slick"] * 60)
    assert run(*BOTH)["raw_difference"]["low"] > 0
    assert run(*BOTH, "--sample", 15)["round"] == 1
    slots = team.project.rounds.get().slots.order_by("position")
    order = "".join(slots.values_list("case__batch__name", flat=True))
    assert (order.count("a"), order.count("b"), "ab" in order, "ba" in order) == (30, 30, 1, 1)
    shown = team.api(team.first).post("/api/v1/projects/support/next/").json()
    assert set(shown["case"]) == {"input", "actual_output"}
    label_rounds(team)
    found = team.api(team.lead).get("/api/v1/projects/support/metrics/recorded/compare/?a=a&b=b")
    assert found.json()["corrected_difference"]["high"] < 0
    assert found.json()["finding"].startswith("By people's verdicts, B is worse than A")


def test_while_its_round_is_open_it_waits_and_opens_no_other(team):
    add_batch(team, "a", ["Sound"] * 6 + ["Faulty"] * 6)
    add_batch(team, "b", ["Sound"] * 12)
    found = run(*BOTH, "--sample", 5)
    assert (found["waits_for_rounds"], found["shared_inputs"], found["better"]) == ([1], 12, [])
    assert found["raw_difference"]["value"] is found["a"]["raw"]["value"] is None
    assert found["finding"].startswith("The comparison waits for round 1")
    page = team.pages(team.lead).get("/p/support/batches/compare/").text
    assert 'href="/p/support/rounds/1/"' in page
    assert "Label a random sample" not in page
    assert "Finish round 1 first" in attempt(*BOTH, "--sample", 5).stderr
    label_rounds(team)
    found = run(*BOTH)
    assert (found["waits_for_rounds"], found["got_better"]) == ([], 6)


def test_an_interval_that_prints_as_reaching_zero_names_no_winner():
    assert _direction(Figure(0.15, 0.0003, 0.3, 120)).startswith("neither")
    assert _direction(Figure(0.15, 0.001, 0.3, 120)) == "B is better than A"


def test_wrong_batches_are_named(team):
    add_batch(team, "a", ["Sound"] * 3)
    assert "no batch 'b'" in attempt(*BOTH).stderr
    assert attempt(*BOTH[:-2]).exit_code == 2
    add_batch(team, "b", ["Sound"] * 3, scored=False)
    assert "no visible score in b" in run(*BOTH)["finding"]


def test_the_corrected_interval_holds_where_the_judge_favours_b_and_the_raw_one_does_not():
    raw, corrected, _ = covered(1000, 50, 0, 0.6, 100)
    assert (raw < 0.2, corrected >= 0.93) == (True, True)
    assert covered(200, 10, 0, 0.1, 100)[0] >= 0.9
