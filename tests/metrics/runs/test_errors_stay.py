"""The judge's own errors are final by every route. A provider's faults never count as errors."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from exchange.exporting.scores import score_export
from goldens.runtime import judging
from metrics.calibration.held_out.outlook import obstacle
from metrics.calibration.scored_gold import scored_gold_of
from metrics.calibration.scores.run_plans import plan_run
from metrics.diagnostics.spending import full_report
from metrics.runs import leases, runs
from metrics.runs.models import Score
from metrics.runs.runs import Scope, start_run
from metrics.runs.scores import scores_of
from tests.endpoint import Reply
from tests.judging import geval, policy_on, work

PRICES = {"input_price": 10, "output_price": 30}


def outcome(run):
    return run.state, run.scored, run.unscored, run.cached


@pytest.fixture
def erred(team, endpoint):
    """A finished run with one error, on a model that answers well from then on."""
    policy_on(endpoint, **PRICES)
    endpoint.answer = lambda prompt: "Hmm." if "Reply 1" in prompt else 8
    cases = team.add_cases(2)
    run = work(start_run(geval(team)))
    endpoint.answer = lambda prompt: 8
    return run, cases[0]


ROUTES = {
    "run again": lambda team, run: start_run(run.judge),
    "retry": lambda team, run: runs.retry_run(run),
    "more repeats": lambda team, run: start_run(run.judge, scope=Scope(repeats=2)),
    "another selection": lambda team, run: start_run(run.judge, scope=Scope(split="tune")),
    "the same hash": lambda team, run: start_run(geval(team, "renamed")),
    "a version taken back": lambda team, run: geval(team, steps=["B."]) and start_run(geval(team)),
}


@pytest.mark.parametrize("route", ROUTES)
def test_an_error_is_never_asked_for_again(team, erred, route):
    first, case = erred
    before = full_report(first)
    again = work(ROUTES[route](team, first))
    assert (again.state, again.unscored, again.cached) == ("done", 1, 1)
    assert full_report(again)["causes"] == before["causes"] == {"broken JSON": 1}
    assert scores_of(again.judge).unscored == {case.pk: "broken JSON"}
    exported = {(r["case"], r["repeat"]): r["error"] for r in score_export(again.judge, None).rows}
    assert exported[case.key, 1] == "broken JSON"
    first.refresh_from_db()
    assert full_report(first) == before


def test_a_plan_counts_no_call_for_an_error(erred):
    assert plan_run(erred[0].judge, Scope())["calls"] == 0


def test_the_same_text_under_another_id_has_the_same_error(team, endpoint, erred):
    first, case = erred
    twin = team.add_case(**case.content)
    assert outcome(work(start_run(first.judge))) == ("done", 0, 2, 1)
    assert scores_of(first.judge).unscored == {case.pk: "broken JSON", twin.pk: "broken JSON"}
    assert len(endpoint.requests) == 2


def test_resuming_keeps_the_errors_that_another_run_met_meanwhile(team, endpoint):
    case = team.add_case()
    first = runs.cancel_run(start_run(geval(team)))
    endpoint.answer = lambda prompt: 85
    work(start_run(first.judge))
    assert outcome(runs.resume_run(first)) == ("done", 0, 1, 0)
    assert scores_of(first.judge).unscored == {case.pk: "score out of range"}


def test_an_error_from_a_cancelled_runs_last_call_is_not_overwritten(team, endpoint):
    case = team.add_case()
    first = start_run(geval(team))
    lease = leases.open_lease(first.pk, first.judge, "slow")
    [job] = leases.exchange(lease, leases.WorkerReport(most=1)).jobs
    runs.cancel_run(first)
    second = start_run(first.judge)
    leases.exchange(lease, leases.WorkerReport({job.pending: Score(cause="refusal")}))
    assert outcome(work(second)) == ("done", 0, 1, 0)
    assert scores_of(first.judge).unscored == {case.pk: "refusal"}


def test_a_check_waits_for_a_case_that_met_a_fault(team, endpoint):
    team.labelled("good", "good", split="held-out")
    judge = geval(team)
    endpoint.answer = lambda prompt: Reply("Overloaded.", status=529)
    run = work(start_run(judge))
    assert (outcome(run), full_report(run)["faults"]) == (("stopped", 0, 0, 0), {"server error": 1})
    assert "HTTP 529: Overloaded." in run.why
    assert scores_of(judge).unscored == {}
    assert "it has yet to see 1 held-out case" in obstacle(scored_gold_of(judge))
    endpoint.answer = lambda prompt: 8
    assert outcome(work(start_run(judge))) == ("done", 1, 0, 0)
    assert obstacle(scored_gold_of(judge)) == ""
    assert full_report(run)["faults"] == {"server error": 1}


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ("Hmm.", 1),
        (85, 1),
        (Reply("No.", finish_reason="content_filter"), 1),
        (Reply("Odd.", status=400), 1),
        (Reply(status=500), 3),
        (Reply(hang_up=True), 3),
        (Reply(status=429), 8),
    ],
)
def test_a_run_and_a_releases_test_try_equally_often(team, endpoint, reply, calls):
    endpoint.answer = lambda prompt: reply
    case, judge = team.add_case(), geval(team)
    report = full_report(work(start_run(judge)))
    assert len(endpoint.requests) == calls
    limits = {"key_env": "", "concurrency": 1, "per_minute": None, "timeout": 60}
    plan = {"members": [{"definition": judge.built} | limits], "calls_each": 1, "aggregate": "all"}
    [decision] = judging.score(plan, {"case": case.content}, judging.Spent()).values()
    assert len(endpoint.requests) == 2 * calls
    assert report["causes"] | report["faults"] == {decision.cause: 1}


def test_the_upgrade_frees_the_cases_whose_errors_were_the_providers(team, endpoint):
    providers = [
        ("timeout", "no reply in 120 s"),
        ("rate limited", ""),
        ("request rejected", 'HTTP 400: {"error": {"message": "Your credit balance is too low"}}'),
        ("request rejected", 'HTTP 400: {"error": {"message": "Unsupported parameter"}}'),
        ("broken JSON", 'not a openai reply: {"error": {"code": 502}}'),
    ]
    judges = [
        ("broken JSON", "Hmm."),
        ("request rejected", 'HTTP 400: {"error": {"code": "context_length_exceeded"}}'),
        ("request rejected", 'HTTP 400: {"error": {"code": "content_filter"}}'),
        ("request rejected", ""),
    ]
    cases = team.add_cases(9)
    run = team.project.runs.create(number=1, judge=geval(team), state="done", total=9, unscored=9)
    for case, (cause, reason) in zip(cases, providers + judges, strict=True):
        run.scores.create(
            judge=run.judge, case=case, cause=cause, reason=reason, input_tokens=10, cost=0.5
        )
    migration = import_module("metrics.judge.migrations.0003_faults_are_no_errors")
    migration.move_faults(apps, SimpleNamespace(connection=connection))
    run.refresh_from_db()
    report = full_report(run)
    assert (report["unscored"], sum(report["faults"].values()), report["cost"]) == (4, 5, 4.5)
    assert outcome(work(runs.retry_run(run))) == ("done", 5, 4, 0)
    assert set(scores_of(run.judge).unscored) == {case.pk for case in cases[5:]}
