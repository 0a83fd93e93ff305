"""Improvements through real GEval, against a loopback model."""

import re
import threading
from contextlib import suppress
from dataclasses import replace

import pytest
from django.db import connections

from goldens.releases.making import make_release
from goldsmith.erasure.cases import erase_case
from goldsmith.invariants import find_problems
from goldsmith.status.assessment import judges_of
from goldsmith_core.errors import Conflict, Refused
from labeling.models.rounds import Round
from labeling.rubrics.spec import Example
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scored_gold import scored_gold_of
from metrics.calibration.scores.run_plans import scope_for
from metrics.diagnostics.improving import improvements
from metrics.diagnostics.improving.improvements import plan_improvement, start_improvement
from metrics.diagnostics.improving.material import Opinion
from metrics.diagnostics.improving.parts import deal, material_for
from metrics.diagnostics.improving.search import Search
from metrics.diagnostics.models import PaidReply
from metrics.judge.judges import find_judge, latest_judges
from metrics.runs.models import Lease
from metrics.runs.runs import start_run
from metrics.stats.confusion import confusion
from tests.commands import attempt, run
from tests.endpoint import Reply
from tests.house_rules import MadeUpAnswer, answers, deaf, obedient
from tests.judging import geval, policy_on, work
from tests.metrics.calibration.scored import calibrated
from tests.metrics.diagnostics.improving.labelled import (
    add_answers,
    carry_out,
    deal_in_order,
    improved,
    is_for_the_writer,
    shown_in,
)

API = "/api/v1/projects/support"


@pytest.fixture(autouse=True)
def same_parts_each_time(monkeypatch):
    deal_in_order(monkeypatch)


@pytest.fixture
def judge(team, endpoint):
    """Twelve answers, six of them bad, and a model that never slips."""
    made = list(answers(1, 60, bad=0.5))
    good, bad = [a for a in made if a.acceptable], [a for a in made if a.note]
    add_answers(team, good[:6] + bad[:6])
    endpoint.answer = lambda prompt: obedient(prompt, slips=0)
    return geval(team)


@pytest.mark.slow
@pytest.mark.both_engines
def test_it_finds_a_rule_from_the_notes_and_halves_the_cost_on_held_out_cases(team, endpoint):
    made = list(answers(0, 250, bad=0.3))
    add_answers(team, made[:150])
    add_answers(team, made[150:], "held-out")
    endpoint.answer, judge = obedient, geval(team)
    report = improved(judge, attempts=2)
    assert (report["gain"], report["outcome"]["test"]["number"]) == (True, 1)
    assert "by more than chance explains" in report["summary"]

    costs = []
    for version in (judge, improvements.accept(team.project.improvements.get())):
        work(start_run(version, scope=scope_for(version, labelled=True)))
        totals = calibrated(team, str(version), check=True)["held_out"]
        costs.append(5 * totals["false_pass"] + totals["false_fail"])
    assert costs[1] <= costs[0] / 2

    again = improved(geval(team, "other"), attempts=1)
    assert again["outcome"]["test"]["level"] == report["outcome"]["test"]["level"] / 2


@pytest.mark.slow
def test_with_a_model_that_ignores_its_prompt_it_claims_nothing(team, endpoint):
    add_answers(team, answers(2, 75, bad=0.5))
    endpoint.answer = deaf
    report = improved(geval(team), attempts=2)
    assert report["outcome"]["can_show_a_gain"]
    assert report["outcome"]["tried"] == 4
    assert not report["gain"]


def test_with_few_bad_groups_it_proposes_but_claims_nothing(team, judge):
    report = improved(judge)
    assert (report["proposed"], report["gain"]) == ("helper-proposal@1", False)
    assert "no gain has been shown" in report["summary"]
    assert "and there are 6" in report["summary"]
    assert any("Fail an answer" in d["text"] for d in report["diff"] if d["kind"] == "added")
    assert "--aim helper@1 --split tune" in attempt("judge", "improvement", "support", 1).output
    assert latest_judges(team.project) == judges_of(team.rubric) == [judge]
    assert team.pages(team.lead).get("/p/support/report/").url == "/p/support/report/helper/"
    proposal = find_judge(team.project, report["proposed"])
    with pytest.raises(Refused, match="Accept it"):
        make_release(proposal, None)

    for _ in range(2):
        accepted = run("judge", "accept", "support", 1)
        assert (accepted["reference"], accepted["hash"]) == ("helper@2", proposal.hash)
    nothing = improved(find_judge(team.project, "helper"))
    assert nothing["proposed"] is None
    assert nothing["summary"].startswith("Nothing better than helper@2 was found.")
    assert (PaidReply.objects.count(), Lease.objects.count(), find_problems()) == (0, 0, [])


def test_no_request_holds_anything_held_out_and_the_writer_reads_one_part(team, endpoint):
    made = list(answers(3, 15, bad=0.6))
    for number, each in enumerate(made):
        made[number] = replace(each, note=f"{each.note} NOTE{number}.")
    cases = add_answers(team, made)
    twin = MadeUpAnswer("SEALED?", "SEALED too.", False, "SEALED note")
    for split in ("tune", "held-out"):  # the tune case came first, so its score is open
        add_answers(team, [twin], split)
    [example, *_] = add_answers(team, made[:5], "held-out", " SEALED")
    add_answers(team, made[:3], "monitor", " SEALED")
    team.labelled("good", "bad", input="SEALED in a dispute", actual_output="See.")
    rubric = team.rubric.spec.as_yaml() + f"examples: [{{case: {example.key}, why: SEALED}}]"
    team.add_rubric(rubric, wording_only=True)
    policy_on(endpoint, "strong", model="large")
    endpoint.answer = deaf
    improved(geval(team), writer="strong", attempts=2)

    assert "SEALED" not in str([request.body for request in endpoint.requests])
    assert {(r.body["model"], is_for_the_writer(r.prompt)) for r in endpoint.requests} == {
        ("small", False),
        ("large", True),
    }
    parts, sent = team.project.improvements.get().parts, " ".join(endpoint.prompts)
    noted = {cases[int(number)].pk for number in re.findall(r"NOTE(\d+)", sent)}
    assert noted
    assert noted <= set(parts["learn"])
    assert not [c for c in cases if c.pk in parts["test"] and c.content["input"] in sent]


def test_groups_keep_their_parts_and_those_picked_by_score_never_test(team, judge):
    first = start_improvement(judge)
    assert [len(groups) for groups in first.parts.values()] == [4, 4, 4]
    improvements.cancel(first)
    aimed = team.add_cases(8)[:4]
    team.open_round(cases=[case.pk for case in aimed], chosen=Round.Chosen.AIMED)
    for member in (team.first, team.second):
        team.label_all(member, "bad")
    [late] = add_answers(team, [MadeUpAnswer("Late?", "No.", False, "")])

    other = scored_gold_of(geval(team, "other"))
    parts = deal(other)
    assert all(parts[name][:4] == groups for name, groups in first.parts.items())
    assert parts["test"][4:] == [late.pk]
    assert material_for(other, parts).bad_groups == 11


def test_after_a_fault_or_a_lost_worker_no_call_is_paid_twice(team, judge, endpoint):
    model, stopping = endpoint.answer, threading.Event()
    endpoint.answer = lambda p: Reply("Bad key", status=401) if is_for_the_writer(p) else model(p)
    stopped = improved(judge)
    assert (stopped["state"], stopped["proposed"]) == ("stopped", None)
    assert "key refused" in stopped["summary"]

    endpoint.requests = [r for r in endpoint.requests if not is_for_the_writer(r.prompt)]
    endpoint.answer = lambda prompt: stopping.set() or model(prompt)
    again = start_improvement(judge)
    assert carry_out(again, stopping)["state"] == "running"
    assert carry_out(again)["proposed"]
    assert len(set(endpoint.prompts)) == len(endpoint.prompts)


def test_cancelling_ends_the_calls_and_proposes_nothing(team, judge, endpoint):
    client = team.api(team.lead)
    started = [client.post(f"{API}/judges/helper/improvements/").json() for _ in range(2)]
    assert [each["number"] for each in started] == [1, 1]
    with pytest.raises(Conflict, match="under way"):
        start_improvement(judge, attempts=1)
    with pytest.raises(Refused, match="Improvement 1 is reading"):
        erase_case(team.project, "c1", "Asked for.", None)

    def cancels(prompt):
        with suppress(Conflict):
            improvements.cancel(team.project.improvements.get())
        connections.close_all()
        return 8

    endpoint.answer = cancels
    report = carry_out(team.project.improvements.get())
    assert (report["state"], report["proposed"]) == ("cancelled", None)
    assert len(endpoint.prompts) <= 4
    assert client.post(f"{API}/improvements/1/", {"action": "cancel"}).status_code == 409
    assert client.post(f"{API}/improvements/1/", {"action": "accept"}).status_code == 400


def test_it_keeps_to_its_budget_and_to_the_policys_concurrency(team, judge, endpoint):
    with pytest.raises(Refused, match="needs prices"):
        start_improvement(judge, budget=1)
    policy_on(endpoint, input_price=100, output_price=100, concurrency=2)
    judge, endpoint.answer = find_judge(team.project, "helper"), deaf
    plan = plan_improvement(judge, attempts=20)
    with pytest.raises(Refused, match="does not cover one attempt"):
        start_improvement(judge, budget=plan["least_budget"] / 2)
    report = improved(judge, attempts=20, budget=(budget := 2 * plan["least_budget"]))
    assert budget / 2 < report["cost"] <= budget
    assert "The budget ended the search early." in report["summary"]
    assert report["calls"] == len(endpoint.prompts)
    assert endpoint.most_in_flight <= 2


def test_gold_that_every_wording_disputes_for_a_reason_goes_back_to_people(team, endpoint):
    slips = [MadeUpAnswer(f"Why {n}?", f"I have no idea {n}", True, "") for n in range(3)]
    bad, good = (
        [MadeUpAnswer(f"How {n}?", a, a == "So.", "") for n in range(3)] for a in ("No.", "So.")
    )
    cases = add_answers(team, [*slips, *bad, *good])
    for slip, other in zip(cases[:3], cases[6:], strict=True):  # so that each part gets one of each
        team.project.cases.filter(pk=other.pk).update(group=slip.group)

    def model(prompt):
        if not is_for_the_writer(prompt):
            return 9 if "So." in prompt or ("Be kind" not in prompt and "No." in prompt) else 1
        doubts = [{"number": each["number"], "why": "QUOTE"} for each in shown_in(prompt)]
        return {"steps": ["Be kind."], "doubts": doubts}

    endpoint.answer, judge = model, geval(team)
    gold = scored_gold_of(judge).gold_set.gold
    [doubt] = improved(judge)["doubts"]  # not the bad one, which the new wording gets right
    assert (gold[doubt["pk"]].acceptable, doubt["why"]) == (True, "QUOTE")
    assert scored_gold_of(judge).gold_set.gold == gold

    page = team.pages(team.lead).get("/p/support/judges/-/improvements/1/")
    assert "The rewriting model doubts" in page.text
    for case in [each for each in cases if each.pk != doubt["pk"]][1:]:  # one is left to mix in
        erase_case(team.project, case.key, "Asked for.", None)
    assert "QUOTE" not in str(run("judge", "improvement", "support", 1))
    assert run("judge", "improvement", "support", 1, "--review")["cases"] == 2
    assert run("judge", "improvement", "support", 1)["doubts"] == []


def test_an_accepted_proposal_is_not_paid_for_twice_and_keeps_its_figures(team, endpoint):
    def model(prompt):
        if is_for_the_writer(prompt):
            return {"steps": ["Be strict."]}
        return 7 if "No." in prompt and "Be strict" in prompt else 9

    made = [MadeUpAnswer(f"Q{n}?", "So." if n % 2 else "No.", n % 2, "") for n in range(60)]
    add_answers(team, made)
    endpoint.answer, judge = model, geval(team)
    report = improved(judge, attempts=1)
    test, improvement = report["outcome"]["test"], team.project.improvements.get()
    assert (test["thresholds"]["new"], test["thresholds"]["old"]) == (0.8, threshold_of(judge))
    assert "accepting saves 0.8" in report["summary"]
    assert report["calls"] == len(endpoint.prompts)

    accepted = improvements.accept(improvement)
    for version in (judge, accepted):
        work(start_run(version))
    assert len(endpoint.prompts) == len(set(endpoint.prompts)) == 2 * 60 + 1
    for name, version in (("new", accepted), ("old", judge)):
        scored = scored_gold_of(version)
        judged = scored.gold_set.judged(improvement.parts["test"], scored.scores)
        assert confusion(judged, threshold_of(version)) == test[name]


def test_a_proposal_drops_no_later_edit_unasked_and_can_be_rejected(team, judge):
    report = improved(judge)
    assert not [line for line in report["diff"] if line["text"].lstrip().startswith(("-", "id:"))]
    geval(team, steps=["A later step."])
    assert "drop the changes in helper@2" in attempt("judge", "accept", "support", 1).output
    pages, page = team.pages(team.lead), "/p/support/judges/-/improvements/1/"
    assert "Accept in place of version 2" in pages.get(page).text
    pages.post(page, {"action": "reject"})
    replacing = ("judge", "accept", "support", 1, "--replace", "helper@2")
    assert "was rejected" in attempt(*replacing).output
    team.project.improvements.update(rejected=False)
    assert run(*replacing)["reference"] == "helper@3"


def test_a_rubrics_example_is_not_proposed_again(team, judge, endpoint):
    keys = team.project.cases.values_list("key", flat=True)
    material = material_for(scored := scored_gold_of(judge), deal(scored))
    rubric = material.rubric.model_copy(update={"examples": [Example(case=key) for key in keys]})

    class Models:
        def judge(self, wording, cases):
            return [Opinion(0.9)] * len(cases)

        def write(self, prompt):
            return '{"steps": ["Be strict."], "examples": [1, 2]}'

        def leaves_enough_to_test(self, wording):
            return True

    search = Search(replace(material, rubric=rubric), Models())
    search.attempt()
    assert [each.wording.examples for each in search.tried] == [[]]
