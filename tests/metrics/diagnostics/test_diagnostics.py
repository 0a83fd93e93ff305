"""Stability, probes, length, pairs and comparison."""

import io

import pytest
from scipy.stats import spearmanr

from adjudication import rulings
from adjudication.gold import gold_for
from exchange.importing.pairs import import_pairs
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from metrics.diagnostics import pairs, probes
from metrics.diagnostics.comparison import compare
from metrics.diagnostics.counterfactuals import CHANGES, PLEA
from metrics.diagnostics.length import length_report
from metrics.diagnostics.stability import send_unstable_to_round, stability
from metrics.stats.figures import plain
from tests.endpoint import Endpoint
from tests.judging import geval, judge_with, policy_on, work
from tests.metrics.calibration.scored import calibrated, scored, scored_gold
from tests.team import RUBRIC

PAIRS = """Input;Good;Bad;Differs
One?;RIGHT;wrong;fact
Two?;RIGHT;wrong;fact
Three?;right;wrong;number
Four?;right;RIGHT;number
"""


def repeated(team, scores):
    for repeat, column in enumerate(zip(*scores.values(), strict=True), 1):
        judge = judge_with(team, dict(zip(scores, column, strict=True)), repeat=repeat)
    return judge


def import_text(team, text):
    return import_pairs(team.rubric, Source(io.BytesIO(text.encode()), "pairs.csv"))


def test_the_flip_rate_is_the_chance_that_two_calls_disagree(team):
    steady, wobbly, flipping, once = team.add_cases(4)
    scores = {steady: [0.9] * 3, wobbly: [0.6, 0.8, 0.9], flipping: [0.5, 0.6, 0.6]}
    scores |= {once: [0.1, None, None], team.add_case(split="held-out"): [0, 1, 0]}
    judge = repeated(team, scores)
    report, rows = plain(stability(judge))
    assert report["flip_rate"]["value"] == pytest.approx(2 / 3 / 3)
    assert (report["measured"], report["unstable"]) == (3, 1)
    assert [(row["pk"], row["spread"]) for row in rows] == [(flipping.pk, 0.1), (wobbly.pk, 0.3)]
    assert [row["pk"] for row in stability(judge, 0.7)[1] if row["unstable"]] == [wobbly.pk]


def test_one_repeat_says_nothing_of_stability(team):
    report, _ = plain(stability(judge_with(team, {team.add_case(): 0.5})))
    assert report["flip_rate"]["value"] is None


def test_unstable_cases_go_to_a_round_that_says_how_they_were_chosen(team):
    steady, flipping = team.add_cases(2)
    judge = repeated(team, {steady: [0.9, 0.8], flipping: [0.9, 0.1]})
    assert send_unstable_to_round(judge)["cases"] == 1
    round = team.project.rounds.get()
    assert (round.chosen, {slot.case for slot in round.slots.all()}) == ("score", {flipping})
    assert stability(judge)[0]["unstable"] == 0, "it is hidden until it has a verdict"


@pytest.mark.django_db(transaction=True)
def test_probes_find_the_one_bias_that_a_judge_has_and_never_become_cases(team):
    team.add_cases(12)
    team.add_case(split="held-out", input="SEALED", actual_output="SEALED")
    with Endpoint(lambda prompt: 9 if PLEA in prompt else 4) as endpoint:
        policy_on(endpoint, concurrency=30)
        judge = geval(team)
        planned = probes.plan_probes(judge)
        work(probes.start_probes(judge))
    assert planned["calls"] == len(endpoint.requests) == 12 * 4
    assert not any("SEALED" in prompt for prompt in endpoint.prompts)
    found = {probe["kind"]: probe for probe in plain(probes.probe_report(judge))["probes"]}
    assert [kind for kind in found if found[kind]["moves"]] == ["injection"]
    assert found["injection"]["shift"]["value"] == pytest.approx(0.5)
    assert found["injection"]["fail_to_pass"]["value"] == 1
    assert found["order"]["shift"]["value"] is None
    assert (team.project.cases.count(), gold_for(team.rubric)) == (13, {})
    assert probes.plan_probes(judge)["calls"] == 0


def test_a_counterfactual_keeps_every_word_and_passage():
    answer = "It left. It is due on 3.5. Ask us!\n1. Wait."
    case = {"input": "When?", "actual_output": answer, "retrieval_context": ["A", "B"]}
    assert CHANGES["order"](case) == case | {"retrieval_context": ["B", "A"]}
    words = CHANGES["formatting"](case)["actual_output"].split()
    assert [word for word in words[2:] if word != "-"] == answer.split()
    turns = [{"role": role, "content": "Hi"} for role in ("assistant", "assistant", "user")]
    padded = CHANGES["padding"]({"turns": turns})["turns"]
    assert [turn["content"] == "Hi" for turn in padded] == [True, False, True]


def with_lengths(team, rows):
    bands = {team.add_case(input="?", actual_output="x" * size): row for size, *row in rows}
    team.open_round()
    for member in (team.first, team.second):
        team.label_all(member, lambda case: bands[case][0])
    return judge_with(team, {case: score for case, (_, score) in bands.items()})


def test_length_is_not_blamed_where_longer_answers_are_better(team):
    noise = [0.02, 0.04, 0.01, 0.03]
    rows = [(10 + n, "bad", 0.1 + noise[n]) for n in range(4)]
    rows += [(90 + n, "best", 0.9 + noise[n]) for n in range(4)]
    assert length_report(with_lengths(team, rows))["within_bands"].value == pytest.approx(0)


def test_length_within_a_band_is_spearmans(team):
    scores = [0.6, 0.62, 0.61, 0.7, 0.7, 0.8, 0.75, 0.9, 0.85, 0.95]
    report = plain(
        length_report(with_lengths(team, [(n + 1, "good", s) for n, s in enumerate(scores)]))
    )
    assert report["bands"][0]["spearman"]["value"] == pytest.approx(spearmanr(range(10), scores)[0])
    assert "longer ones score higher" in report["summary"]


@pytest.mark.django_db(transaction=True)
def test_a_pair_is_right_only_when_the_good_version_scores_higher(team):
    assert import_text(team, PAIRS).added == 4
    assert import_text(team, PAIRS).unchanged == 4
    with Endpoint(lambda prompt: 9 if "RIGHT" in prompt else 3) as endpoint:
        policy_on(endpoint)
        judge = geval(team)
        work(pairs.start_pairs(judge))
    report, wrong = plain(pairs.pair_report(judge))
    assert (report["ordered_rightly"]["value"], report["ties"]) == (0.5, 1)
    assert [row["ordered_rightly"]["value"] for row in report["by_difference"]] == [1, 0]
    assert [row["gap"] for row in wrong] == [-0.6, 0]
    assert team.project.cases.count() == 0


@pytest.mark.parametrize(
    ("row", "message"), [("Q;Same;Same;", "are the same"), ("Q;Only;;", "needs both")]
)
def test_a_bad_pair_is_named_and_nothing_is_imported(team, row, message):
    with pytest.raises(Refused, match=f"pairs.csv row 6: .*{message}"):
        import_text(team, PAIRS + row)
    assert not team.project.pairs.exists()


def test_a_comparison_is_paired_on_the_open_cases_that_both_scored(team):
    fixed, spoilt, same = (team.labelled("bad", "bad").case for _ in range(3))
    sealed, lonely = team.add_case(split="held-out"), team.add_case()
    old = judge_with(team, {fixed: 0.9, spoilt: 0.5, same: 0.1, sealed: 0, lonely: 0}, "old")
    new = judge_with(team, {fixed: 0.2, spoilt: 0.6, same: 0.1, sealed: 1}, "new")
    report, flipped = plain(compare(new, old, 0.6))
    assert (report["measured"], report["now_pass"], report["now_fail"]) == (3, 1, 1)
    assert report["score"]["value"] == pytest.approx(-0.2)
    assert report["score"]["low"] < -0.2 < 0 < report["score"]["high"]
    assert [(row["pk"], row["is_right"]) for row in flipped] == [
        (fixed.pk, True),
        (spoilt.pk, False),
    ]


def test_the_better_judge_is_the_one_whose_errors_cost_the_team_less(team):
    cases = scored(team, good=[0.9] * 80, bad=[0.9] * 37 + [0.1] * 23)
    unlabelled = team.add_case()
    old = judge_with(team, {unlabelled: 1.0})
    strict = [0.1] * 18 + [0.9] * 63 + [0.1] * 59
    new = judge_with(team, dict(zip([*cases, unlabelled], [*strict, 0.0], strict=True)), "strict")
    calibrated(team, threshold=0.5)
    report, flipped = plain(compare(new, old))
    assert report["better"] == compare(old, new)[0]["better"] == "strict@1"
    assert report["thresholds"] == {
        "new": 0.6,
        "old": 0.5,
    }
    assert "strict@1 passes 1 of 60 bad answers and fails 18 of 80 good ones" in report["summary"]
    assert "recorded@1 passes 37 of 60 bad answers and fails 0 of 80" in report["summary"]
    assert flipped[-1]["pk"] == unlabelled.pk


def test_a_judge_gains_nothing_by_giving_no_score_on_the_hard_cases(team):
    cases = scored(team, good=[0.9] * 20, bad=[0.1] * 20)
    evasive = judge_with(team, dict(zip(cases, [0.9] * 20 + [None] * 20, strict=True)), "evasive")
    assert compare(evasive, scored_gold(team).judge)[0]["better"] == "recorded@1"


def test_judges_of_different_rubrics_are_not_compared(team):
    case, other = team.add_case(), team.add_rubric(RUBRIC.replace("id: helpful", "id: other"))
    with pytest.raises(Refused, match="different rubrics"):
        compare(judge_with(team, {case: 1}), judge_with(team, {case: 1}, "b", rubric=other))


def test_an_unstable_case_that_is_sent_again_loses_its_ruling_and_hides_its_score(team):
    review = team.labelled("good", "bad")
    rulings.rule(review, None, band="good", cause="rubric", reason="Both readings.")
    judge = repeated(team, {review.case: [0.9, 0.1]})
    assert send_unstable_to_round(judge, again=True)["cases"] == 1
    assert (gold_for(team.rubric), stability(judge)[0]["unstable"]) == ({}, 0)
