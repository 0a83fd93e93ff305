"""Later gold can refute a verified judge, and every page that said "verified" then says so."""

import numpy as np
import pytest

from adjudication import rulings
from goldens.overview import metric_history
from goldens.releases.making import make_release
from goldsmith.status import project_steps
from labeling.models.labels import Exposure
from labeling.rounds import adjusting
from labeling.rounds.selection import Selection
from metrics.stats.refutation import excesses
from metrics.stats.thresholds import Judged, Limits
from tests import commands
from tests.judging import judge_with
from tests.metrics.calibration.scored import (
    calibrated,
    current_report,
    label,
    scored,
    scored_gold,
    sound,
)

REFUTED = "in a random sample of the batch may, the judge passes 11 of 18 bad answers"


@pytest.fixture
def verified(team):
    sound(team)
    assert calibrated(team, check=True)["verified"]


def month(team, batch="may", passed=11, of=18, split="monitor"):
    bad = [0.9] * passed + [0.1] * (of - passed)
    return scored(team, good=[0.9] * 4, bad=bad, split=split, batch=batch)


def sample(errors, cases, acceptable=False):
    wrong = np.arange(cases) < errors
    groups = np.random.default_rng(cases + errors).integers(2**40, size=cases)
    return Judged((wrong != acceptable).astype(float), np.full(cases, acceptable), groups)


def test_every_page_and_command_says_that_it_is_verified_no_more(team, verified, tmp_path):
    make_release(scored_gold(team).judge, None)
    missed = [case.key for case in month(team)[4:15]]
    pages = team.pages(team.lead)
    for path in [
        "",
        "report/recorded/",
        "batches/one/?batch=may",
        "releases/recorded/",
        "releases/recorded/1/",
    ]:
        shown = pages.get(f"/p/support/{path}").text
        assert REFUTED in shown, path
        assert "Verified for" not in shown, path
    assert "verified no more" in pages.get("/p/support/releases/").text
    assert Exposure.objects.filter(case__key__in=missed, user=team.lead.user).count() == 11
    judge = ["support", "--judge", "recorded"]
    for answer in [
        commands.run("calibrate", *judge),
        commands.run("estimate", *judge, "--batch", "may"),
    ]:
        assert (answer["verified"], [row["case"] for row in answer["missed"]]) == (False, missed)
    assert not commands.run("release", *judge, "--version", 1, "--out", tmp_path)["verified"]
    assert commands.run("release", *judge, "--out", tmp_path)["version"] == 2
    assert commands.attempt("gate", tmp_path).exit_code == 1


def test_a_large_projects_home_page_fetches_the_verdict(team, verified, monkeypatch):
    monkeypatch.setattr(project_steps, "MOST_CASES_READ", 10)
    month(team)
    pages = team.pages(team.lead)
    assert 'hx-get="?read_gold"' in pages.get("/p/support/").text
    assert REFUTED in pages.get("/p/support/?read_gold").text


def test_evidence_adds_up_across_batches(team, verified):
    for name in ("w1", "w2", "w3"):
        month(team, name, passed=4, of=10)
        assert current_report(team)["verified"] is (name != "w3")
    assert "the batches w1, w2 and w3, the judge passes 12 of 30" in current_report(team)["verdict"]


def test_a_sample_counts_and_a_filtered_round_does_not(team, verified):
    cases = team.add_cases(12, split="monitor", batch="may", slices={"kind": "hard"})
    judge_with(team, dict.fromkeys([*cases, team.add_case(split="monitor", batch="may")], 0.9))
    for selection, refutes in [(Selection(where={"kind": "hard"}), False), (Selection(), True)]:
        team.open_round(selection=selection)
        team.label_all(team.first, "bad")
        team.label_all(team.second, "bad")
        assert (current_report(team)["state"] == "refuted") is refutes


def test_neither_an_open_dispute_nor_another_check_nor_later_cases_hide_it(team, verified):
    cases = team.add_cases(14, split="monitor", batch="may")
    judge_with(team, dict.fromkeys(cases, 0.9))
    team.open_round()
    team.label_all(team.first, "bad")
    team.label_all(team.second, lambda case: "good" if case == cases[0] else "bad")
    team.add_case(split="monitor", batch="may")
    assert current_report(team)["state"] == "refuted"
    assert calibrated(team, threshold=0.6, check=True, max_false_pass=0.2)["state"] == "refuted"


def test_a_later_batch_that_went_into_tune_refutes_too(team, verified):
    month(team, split="tune")
    assert calibrated(team, threshold=0.5)["state"] == "refuted"


def test_cases_that_the_judge_has_not_seen_say_nothing_and_its_errors_do(team, verified):
    cases = team.add_cases(12, split="monitor", batch="may")
    label(team, dict.fromkeys(cases, ("bad", "bad")))
    assert current_report(team)["verified"]
    judge_with(team, dict.fromkeys(cases))
    assert (
        "passes 0 of 12 bad answers and gives no score to 12 more"
        in current_report(team)["verdict"]
    )


def test_correcting_the_gold_restores_it(team, verified):
    for case in month(team)[4:12]:
        rulings.rule(team.review(case), None, band="good", cause="labelling", reason="It is fine.")
    assert current_report(team)["verified"]


@pytest.mark.parametrize(("errors", "refutes"), [(7, False), (8, True)])
def test_eight_false_passes_in_twenty_refute_however_good_the_judge_was_before(errors, refutes):
    weeks = [sample(0, 20 + week) for week in range(40)] + [sample(errors, 20)]
    assert any(excesses(weeks, 0.5, Limits())) is refutes


def test_false_fails_refute_too_and_one_group_counts_once():
    many = sample(30, 40, acceptable=True)
    assert [excess.acceptable for excess in excesses([many], 0.5, Limits())] == [True]
    one_group = Judged(many.scores, many.acceptable, np.zeros(40, dtype=np.int64))
    assert not any(excesses([one_group], 0.5, Limits()))


@pytest.mark.slow
def test_an_earlier_release_stays_refuted_after_the_next_one(team, verified):
    make_release(scored_gold(team).judge, None)
    month(team)
    for cost in (5, 6):  # from the same calibration, and from a new one
        calibrated(team, false_pass_cost=cost)
        make_release(scored_gold(team).judge, None)
        first = metric_history(team.project, "recorded")["releases"][-1]
        assert (first["version"], first["verified"], first["revoked"]) == (1, False, True)


def test_a_check_that_pools_the_later_batch_with_older_ones_does_not_hide_it(team):
    sound(team, held_out=90)
    limit = {"max_false_pass": 0.2}
    assert calibrated(team, check=True, **limit)["verified"]
    month(team, passed=13, split="tune")
    month(team, passed=5, of=7, split="held-out")
    report = calibrated(team, threshold=0.5, check=True, **limit)
    assert (report["check"]["number"], report["state"]) == (2, "refuted")


def test_a_round_over_copies_of_the_missed_cases_does_not_bring_the_verdict_back(team, verified):
    for case in month(team):
        team.add_case(split="monitor", batch="again", **case.content)
    team.open_round()
    report = current_report(team)
    assert report["state"] == "gold-unsettled"
    assert "later gold that could refute it is hidden" in report["verdict"]


def test_nor_does_asking_for_a_third_label_on_them(team, verified):
    judge_with(team, dict.fromkeys(team.add_cases(8, split="monitor", batch="may"), 0.9))
    round = team.open_round()
    assert current_report(team)["verified"]
    for member in (team.first, team.second):
        team.label_all(member, "bad")
    adjusting.raise_reviewers(round, 3, None)
    assert current_report(team)["state"] == "gold-unsettled"
    team.label_all(team.third, "bad")
    assert current_report(team)["state"] == "refuted"


def test_nor_does_excluding_them(team, verified):
    missed = month(team)[4:15]
    for case in missed:
        rulings.exclude(team.review(case), None, reason="Unfair.")
    assert "a lead excluded from a later sample could refute it" in current_report(team)["verdict"]
    for case in missed[1:]:
        rulings.reopen(team.review(case), None, reason="Read again.")
        rulings.rule(team.review(case), None, band="good", cause="labelling", reason="It is fine.")
    assert current_report(team)["verified"]
