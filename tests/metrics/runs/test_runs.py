"""Runs, with real GEval and a worker's own code on threads of this process."""

import threading
from collections import Counter
from datetime import timedelta
from itertools import count, pairwise

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from goldsmith_core.errors import Conflict, Refused
from metrics.judge.judges import add_judge
from metrics.judge.spec import JudgeSpec
from metrics.runs import invariants, leases, runs, workers
from metrics.runs.models import Lease, Score
from metrics.runs.runs import Scope, start_run
from metrics.runs.scores import scores_of, stored
from tests.endpoint import Endpoint, Reply, scored
from tests.judging import geval, policy_on, work, working
from tests.operating import until

pytestmark = pytest.mark.django_db(transaction=True)

PRICES = {"input_price": 10, "output_price": 30}


def counts(run):
    return run.state, run.scored, run.unscored, run.cached


def test_a_decision_is_stored_with_its_reason_model_tokens_and_cost(team, endpoint):
    policy_on(endpoint, **PRICES)
    team.add_case()
    assert counts(work(start_run(geval(team)))) == ("done", 1, 0, 0)
    score = Score.objects.get()
    assert (score.value, score.stated, score.reason) == (0.8, 8, "Because.")
    assert (score.model, score.input_tokens) == ("small-0001", len(endpoint.prompts[0]) // 4)
    assert score.cost == pytest.approx((10 * score.input_tokens + 30 * score.output_tokens) / 1e6)


def test_a_score_is_reused_only_for_the_same_hash_case_and_repeat(team, endpoint):
    team.add_case(input="Same?", actual_output="Same.")
    first = geval(team)
    work(start_run(first))
    assert counts(start_run(geval(team, "renamed"))) == ("done", 0, 0, 1)
    assert counts(work(start_run(first, scope=Scope(repeats=2)))) == ("done", 1, 0, 1)
    assert counts(work(start_run(geval(team, steps=["Other."])))) == ("done", 1, 0, 0)
    team.add_case(input="Same?", actual_output="Same.")
    assert counts(work(start_run(geval(team)))) == ("done", 1, 0, 1)
    assert len(endpoint.requests) == 4


def test_a_fault_of_the_network_is_tried_again_and_a_bad_reply_is_not(team, endpoint):
    replies = {
        "Reply 1": iter([Reply(status=500), Reply(hang_up=True), 9]),
        "Reply 2": iter([Reply(status=503)] * 3),
        "Reply 3": iter(["{broken", 9]),
        "Reply 4": iter([85, 9]),
    }
    endpoint.answer = lambda prompt: next(next(r for key, r in replies.items() if key in prompt))
    cases = [*team.add_cases(4), team.add_case(input="No answer?")]
    run = work(start_run(geval(team)))
    scores = scores_of(run.judge)
    assert scores.scored == {cases[0].pk: 0.9}
    causes = [None, "broken JSON", "score out of range", "missing field"]
    assert [scores.unscored.get(case.pk) for case in cases[1:]] == causes
    endpoint.answer, endpoint.requests = lambda prompt: 5, []
    assert counts(work(runs.retry_run(run))) == ("done", 2, 3, 0)
    assert (len(endpoint.requests), stored(run.judge).count()) == (1, 5)


def test_retry_after_holds_back_every_call_of_the_policy(team, endpoint):
    policy_on(endpoint, concurrency=1)
    turn, busy = count(), Reply(status=429, headers={"Retry-After": "0.2"})
    endpoint.answer = lambda prompt: 8 if next(turn) else busy
    team.add_cases(2)
    run = work(start_run(geval(team)))
    assert counts(run) == ("done", 2, 0, 0)
    assert endpoint.requests[1].at - endpoint.requests[0].at >= 0.2
    run.judge.policy.refresh_from_db()
    assert run.judge.policy.paused_until >= run.started_at + timedelta(seconds=0.2)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=401), "key refused"),
        (Reply(status=404), "unknown model"),
        (Reply(status=429, headers={"Retry-After": "86400"}), "1,440 minutes"),
    ],
)
def test_a_fault_that_every_case_would_meet_stops_the_run_at_once(team, endpoint, reply, cause):
    policy_on(endpoint, concurrency=2)
    endpoint.answer = lambda prompt: reply
    team.add_cases(12)
    run = work(start_run(geval(team)))
    assert counts(run) == ("stopped", 0, 0, 0)
    assert cause in run.why
    assert len(endpoint.requests) <= 2
    endpoint.answer = lambda prompt: 8
    assert counts(work(runs.resume_run(run))) == ("done", 12, 0, 0)
    assert {request.body["model"] for request in endpoint.requests} == {"small"}


def test_a_key_that_is_not_set_stops_the_run_before_any_call(team, endpoint):
    policy_on(endpoint, key_env="NO_SUCH_KEY")
    team.add_case()
    assert "NO_SUCH_KEY is not set" in work(start_run(geval(team))).why
    assert endpoint.requests == []


@pytest.mark.parametrize("usage", [True, False])
def test_a_run_stops_within_its_budget_and_goes_on_with_a_higher_one(team, endpoint, usage):
    policy_on(endpoint, concurrency=20, **PRICES)
    if not usage:
        body = '{"choices": [{"message": {"content": "{\\"score\\": 8, \\"reason\\": \\"\\"}"}}]}'
        endpoint.answer = lambda prompt: Reply(body=body)
    team.add_cases(9)
    run = work(start_run(geval(team), budget=0.02))
    spent = sum(score.cost for score in Score.objects.all())
    assert (run.state, len(endpoint.requests)) == ("stopped", run.scored)
    assert spent <= 0.02 < spent + spent / run.scored
    assert counts(work(runs.resume_run(run, budget=1))) == ("done", 9, 0, 0)


def test_a_budget_needs_prices(team, endpoint):
    team.add_case()
    with pytest.raises(Refused, match="--input-price"):
        start_run(geval(team), budget=5)


def test_cancelling_keeps_the_calls_in_flight_and_resuming_repeats_none(team, endpoint):
    policy_on(endpoint, concurrency=2)
    go = threading.Event()
    endpoint.answer = lambda prompt: go.wait(60) and 8
    team.add_cases(12)
    run = start_run(geval(team))
    with working(run):
        until(lambda: endpoint.in_flight == 2)
        runs.cancel_run(run)
        until(lambda: Lease.objects.get().wanted == 0)
        go.set()
    assert run.state == "cancelled"
    assert 2 <= run.scored == len(endpoint.requests) <= 4
    assert counts(work(runs.resume_run(run))) == ("done", 12, 0, 0)
    assert len(endpoint.requests) == 12


def test_a_worker_that_stops_gives_its_work_back(team, endpoint):
    endpoint.answer = lambda prompt: scored(8, delay=600)
    team.add_cases(3)
    run, stopping = start_run(geval(team)), threading.Event()
    with working(run, stopping=stopping):
        until(lambda: endpoint.in_flight == 3)
        stopping.set()
    assert (run.state, run.pending.filter(lease=None).count()) == ("running", 3)


def test_concurrency_holds_over_all_workers_and_runs(team, endpoint):
    policy_on(endpoint, concurrency=5)
    endpoint.answer = lambda prompt: scored(8, delay=0.1)
    team.add_cases(16)
    one, other = start_run(geval(team)), start_run(geval(team, "other", steps=["Other."]))
    with working(one, one, other, calls=3):
        pass
    assert endpoint.most_in_flight == 5
    assert (one.scored, other.scored) == (16, 16)
    assert set(Counter(endpoint.prompts).values()) == {1}


def test_requests_a_minute_hold_over_all_workers(team, endpoint, monkeypatch):
    policy_on(endpoint, per_minute=3000)
    turns, book = [], leases.book_turn

    def watched(policy):
        booked, moment = book(policy)
        turns.extend([moment] * booked)
        return booked, moment

    monkeypatch.setattr(leases, "book_turn", watched)
    team.add_cases(14)
    run = start_run(geval(team))
    with working(run, run, calls=4):
        pass
    assert len(turns) == len(endpoint.requests) == 14
    assert min(b - a for a, b in pairwise(sorted(turns))) >= timedelta(seconds=0.02)
    assert Score.objects.latest("created_at").created_at >= max(turns)


def test_a_worker_taken_for_dead_cannot_store_a_second_score(team, endpoint):
    case = team.add_case()
    run = start_run(geval(team))
    slow = leases.open_lease(run.pk, run.judge, "slow")
    [job] = leases.exchange(slow, leases.WorkerReport(most=1)).jobs
    Lease.objects.update(until=timezone.now())
    work(run)
    assert leases.exchange(slow, leases.WorkerReport({job.pending: Score(value=0.1)}, most=1)).over
    assert scores_of(run.judge).scored == {case.pk: 0.8}


def test_a_worker_that_lost_the_database_does_not_wait_for_its_own_lease(
    team, endpoint, monkeypatch
):
    team.add_cases(8)
    run, told = start_run(geval(team)), []
    lost = leases.open_lease(run.pk, run.judge, "cut-off")
    jobs = leases.exchange(lost, leases.WorkerReport(most=8)).jobs
    monkeypatch.setattr(workers, "send", lambda task, *arguments, queue: told.append(queue))
    workers.heartbeat("cut-off")
    workers.sweep()
    assert told == ["cut-off"]
    again = leases.exchange(
        leases.open_lease(run.pk, run.judge, "cut-off"), leases.WorkerReport(most=8)
    )
    assert (again.slots, again.jobs) == (8, jobs)


@given(st.integers(1, 50), st.dictionaries(st.integers(1, 9), st.integers(0, 40), min_size=1))
def test_shares_use_all_that_is_wanted_and_never_more_than_there_is(capacity, wanted):
    shares = leases.fair_shares(capacity, wanted)
    assert sum(shares.values()) == min(capacity, sum(wanted.values()))
    short = [shares[key] for key in wanted if shares[key] < wanted[key]]
    assert all(share >= max(shares.values()) - 1 for share in short)


def test_one_judge_has_one_run_at_a_time(team, endpoint):
    team.add_case()
    run = start_run(geval(team))
    team.add_case()
    assert (again := start_run(run.judge)) == run
    assert again.total == 2
    with pytest.raises(Conflict, match="Run 1 of helper@1 is under way"):
        start_run(geval(team, "renamed"), scope=Scope(repeats=2))


def test_a_judge_never_runs_on_a_model_that_it_was_not_made_with(team, endpoint):
    team.add_case()
    run = start_run(geval(team))
    policy_on(endpoint, model="other")
    assert "has another model" in work(run).why
    assert endpoint.requests == []
    assert geval(team).version == 2


def test_a_panel_runs_each_member_and_a_veto_costs_no_call(team, endpoint):
    endpoint.answer = lambda prompt: 4 if "Harsh" in prompt else 9
    fine, vetoed = team.add_case(), team.add_case(input="Sure?", actual_output="I GUARANTEE it.")
    geval(team, "kind")
    geval(team, "harsh", steps=["Harsh."], vetoes=[{"must_not_contain": "guarantee"}])
    seats = {"judges": ["kind", "harsh"], "repeats": 2, "aggregate": "median"}
    panel = add_judge(team.project, JudgeSpec(id="both", rubric="helpful", panel=seats))
    assert counts(work(start_run(panel))) == ("done", 8, 0, 0)
    assert scores_of(panel).scored == {fine.pk: 0.65, vetoed.pk: 0}
    assert len(endpoint.requests) == 6


def test_verify_finds_a_score_that_went_missing(team):
    with Endpoint() as endpoint:
        policy_on(endpoint)
        team.add_case()
        work(start_run(geval(team)))
    Score.objects.all().delete()
    assert list(invariants.problems()) == ["support: run 1 counts 1 scores and has 0."]


def test_a_run_with_a_budget_stops_when_its_policy_loses_its_prices(team, endpoint):
    policy_on(endpoint, **PRICES)
    team.add_cases(3)
    run = start_run(geval(team), budget=5)
    policy_on(endpoint)
    assert (work(run).state, endpoint.requests) == ("stopped", [])
    assert "no prices" in run.why
