"""Ollama is never left to cut a prompt short."""

import json

import pytest

from metrics.judge.engine.decide import decide
from metrics.judge.engine.definition import Sends
from metrics.judge.engine.failures import ErrorCause
from tests.endpoint import Endpoint, Reply, scored
from tests.metrics.judge.engine.asking import CASE, connected, decision_on, defined

TRAINED_FOR = 65_536


def like_ollama(body):
    """As version 0.24 answers. A digit is a token, and so are four other characters."""
    prompt = body["messages"][0]["content"]
    digits = sum(map(str.isdigit, prompt))
    context = min(body["options"].get("num_ctx", 4096), TRAINED_FOR)
    if digits + (len(prompt) - digits) // 4 <= context:
        return scored(2)
    if body.get("truncate", True):
        return scored(10, "The steps were cut off.")
    return Reply(status=400, body='{"error":"the input length exceeds the context length"}')


def decisions_on(*inputs, sends):
    async def in_turn(made):
        return [await decide(definition, made, CASE | {"input": text}) for text in inputs]

    with Endpoint(vet=like_ollama) as endpoint:
        definition = defined(endpoint, "ollama")
        model = definition.model.model_copy(update={"sends": sends})
        definition = definition.model_copy(update={"model": model})
        return connected(definition, in_turn), [request.body for request in endpoint.requests]


@pytest.mark.parametrize("sends", [None, Sends(temperature=True, structured=True)])
@pytest.mark.parametrize(
    ("text", "score", "cause"),
    [
        ("word " * 5000, 0.2, None),
        ("7" * 30_000, 0.2, None),
        ("7" * 70_000, None, ErrorCause.TOO_LONG),
    ],
    ids=["prose", "digits", "too long"],
)
def test_the_context_is_made_to_fit_or_the_case_is_unscored(sends, text, score, cause):
    [decision], bodies = decisions_on(text, sends=sends)
    assert (decision.score, decision.cause) == (score, cause)
    assert all(body["truncate"] is body["shift"] is False for body in bodies)


def test_the_context_does_not_shrink_again_and_so_reload_the_model():
    _, bodies = decisions_on("Hi", "word " * 5000, "Hi", sends=Sends(temperature=True))
    assert [body["options"]["num_ctx"] for body in bodies] == [8192, 16_384, 16_384]


@pytest.mark.parametrize(("read", "score"), [(4096, None), (2050, None), (4000, 0.9)])
def test_a_prompt_that_was_cut_on_the_openai_style_path_gives_no_score(read, score):
    choices = [{"message": {"content": scored(9).text}}]
    body = {"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": read}, "choices": choices}
    assert decision_on(Reply(body=json.dumps(body))).score == score
