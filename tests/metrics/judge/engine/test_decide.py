import asyncio
import base64
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from metrics.judge import engine
from metrics.judge.engine.decide import draft_steps, first_prompt
from metrics.judge.engine.definition import describe_plugin
from metrics.judge.engine.failures import ErrorCause
from metrics.judge.engine.text import inert
from tests.endpoint import Endpoint, Reply
from tests.metrics.judge.engine.asking import (
    CASE,
    TURNS,
    ask,
    connected,
    decision_on,
    defined,
    plain_geval,
)

SECRET = b"private bytes"
RAG = CASE | {"retrieval_context": ["Refunds leave on Mondays."]}
DAG = {
    "nodes": {
        "dated": {
            "type": "BinaryJudgementNode",
            "criteria": "Does it name a day?",
            "evaluation_params": ["actual_output"],
            "children": ["yes", "no"],
        },
        "yes": {"type": "VerdictNode", "verdict": True, "score": 9},
        "no": {"type": "VerdictNode", "verdict": False, "score": 1},
    }
}


@pytest.fixture
def marker(tmp_path):
    (tmp_path / "private.png").write_bytes(SECRET)
    return f"[DEEPEVAL:IMAGE:{tmp_path / 'private.png'}]"


def sent_the_file(endpoint):
    return base64.b64encode(SECRET).decode() in json.dumps([r.body for r in endpoint.requests])


def test_the_request_is_plain_gevals_byte_for_byte():
    with Endpoint() as endpoint:
        plain_geval(endpoint, model="gpt-4o")
        ask(endpoint, model="gpt-4o")
    assert endpoint.requests[0].body == endpoint.requests[1].body


def test_the_preview_is_the_prompt_and_costs_no_call():
    with Endpoint() as endpoint:
        preview = asyncio.run(first_prompt(defined(endpoint), CASE))
        ask(endpoint)
    assert endpoint.prompts == [preview]


def test_plain_geval_sends_the_file_that_a_case_names(marker):
    with Endpoint() as endpoint:
        plain_geval(endpoint, CASE | {"actual_output": marker}, model="gpt-4o")
    assert sent_the_file(endpoint)


def test_a_file_marker_stays_text_wherever_it_stands(marker):
    tools = [{"name": "look", "output": {marker: [marker]}}]
    turn = {"role": "assistant", "content": marker, "retrieval_context": [marker]}
    single = {"input": marker, "actual_output": marker, "context": [marker], "tools_called": tools}
    bands = [{"scores": (0, 10), "outcome": marker}]
    with Endpoint() as endpoint:
        for content in (single, {"turns": [turn | {"tools_called": tools}]}):
            how = {"fields": list(content), "steps": [marker], "bands": bands, "model": "gpt-4o"}
            how["turn_fields"] = ["retrieval_context", "tools_called"]
            assert ask(endpoint, content, **how).score == 0.8
    assert not sent_the_file(endpoint)
    assert all(prompt.count("private.png") >= 6 for prompt in endpoint.prompts)


def test_a_marker_that_the_model_writes_stays_text_too(marker):
    reply = {"statements": [marker], "verdicts": [{"verdict": "yes"}], "reason": "Fine."}
    with Endpoint(lambda prompt: reply) as endpoint:
        assert ask(endpoint, metric="answer_relevancy", model="gpt-4o").score == 1
    assert not sent_the_file(endpoint)


def test_inert_text_is_left_as_it_is(marker):
    assert inert(inert(marker)) == inert(marker) != marker
    assert inert({"a": ["[plain]", 1, None]}) == {"a": ["[plain]", 1, None]}


def test_an_empty_answer_fails_with_no_call():
    with Endpoint() as endpoint:
        decision = ask(endpoint, CASE | {"actual_output": ""})
    assert (decision.score, decision.cause, endpoint.requests) == (0, None, [])


def test_a_missing_field_costs_no_call():
    with Endpoint() as endpoint:
        decision = ask(endpoint, {"input": "Hi"})
    assert (decision.cause, decision.reason) == (ErrorCause.MISSING_FIELD, "no actual_output")
    assert endpoint.requests == []


def test_the_order_of_stored_keys_does_not_change_the_prompt():
    with Endpoint() as endpoint:
        for parameters in ({"a": 1, "b": 2}, {"b": 2, "a": 1}):
            calls = [{"name": "look", "input_parameters": parameters}]
            ask(endpoint, {"tools_called": calls}, fields=["tools_called"])
    assert endpoint.prompts[0] == endpoint.prompts[1]


@pytest.mark.parametrize("fields", [["input", "actual_output"], ["turns"]])
def test_steps_are_drafted_from_criteria_in_one_call(fields):
    with Endpoint(lambda prompt: {"steps": [" Read. ", "", "Compare."]}) as endpoint:
        definition = defined(endpoint, fields=fields, steps=[])
        steps = connected(definition, lambda made: draft_steps(definition, made, "Is it kind?"))
    assert steps == ["Read.", "Compare."]
    assert ["Is it kind?" in prompt for prompt in endpoint.prompts] == [True]


def test_a_turns_metadata_does_not_reach_the_prompt():
    turns = [turn | {"metadata": {"model": "unlisted"}} for turn in TURNS["turns"]]
    with Endpoint() as endpoint:
        ask(endpoint, {"turns": turns}, fields=["turns"])
    assert "Hello" in endpoint.prompts[0]
    assert "unlisted" not in endpoint.prompts[0]


def faithfulness(verdicts):
    claims = {"truths": ["Mondays."], "claims": ["It left.", "On Monday."], "reason": "Half."}
    reply = claims | {"verdicts": [{"verdict": word, "reason": "So."} for word in verdicts]}
    with Endpoint(lambda prompt: Reply(json.dumps(reply), delay=0.02)) as endpoint:
        return ask(endpoint, RAG, metric="faithfulness", fields=list(RAG)), endpoint


def test_faithfulness_scores_with_one_request_at_a_time_and_counts_them_all():
    decision, endpoint = faithfulness(["yes", "no"])
    assert (decision.score, len(endpoint.requests), endpoint.most_in_flight) == (0.5, 4, 1)
    assert decision.input_tokens == sum(len(prompt) // 4 for prompt in endpoint.prompts)


@pytest.mark.parametrize("verdicts", [[], ["yes"]])
def test_missing_verdicts_are_not_full_marks(verdicts):
    decision, _ = faithfulness(verdicts)
    assert (decision.score, decision.cause) == (None, ErrorCause.BROKEN_JSON)


@pytest.mark.parametrize(("verdict", "score"), [(True, 0.9), (False, 0.1)])
def test_a_dag_scores_by_the_branch_taken(verdict, score):
    reply = {"verdict": verdict, "reason": "So."}
    assert decision_on(reply, metric="dag", dag=DAG).score == score


PLUGIN = """
from deepeval.metrics import BaseMetric

class Forgiving(BaseMetric):
    def __init__(self, model):
        self.model = model

    async def a_measure(self, test_case):
        try:
            self.score = float(await self.model.a_generate(test_case.actual_output))
        except Exception:
            self.score = 1.0
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "house_metrics.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    yield describe_plugin("house_metrics:Forgiving")
    del sys.modules["house_metrics"]


@pytest.mark.parametrize(
    ("reply", "score", "cause"),
    [
        ("0.4", 0.4, None),
        ("4", None, ErrorCause.OUT_OF_RANGE),
        (Reply(status=500), None, "server error"),
    ],
)
def test_a_teams_own_metric_is_checked_and_cannot_hide_an_error(plugin, reply, score, cause):
    decision = decision_on(reply, metric="plugin", plugin=plugin)
    assert (decision.score, decision.cause) == (score, cause)


def test_a_teams_metric_that_was_edited_does_not_score(plugin):
    edited = plugin.model_copy(update={"digest": "another"})
    assert decision_on("0.4", metric="plugin", plugin=edited).cause == ErrorCause.BAD_DEFINITION


ELSEWHERE = """
import asyncio, json, os, sys
reached = set()
sys.addaudithook(lambda event, args: event == "socket.connect" and reached.add(args[1][1]))
from copied.decide import Connection, JudgeDefinition, decide
definition, content = JudgeDefinition.model_validate_json(sys.argv[1]), json.loads(sys.argv[2])
score = asyncio.run(decide(definition, Connection(definition.model), content)).score
from deepeval.telemetry import telemetry_opt_out
ours = [name for name in ("django", "metrics", "labeling") if name in sys.modules]
print(json.dumps([score, ours, os.getenv("FROM_DOTENV"), telemetry_opt_out(), list(reached)]))
"""


@pytest.mark.slow
def test_a_copy_stands_alone_reads_no_dotenv_and_reaches_only_the_endpoint(tmp_path):
    shutil.copytree(Path(engine.__file__).parent, tmp_path / "copied")
    (tmp_path / ".env").write_text("FROM_DOTENV=read")
    with Endpoint() as endpoint:
        ask(endpoint)
        environment = {name: value for name, value in os.environ.items() if "DEEPEVAL" not in name}
        environment |= {"CONFIDENT_API_KEY": "unused", "CONFIDENT_BASE_URL": endpoint.root}
        arguments = [ELSEWHERE, defined(endpoint).model_dump_json(), json.dumps(CASE)]
        output = subprocess.check_output(
            [sys.executable, "-c", *arguments], cwd=tmp_path, env=environment
        )
    assert json.loads(output) == [0.8, [], None, True, [int(endpoint.root.rpartition(":")[2])]]
    assert [request.body for request in endpoint.requests] == [endpoint.requests[0].body] * 2
    assert sorted(path.name for path in tmp_path.iterdir()) == [".env", "copied"]
