"""Only gold that stands for its batch can verify a judge."""

import random

import pytest

from goldsmith_core.errors import Refused
from labeling.cases.batches import find_batch
from labeling.review import skipping
from labeling.review.assignment import next_assignment
from labeling.rounds import adjusting
from labeling.rounds.opening import add_cases
from labeling.rounds.samples import draws_under, reached_so_far, record_imported_as_random
from labeling.rounds.selection import Selection, with_labelled
from metrics.calibration.models import Check
from tests import commands
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, current_report, label, scored, scored_gold

LOOSE = {"max_false_pass": 0.5, "max_false_fail": 0.5}


@pytest.fixture
def truth(team):
    """40 held-out cases, half of them bad. The judge passes every bad one of the hard kind."""
    random.seed(1)
    scored(team, good=[0.9], bad=[0.1])
    truth, scores = {}, {}
    for kind, band, score in [
        ("easy", "good", 0.9),
        ("easy", "bad", 0.1),
        ("hard", "good", 0.9),
        ("hard", "bad", 0.9),
    ]:
        for case in team.add_cases(10, split="held-out", slices={"kind": kind}):
            truth[case], scores[case] = band, score
    judge_with(team, scores)
    return truth


def finish(team, truth, **selection):
    round = team.open_round(selection=Selection(**selection))
    for member in (team.first, team.second):
        team.label_all(member, truth.get)
    return round


def evidence(team):
    return set(scored_gold(team).gold_set.held_out)


def easy(truth):
    return [case for case in truth if case.slices["kind"] == "easy"]


@pytest.mark.parametrize(
    "selection",
    [
        {"where": {"kind": "easy"}},
        {"where": {"kind": "easy"}, "sample": 19},
        {"stratify": "kind", "sample": 20},
    ],
)
def test_a_filtered_or_stratified_round_is_no_evidence(team, truth, selection):
    finish(team, truth, **selection)
    report = calibrated(team, check=True, **LOOSE)
    assert (report["verified"], report["held_out"], Check.objects.count()) == (False, None, 0)
    assert "neither all the held-out cases of their batch nor a random sample" in report["why"]


def test_filtered_gold_counts_once_the_rest_is_labelled(team, truth):
    finish(team, truth, where={"kind": "easy"})
    finish(team, truth)
    report = calibrated(team, check=True, **LOOSE)
    assert (report["verified"], report["held_out"]["false_pass"]) == (False, 10)


def test_a_random_draw_takes_in_its_share_of_the_cases_that_have_gold(team, truth):
    finish(team, truth, where={"kind": "easy"})
    round = finish(team, truth, sample=10)
    new = set(round.slots.values_list("case", flat=True))
    assert len(new) == 10
    assert new < evidence(team)
    assert 5 <= len(evidence(team) - new) <= 15


def test_every_case_has_the_same_chance_and_a_random_place():
    random.seed(0)
    samples = [with_labelled([1, 2], list(range(10, 18)), 0.25) for _ in range(4000)]
    assert sum(10 in sample for sample in samples) / 4000 == pytest.approx(0.25, abs=0.02)
    assert all([case for case in sample if case < 10] == [1, 2] for sample in samples)
    pairs = [sample for sample in samples if len(sample) == 4]
    assert sum(sample[0] >= 10 for sample in pairs) / len(pairs) == pytest.approx(0.5, abs=0.04)


def test_cases_added_to_a_round_at_random_join_its_sample(team, truth):
    round = team.open_round(selection=Selection(sample=4))
    add_cases(round, Selection(sample=3), None)
    add_cases(round, Selection(where={"kind": "easy"}), None)
    for member in (team.first, team.second):
        team.label_all(member, truth.get)
    first, second = draws_under(team.rubric)
    assert evidence(team) == (first.drawn | second.drawn) & {case.pk for case in truth}
    assert len(evidence(team)) == 7


@pytest.mark.parametrize(
    ("unfinished", "reached"),
    [(set(), [1, 7, 2, 3, 8]), ({1, 3}, [1, 7, 2]), ({2, 3}, [1, 7]), ({1, 2, 3}, [])],
)
def test_an_unfinished_round_is_a_sample_as_far_as_it_has_come(unfinished, reached):
    assert reached_so_far([1, 7, 2, 3, 8], unfinished, already_labelled={7, 8}) == reached


def test_a_case_that_reviewers_put_off_stays_in_the_sample(team, truth):
    round = team.open_round()
    skipping.defer(next_assignment(team.first))
    skipping.defer(next_assignment(team.second))
    for _ in range(20):
        team.label(team.first, truth.get)
        team.label(team.second, truth.get)
    report = calibrated(team, check=True, max_false_pass=1, max_false_fail=1)
    assert len(evidence(team)) == 20
    assert "but 1 case of the sample waits for labels" in report["why"]
    adjusting.set_state(round, "closed", None)
    assert current_report(team)["stale"] == ["1 case of the sample will get no gold"]
    assert calibrated(team, check=True)["held_out"]["excluded"] == 1


def test_imported_labels_on_some_cases_count_only_on_a_leads_word(team, truth):
    label(team, {case: [truth[case]] * 2 for case in easy(truth)})
    assert calibrated(team, check=True, **LOOSE)["held_out"] is None
    page = team.pages(team.lead)
    assert "They were drawn at random" in page.get("/p/support/report/recorded/").text
    page.post("/p/support/rounds/imported-at-random/", {"rubric": "helpful@1", "batch": ""})
    report = calibrated(team, check=True, **LOOSE)
    assert report["verified"]
    assert (
        "the main batch, whose imported labels a lead recorded as a random sample."
        in report["verdict"]
    )


def test_the_command_and_the_api_record_that_word_once(team, truth):
    team.add_case(batch="may")
    with pytest.raises(Refused, match="No case of the batch may has an imported label"):
        record_imported_as_random(team.rubric, find_batch(team.project, "may"), None)
    assert commands.run("round", "record-random", "support", "--rubric", "helpful") == {"cases": 2}
    call = "/api/v1/projects/support/rounds/imported-at-random/"
    assert team.api(team.lead).post(call, {"rubric": "helpful"}).json() == {"cases": 2}
    assert team.project.events.filter(action__contains="random sample").count() == 1


def test_the_verdict_names_its_batches_and_no_other(team):
    scored(team, good=[0.9], bad=[0.1])
    scored(team, good=[0.9] * 6, bad=[0.1] * 6, split="held-out", batch="april")
    scored(team, good=[0.9] * 2, bad=[0.1] * 2, split="held-out", batch="may")
    scored(team, bad=[0.9], split="held-out", batch="june")
    team.add_case(split="held-out", batch="june")
    report = calibrated(team, check=True, **LOOSE)
    assert "checked: 12 from the batch april; 4 from the batch may." in report["verdict"]
    assert report["check"]["batches"] == ["april", "may"]


def test_a_draw_does_not_stand_for_cases_that_came_into_its_batch_later(team, truth):
    finish(team, truth, sample=10)
    team.add_case(split="held-out")
    assert evidence(team) == set()


def test_a_check_stands_for_its_batch_as_it_was(team):
    scored(team, good=[0.9], bad=[0.1])
    scored(team, good=[0.9] * 8, bad=[0.1] * 8, split="held-out")
    calibrated(team, check=True, **LOOSE)
    team.add_case(split="held-out")
    for report in (current_report(team), calibrated(team, **LOOSE)):
        assert report["verified"]
        assert "the main batch before more cases were added to it." in report["verdict"]


def test_a_case_that_nobody_could_label_leaves_a_batch_whole(team):
    cases = scored(team, good=[0.9], bad=[0.1], split="held-out")
    team.add_case(split="held-out", input="No reply was recorded.")
    assert evidence(team) == {case.pk for case in cases}
