import asyncio
import random

import pytest
from pydantic import BaseModel
from scipy import stats

from benchmarks.gate_alarms import trials
from goldens.runtime.application import answered
from goldens.runtime.asking import Asker
from goldens.runtime.chance import Successes, chance_at_rate, chance_of_so_few
from goldens.runtime.comparisons import compare, drift, errs_as_calibrated
from goldens.runtime.judging import Spent
from tests.endpoint import Endpoint
from tests.goldens.released import plan_on
from tests.metrics.judge.engine.asking import CASE


@pytest.mark.parametrize("seed", range(5))
def test_the_chances_equal_scipys(seed):
    dice = random.Random(seed)
    then_of, now_of = dice.randint(5, 3000), dice.randint(5, 3000)
    then, now = int(0.8 * then_of), int(0.78 * now_of)
    fisher = stats.fisher_exact([[now, now_of - now], [then, then_of - then]], "less").pvalue
    assert chance_of_so_few([Successes(then, then_of, now, now_of)]) == pytest.approx(fisher)
    assert chance_at_rate(now, now_of, 0.8) == pytest.approx(stats.binom.cdf(now, now_of, 0.8))
    up, down = dice.randint(0, 20), dice.randint(1, 30)
    pairs = (
        [Successes(0, 1, 1, 1)] * up + [Successes(1, 1, 0, 1)] * down + [Successes(1, 1, 1, 1)] * 50
    )
    assert chance_of_so_few(pairs) == pytest.approx(stats.binom.cdf(up, up + down, 0.5))


def test_an_unchanged_application_rarely_fails_and_a_worse_one_mostly_does():
    failed, answers = trials(200, 200)
    assert (failed <= 0.02, answers < 2.2) == (True, True)
    assert trials(200, 60, spoiled=0.1)[0] >= 0.6


def always(then, now):
    """An application and a judge that give each input the same verdict every time."""
    questions = [
        {"golden": n, "passed": 5 * ok, "of": 5, "held_out": False} for n, ok in enumerate(then)
    ]
    plan = {"stated_baseline": None, "questions": questions}
    return compare(plan, lambda count: {n: [ok] * count for n, ok in enumerate(now)})


def test_repeats_of_the_same_answers_do_not_make_a_drop_of_a_reshuffle():
    then = [True] * 80 + [False] * 20
    reshuffled = always(then, [False] * 16 + [True] * 74 + [False] * 10)
    assert (reshuffled.chance < 0.005, reshuffled.alarm) == (True, False)
    assert always(then, [False] * 4 + then[4:]).alarm


@pytest.mark.parametrize(("errors", "usual"), [(1, True), (4, True), (5, False)])
def test_a_calibration_without_errors_allows_for_rare_ones(errors, usual):
    assert errs_as_calibrated({"judge_errors": {"unscored": 0, "of": 40}}, errors, 200) == usual


def test_a_judge_that_grows_lenient_has_drifted_though_it_agrees_as_often():
    tune = [{"golden": n, "acceptable": n < 10, "agreed": n >= 10, "of": 1} for n in range(20)]
    assert drift({"tune": tune}, dict.fromkeys(range(20), True)).alarm


def test_a_new_answer_never_inherits_the_old_ones_tool_calls():
    golden = {
        "name": "g",
        "input": "Q",
        "retrieval_context": ["P"],
        "tools_called": [{"name": "t"}],
    }
    new = answered(lambda question: f"{question}!", golden)
    assert (new["actual_output"], new["retrieval_context"], new["tools_called"]) == (
        "Q!",
        ["P"],
        [],
    )
    with pytest.raises(TypeError, match="returned None"):
        answered(lambda question: None, golden)


def test_a_conversation_is_asked_up_to_the_users_last_turn():
    async def reply(turns):
        return f"After {len(turns)}"

    said = [{"role": role, "content": "."} for role in ["user", "assistant"] * 2]
    assert answered(reply, {"name": "g", "turns": said})["turns"] == [
        *said[:3],
        {"role": "assistant", "content": "After 3"},
    ]


def test_an_async_application_keeps_one_event_loop():
    loops = set()

    async def reply(question):
        loops.add(asyncio.get_running_loop())
        return question

    with Endpoint() as endpoint:
        plan = plan_on(endpoint) | {"threshold": 0.5}
        asker = Asker(plan, {n: CASE | {"name": n} for n in "ab"}, reply, Spent())
        with asker.runner:
            asker.ask(1)
            assert asker.ask(2) == {"a": [True, True], "b": [True, True]}
    assert len(loops) == 1


def test_an_application_may_return_tool_call_objects_and_none_for_no_passages():
    class ToolCall(BaseModel):
        name: str
        output: str | None = None

    given = {"actual_output": "A", "retrieval_context": None, "tools_called": [ToolCall(name="t")]}
    new = answered(lambda question: given, {"name": "g", "input": "Q", "retrieval_context": ["P"]})
    assert (new["tools_called"], new["retrieval_context"]) == ([{"name": "t"}], ["P"])
