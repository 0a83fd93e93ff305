import asyncio
import sys
import time
from contextlib import closing

import pytest
from pydantic import BaseModel

from goldens.runtime.application import AT_ONCE, Application, answered
from goldens.runtime.asking import Asker
from goldens.runtime.judging import Spent
from goldens.runtime.timeout import TimedOut
from tests.endpoint import Endpoint
from tests.goldens.released import plan_on
from tests.metrics.judge.engine.asking import CASE


def asked(function, goldens, seconds=60):
    with closing(Application(function, seconds)) as application:
        return application.answers(goldens, dict.fromkeys(goldens, 0))


def hangs(question):
    try:
        return question == "fine" or time.sleep(60)
    except Exception:
        return "Swallowed."


async def hangs_async(question):
    return question == "fine" or await asyncio.Event().wait()


async def blocks_the_loop(question):
    return hangs(question)


@pytest.mark.parametrize("application", [hangs, hangs_async, blocks_the_loop])
def test_an_application_that_hangs_is_stopped_and_its_input_named(application):
    with pytest.raises(TimedOut, match=r"HUNG: answering 'b' took over 0\.3 seconds"):
        asked(application, {"a": {"input": "fine"}, "b": {"input": "stuck"}}, seconds=0.3)


def test_slices_are_given_to_an_application_that_names_them_and_never_peoples_verdict():
    golden = {"input": "Q", "additional_metadata": {"lang": "de", "gold": {"verdict": "bad"}}}
    new = asked(lambda question, *, slices: str(slices), {"g": golden})
    assert new["g"]["actual_output"] == "{'lang': 'de'}"


def test_a_new_answer_never_inherits_the_old_ones_tool_calls():
    golden = {"input": "Q", "retrieval_context": ["P"], "tools_called": [{"name": "t"}]}
    assert answered(golden, "A") == golden | {"actual_output": "A", "tools_called": []}


def test_an_application_may_return_tool_call_objects_and_none_for_no_passages():
    class ToolCall(BaseModel):
        name: str
        output: str | None = None

    given = {"actual_output": "A", "retrieval_context": None, "tools_called": [ToolCall(name="t")]}
    new = answered({"input": "Q", "retrieval_context": ["P"]}, given)
    assert (new["tools_called"], new["retrieval_context"]) == ([{"name": "t"}], ["P"])


def test_a_conversation_is_asked_up_to_the_users_last_turn():
    said = [{"role": role, "content": "."} for role in ["user", "assistant"] * 2]
    new = asked(lambda turns: f"After {len(turns)}", {"g": {"turns": said}})["g"]
    assert new["turns"] == [*said[:3], {"role": "assistant", "content": "After 3"}]


def test_an_async_application_is_asked_several_inputs_at_once():
    waiting, most = set(), []

    async def reply(question):
        waiting.add(question)
        await asyncio.sleep(0)
        most.append(len(waiting))
        waiting.remove(question)
        return question

    new = asked(reply, {str(n): {"input": str(n)} for n in range(30)})
    assert max(most) == AT_ONCE
    assert all(each["actual_output"] == name for name, each in new.items())


def test_a_plain_function_may_start_its_own_event_loop():
    new = asked(lambda question: asyncio.run(asyncio.sleep(0, "A")), {"g": {"input": "Q"}})
    assert new["g"]["actual_output"] == "A"


def unreliable(question):
    if question == "cancels":
        raise asyncio.CancelledError
    return {"raises": lambda: 1 / 0, "exits": sys.exit, "none": lambda: None}.get(question, str)()


async def unreliable_async(question):
    return unreliable(question)


@pytest.mark.parametrize("application", [unreliable, unreliable_async])
def test_a_crash_stays_with_its_input(application):
    inputs = ["raises", "exits", "cancels", "none", "fine"]
    new = asked(application, {name: {"input": name} for name in inputs})
    kinds = [ZeroDivisionError, SystemExit, asyncio.CancelledError, TypeError, dict]
    assert list(map(type, new.values())) == kinds


def test_an_async_application_keeps_one_event_loop():
    loops = set()

    async def reply(question):
        loops.add(asyncio.get_running_loop())
        return question

    with Endpoint() as endpoint:
        asker = Asker(
            plan_on(endpoint) | {"threshold": 0.5},
            {"a": CASE, "b": CASE | {"input": "B"}},
            Application(reply),
            Spent(),
        )
        with closing(asker.application):
            asker.ask(1)
            assert asker.ask(2) == {"a": [True, True], "b": [True, True]}
    assert len(loops) == 1


def test_a_judge_of_passages_alone_never_scores_the_goldens_old_ones():
    with Endpoint() as endpoint:
        plan = plan_on(endpoint) | {"threshold": 0.5}
        plan["members"][0]["definition"]["fields"] = ["input", "retrieval_context"]
        asker = Asker(
            plan, {"a": CASE | {"retrieval_context": ["Old."]}}, Application(str), Spent()
        )
        with closing(asker.application):
            assert (asker.ask(1), endpoint.requests) == ({"a": []}, [])
