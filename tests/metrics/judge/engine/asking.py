"""Short ways to put one case to the engine, and to plain GEval for comparison."""

import asyncio
import math

from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decide import decide
from metrics.judge.engine.definition import JudgeDefinition, Model
from tests.endpoint import Endpoint, Reply

CASE = {"input": "Where is my refund?", "actual_output": "It left us on Monday."}
TURNS = {"turns": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]}


def defined(endpoint, provider="openai", model="house", **changes):
    address = endpoint.url if provider == "openai" else endpoint.root
    parts = {
        "name": "support",
        "model": Model(provider=provider, name=model, base_url=address, api_version="2024-10-21"),
        "fields": ["input", "actual_output"],
        "steps": ["Check the answer."],
        "bands": [{"scores": (0, 5), "outcome": "bad"}, {"scores": (6, 10), "outcome": "good"}],
        "deepeval": "4.3.1",
    }
    return JudgeDefinition(**parts | changes)


def connected(definition, work, key="", timeout=60):
    async def run():
        connection = Connection(definition.model, key, timeout)
        try:
            return await work(connection)
        finally:
            await connection.close()

    return asyncio.run(run())


def ask(endpoint, content=CASE, key="", timeout=60, **changes):
    definition = defined(endpoint, **changes)
    return connected(definition, lambda made: decide(definition, made, content), key, timeout)


def decision_on(reply, content=CASE, **changes):
    with Endpoint(lambda prompt: reply) as endpoint:
        return ask(endpoint, content, **changes)


def plain_geval(endpoint, content=CASE, model="house"):
    from deepeval.metrics import GEval
    from deepeval.metrics.g_eval import Rubric
    from deepeval.models import OpenAIModel
    from deepeval.test_case import LLMTestCase, SingleTurnParams

    metric = GEval(
        name="support",
        evaluation_params=[SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT],
        evaluation_steps=["Check the answer."],
        rubric=[
            Rubric(score_range=(0, 5), expected_outcome="bad"),
            Rubric(score_range=(6, 10), expected_outcome="good"),
        ],
        model=OpenAIModel(model, api_key="unset", base_url=endpoint.url),
        async_mode=False,
    )
    return metric.measure(LLMTestCase(**content), _show_indicator=False)


def with_logprobs(*tokens):
    """Each token is its text, or a dict of probabilities whose first key is the one written."""
    entries = []
    for token in tokens:
        weights = token if isinstance(token, dict) else {token: 1}
        listed = [{"token": text, "logprob": math.log(p)} for text, p in weights.items()]
        entries.append({**listed[0], "top_logprobs": listed})
    return Reply("".join(entry["token"] for entry in entries), logprobs=entries)
