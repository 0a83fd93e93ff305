import asyncio
import json
import time
from email.utils import formatdate

import pytest

from metrics.judge.engine.decide import decide
from metrics.judge.engine.failures import ErrorCause
from tests.endpoint import Endpoint, Reply, scored
from tests.metrics.judge.engine.asking import CASE, ask, connected, decision_on, defined

PROVIDERS = ["openai", "azure", "anthropic", "gemini", "ollama"]
AMBIENT = [
    *("OPENAI_API_KEY", "OPENAI_ORG_ID", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "OLLAMA_API_KEY"),
]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_provider_gives_score_tokens_and_the_model_that_answered(provider):
    with Endpoint() as endpoint:
        decision = ask(endpoint, provider=provider)
    assert (decision.score, decision.cause) == (0.8, None)
    assert decision.model.endswith("-0001")
    assert decision.input_tokens == len(endpoint.prompts[0]) // 4
    assert decision.output_tokens > 0


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("key", ["", "the-named-key"])
def test_only_the_named_key_is_sent(provider, key, monkeypatch):
    for name in AMBIENT:
        monkeypatch.setenv(name, "ambient-secret")
    with Endpoint() as endpoint:
        ask(endpoint, provider=provider, key=key)
    sent = json.dumps(vars(endpoint.requests[0]))
    assert "ambient-secret" not in sent
    assert sent.count("the-named-key") == bool(key)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_redirect_does_not_take_the_key_elsewhere(provider):
    with Endpoint() as other:
        moved = Reply(status=307, headers={"Location": f"{other.url}/chat/completions"})
        decision = decision_on(moved, provider=provider, key="the-named-key")
    assert (other.requests, decision.cause) == ([], ErrorCause.UNKNOWN_MODEL)


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=401), ErrorCause.BAD_KEY),
        (Reply(status=429), ErrorCause.RATE_LIMITED),
        (Reply(status=500), ErrorCause.SERVER_ERROR),
        (Reply(hang_up=True), ErrorCause.CONNECTION_LOST),
    ],
)
def test_a_failed_request_is_named_and_made_once(provider, reply, cause):
    with Endpoint(lambda prompt: reply) as endpoint:
        decision = ask(endpoint, provider=provider)
    assert (decision.score, decision.cause, len(endpoint.requests)) == (None, cause, 1)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_endpoint_that_has_gone_is_unreachable(provider):
    with Endpoint() as endpoint:
        pass
    assert ask(endpoint, provider=provider).cause == ErrorCause.UNREACHABLE


def test_a_hang_is_a_timeout():
    assert decision_on(scored(8, delay=600), timeout=0.2).cause == ErrorCause.TIMEOUT


def test_retry_after_is_read_as_seconds_or_as_a_date():
    def waited(value):
        return decision_on(Reply(status=429, headers={"Retry-After": value})).retry_after

    assert waited("7") == 7
    assert 3000 < waited(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert waited("soon") is None


@pytest.mark.parametrize("reply", [Reply("sk-9876 is odd", status=400), scored(5, "Saw sk-9876")])
def test_a_key_quoted_back_is_not_kept(reply):
    reason = decision_on(reply, key="sk-9876").reason
    assert "[key]" in reason
    assert "sk-9876" not in reason


def test_a_reply_without_usage_still_scores():
    body = {"choices": [{"message": {"content": '{"score": 6, "reason": "Fine."}'}}]}
    assert decision_on(Reply(body=json.dumps(body))).score == 0.6


def test_log_probabilities_are_asked_only_of_models_known_to_have_them():
    with Endpoint() as endpoint:
        ask(endpoint, model="gpt-4o")
        ask(endpoint, model="house")
    assert [request.body.get("logprobs") for request in endpoint.requests] == [True, None]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_calls_in_flight_together_keep_their_own_results(provider):
    def answer(prompt):
        score = int(prompt.split("number ")[1][0])
        return scored(score, delay=(9 - score) / 100)

    async def together(connection):
        cases = [CASE | {"actual_output": f"number {n}"} for n in range(10)]
        return await asyncio.gather(*(decide(definition, connection, case) for case in cases))

    with Endpoint(answer) as endpoint:
        definition = defined(endpoint, provider)
        decisions = connected(definition, together)
    assert [decision.score for decision in decisions] == [n / 10 for n in range(10)]


def test_anthropic_is_sent_a_temperature_only_for_models_known_to_take_one():
    with Endpoint() as endpoint:
        ask(endpoint, provider="anthropic", model="claude-haiku-4-5")
        ask(endpoint, provider="anthropic", model="house")
    assert [request.body.get("temperature") for request in endpoint.requests] == [0, None]
