"""A run that goes wrong says why, stops early, and goes on after one action."""

import json
from itertools import count

import pytest

from goldsmith_core.errors import Conflict, Refused
from metrics.calibration.scores.run_plans import plan_run
from metrics.judge.engine import retries_and_stops
from metrics.judge.judges import add_judge
from metrics.judge.spec import JudgeSpec
from metrics.runs import attempts, runs
from metrics.runs.progress import describe_run, trouble_of
from metrics.runs.runs import Scope, start_run
from metrics.runs.scores import scores_of
from tests.endpoint import Endpoint, Reply, scored
from tests.judging import geval, policy_on, work, working
from tests.operating import until


def outcome(run):
    return run.state, run.scored, run.unscored, run.cached


def test_a_model_that_answers_only_nonsense_is_stopped_and_a_reply_is_shown(team, endpoint):
    endpoint.answer = lambda prompt: "SEALED" if "Reply" in prompt else "Bananas are yellow."
    for _ in range(60):
        team.add_case(split="held-out")
    run = work(start_run(geval(team)))
    assert run.state == "stopped"
    most = retries_and_stops.IN_A_ROW
    assert most <= run.unscored < len(endpoint.requests) <= most + 9
    assert "Bananas are yellow." in run.why
    assert "SEALED" not in str(describe_run(run))


def test_errors_here_and_there_do_not_stop_a_run(team, endpoint, monkeypatch):
    monkeypatch.setattr(retries_and_stops, "IN_A_ROW", 3)
    policy_on(endpoint, concurrency=1)
    turn = count()
    endpoint.answer = lambda prompt: "Hmm." if next(turn) % 3 else 8
    team.add_cases(9)
    assert outcome(work(start_run(geval(team)))) == ("done", 3, 6, 0)


@pytest.mark.parametrize("message", ["Unsupported parameter: 'seed'.", "Something is amiss."])
def test_a_rejected_request_shows_the_providers_words_and_resuming_finishes(
    team, endpoint, message
):
    endpoint.answer = lambda prompt: Reply(message, status=400)
    team.add_cases(40)
    run = work(start_run(geval(team)))
    assert (outcome(run), message in run.why) == (("stopped", 0, 0, 0), True)
    assert len(endpoint.requests) < 30
    endpoint.answer = lambda prompt: 8
    run = work(runs.resume_run(run))
    assert (outcome(run), describe_run(run)["faults"]) == (("done", 40, 0, 0), {})


def test_cases_that_always_meet_a_fault_do_not_keep_the_rest_waiting(team, endpoint, monkeypatch):
    monkeypatch.setattr(retries_and_stops, "IN_A_ROW", 2)
    policy_on(endpoint, concurrency=1)
    blocked = Reply(status=403, body="<html>Blocked by a firewall</html>")
    endpoint.answer = lambda prompt: blocked if "Reply 1" in prompt or "Reply 2" in prompt else 8
    team.add_cases(5)
    run = work(start_run(geval(team)))
    assert outcome(work(runs.resume_run(run))) == ("stopped", 3, 0, 0)


def test_one_input_that_moderation_flags_is_a_refusal_and_the_run_goes_on(team, endpoint):
    error = {"code": 403, "message": "Blocked.", "metadata": {"flagged_input": "Reply 2"}}
    flagged = Reply(status=403, body=json.dumps({"error": error}))
    endpoint.answer = lambda prompt: flagged if "Reply 2" in prompt else 8
    cases = team.add_cases(3)
    run = work(start_run(geval(team)))
    assert (run.state, scores_of(run.judge).unscored) == ("done", {cases[1].pk: "refusal"})


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply("Slow down.", 429, {"Retry-After": "600"}), "Slow down.). The provider asked for"),
        (scored(8, delay=600), "The model has not answered"),
    ],
)
@pytest.mark.parametrize("go_on", ["resume", "resume later"])
def test_a_run_that_is_held_up_says_why_and_resuming_does_not_wait_for_old_calls(
    team, endpoint, monkeypatch, reply, said, go_on
):
    monkeypatch.setattr(attempts, "SLOW_SECONDS", -1)
    policy_on(endpoint, concurrency=2, timeout=600)
    endpoint.answer = lambda prompt: reply
    team.add_cases(4)
    run = start_run(geval(team))
    with working(run):
        until(lambda: len(endpoint.requests) == 2 and said in trouble_of(run), 30)
        assert describe_run(run)["seconds_left"] is None
        runs.cancel_run(run)
        if go_on == "resume later":
            until(lambda: not run.leases.filter(wanted__gt=0).exists(), 30)
        endpoint.answer = lambda prompt: 8
        runs.resume_run(run)
    assert outcome(work(run)) == ("done", 4, 0, 0)


def test_a_new_run_does_not_wait_for_a_cancelled_runs_calls(team, endpoint):
    policy_on(endpoint, concurrency=2, timeout=600)
    endpoint.answer = lambda prompt: scored(8, delay=600)
    team.add_cases(2)
    first = start_run(geval(team))
    with working(first):
        until(lambda: endpoint.in_flight == 2)
        runs.cancel_run(first)
        endpoint.answer = lambda prompt: 8
        assert outcome(work(start_run(first.judge))) == ("done", 2, 0, 0)


@pytest.fixture
def misaddressed(team, endpoint):
    with Endpoint(lambda prompt: Reply(status=404)) as wrong:
        policy_on(wrong)
        team.add_cases(2)
        team.add_case(input="Sure?", actual_output="I guarantee it.")
        judge = geval(team, vetoes=[{"must_not_contain": "guarantee"}])
        run = work(start_run(judge, scope=Scope(repeats=2)))
    policy_on(endpoint)
    return run


def test_after_a_wrong_address_is_corrected_resuming_goes_on(misaddressed):
    again = work(runs.resume_run(misaddressed))
    assert (str(again.judge), outcome(again)) == ("helper@2", ("done", 6, 0, 0))
    with pytest.raises(Conflict, match="went on as run 2"):
        runs.resume_run(misaddressed)


def test_so_does_running_the_judge_or_its_panel_again(team, misaddressed):
    assert "a new version" in plan_run(misaddressed.judge, Scope())["warnings"][-1]
    seats = {"judges": ["helper"], "repeats": 2, "aggregate": "all"}
    panel = add_judge(team.project, JudgeSpec(id="twice", rubric="helpful", panel=seats))
    assert str(work(start_run(panel)).judge) == "twice@2"
    again = start_run(misaddressed.judge)
    assert (str(again.judge), outcome(again)) == ("helper@2", ("done", 0, 0, 3))


def test_a_judge_that_has_scores_is_not_moved_to_another_model(team, endpoint):
    team.add_case()
    judge = work(start_run(geval(team))).judge
    team.add_case()
    run = runs.cancel_run(start_run(judge))
    policy_on(endpoint, model="other")
    with pytest.raises(Refused, match="Write a new version"):
        runs.resume_run(run)
    page = team.pages(team.lead).get("/p/support/judges/-/runs/2/").text
    assert "This run cannot go on" in page
    assert "helper@1/edit/" in page


def test_a_stopped_runs_message_goes_once_a_later_run_has_scored_its_cases(team, endpoint):
    team.add_cases(3)
    judge, endpoint.answer = geval(team), lambda prompt: Reply("Bad key", status=401)
    stopped = work(runs.start_run(judge))
    endpoint.answer = lambda prompt: 8
    one = runs.Subset("one", team.project.cases.filter(key="c1"))
    work(runs.start_run(judge, scope=runs.Scope(subset=one)))
    stopped.refresh_from_db()
    assert "key refused" in stopped.why
    later = work(runs.start_run(judge))
    stopped.refresh_from_db()
    assert (stopped.why, stopped.successor) == ("", later)
