"""What a policy's judges send: by default, and after a test has found what the endpoint takes."""

import pytest

from goldsmith_core.errors import Refused
from metrics.judge.definitions import outdated
from metrics.judge.engine.definition import Model
from metrics.judge.model_names import listed_prices
from metrics.judge.models import Policy
from metrics.judge.policies import find_policy
from metrics.runs.jobs.policy_tests import try_policy
from metrics.runs.runs import start_run
from tests.endpoint import Reply
from tests.judging import geval, policy_on, work
from tests.metrics.judge.engine.asking import with_logprobs


def on(endpoint, provider, model="house", **settings):
    address = endpoint.url if provider == "openai" else endpoint.root
    return policy_on(endpoint, provider=provider, model=model, base_url=address, **settings)


def sent(request):
    """The temperature, how many log probabilities, and whether there is a schema."""
    body = request.body | request.body.get("generationConfig", {}) | request.body.get("options", {})
    schemas = {"response_format", "output_config", "responseSchema", "format"}
    return body.get("temperature"), body.get("top_logprobs", 0), bool(schemas & body.keys())


def refusing(*names, most_logprobs=20):
    def vet(body):
        if name := next((name for name in names if name in body), None):
            return Reply(f"Unsupported parameter: '{name}'.", status=400)
        if body.get("top_logprobs", 0) > most_logprobs:
            return Reply(f"top_logprobs must be at most {most_logprobs}.", status=400)
        return None

    return vet


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("openai", "gpt-4o-mini", (0, 20, False)),
        ("openai", "gpt-4.1-2025-04-14", (0, 20, True)),
        ("openai", "openai/gpt-4o-mini", (0, 20, True)),
        ("openai", "openai/gpt-5.4", (None, 5, True)),
        ("openai", "o3", (None, 0, False)),
        ("openai", "house", (0, 0, False)),
        ("azure", "gpt-4o", (0, 5, True)),
        ("azure", "o3-mini", (None, 0, True)),
        ("anthropic", "claude-opus-4-5-20251101", (0, 0, True)),
        ("anthropic", "claude-opus-5", (None, 0, True)),
        ("anthropic", "house", (0, 0, False)),
        ("gemini", "gemini-2.5-flash", (0, 0, True)),
        ("gemini", "gemini-3-pro-preview", (None, 0, True)),
        ("gemini", "gemini-3.9-unlisted", (None, 0, True)),
        ("ollama", "house", (0, 0, True)),
    ],
)
def test_the_defaults_suit_the_model(team, endpoint, provider, model, expected):
    on(endpoint, provider, model)
    team.add_case()
    assert work(start_run(geval(team))).scored == 1
    assert list(map(sent, endpoint.requests)) == [expected]


def test_gemini_3_gets_a_temperature_that_was_asked_for(endpoint):
    try_policy(on(endpoint, "gemini", "gemini-3-pro-preview", temperature=0.5))
    assert sent(endpoint.requests[0])[0] == 0.5


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("gpt-4.1-2025-04-14", "gpt-4.1"),
        ("openai/gpt-4o-mini", "gpt-4o-mini"),
        ("claude-opus-4-5-20251101", "claude-opus-4-5"),
        ("anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
    ],
)
def test_a_dated_or_prefixed_name_has_its_models_price(name, listed):
    prices = [listed_prices(Model(provider="openai", name=each)) for each in (name, listed)]
    assert prices[0] == prices[1] is not None


def test_prices_come_from_deepevals_list_where_it_has_them():
    assert listed_prices(Model(provider="openai", name="gpt-4o-mini")) == (0.15, 0.6)
    assert listed_prices(Model(provider="openai", name="unheard-of")) is None


@pytest.mark.parametrize("provider", ["openai", "azure", "anthropic", "gemini", "ollama"])
def test_a_policy_that_works_is_tested_with_one_real_call(endpoint, provider):
    tried = on(endpoint, provider)
    assert try_policy(tried)["score"] == 0.8
    endpoint.answer = lambda prompt: Reply(status=401)
    with pytest.raises(Refused, match="key refused"):
        try_policy(tried)
    assert len(endpoint.requests) == 2


def test_a_model_that_fails_a_right_answer_is_not_said_to_work(endpoint):
    endpoint.answer = lambda prompt: 1
    summary = try_policy(find_policy("house"))["summary"]
    assert "answered, but judged wrongly" in summary
    assert "works" not in summary


@pytest.mark.parametrize(
    ("provider", "vet", "expected"),
    [
        ("azure", refusing("temperature", "logprobs"), (None, 0, True)),
        ("azure", refusing(), (0, 5, True)),
        ("openai", refusing(most_logprobs=5), (0, 5, True)),
        ("openai", refusing("response_format"), (0, 20, False)),
        ("openai", lambda body: "logprobs" in body and Reply(status=500), (0, 0, True)),
        ("anthropic", refusing("temperature", "output_config"), (None, 0, False)),
    ],
)
def test_a_test_finds_what_the_endpoint_takes_and_the_hash_holds_it(
    team, endpoint, provider, vet, expected
):
    endpoint.vet = vet
    endpoint.answer = lambda prompt: with_logprobs('{"reason": "ok", "score": ', "8", "}")
    try_policy(on(endpoint, provider))
    on(endpoint, provider, concurrency=2)
    team.add_case()
    endpoint.requests = []
    run = work(start_run(geval(team)))
    assert (run.scored, list(map(sent, endpoint.requests))) == (1, [expected])
    assert run.judge.built["model"]["sends"] == {
        "temperature": expected[0] is not None,
        "top_logprobs": expected[1],
        "structured": expected[2],
    }


def test_an_untested_deployment_of_a_reasoning_model_is_scored_all_the_same(team, endpoint):
    endpoint.vet = refusing("temperature")
    assert on(endpoint, "azure").api_version >= "2024-12-01-preview"
    team.add_cases(3)
    first = work(start_run(geval(team)))
    assert "Unsupported parameter: 'temperature'" in first.why
    second = work(first.successor)
    assert (str(second.judge), second.state, second.scored) == ("helper@2", "done", 3)


@pytest.mark.parametrize(("provider", "model"), [("openai", "house"), ("azure", "gpt-4o")])
def test_a_stored_judge_outlives_a_test_of_its_policy_and_repeated_commands(
    team, endpoint, provider, model
):
    on(endpoint, provider, model)
    Policy.objects.update(sends=None, api_version="2024-10-21" * (provider == "azure"))
    team.add_case()
    judge = work(start_run(geval(team))).judge
    try_policy(on(endpoint, provider, model))
    assert geval(team) == judge
    assert "sends" not in judge.built["model"]


def test_a_judge_with_scores_keeps_its_requests_when_its_policy_learns_others(team, endpoint):
    team.add_case()
    work(start_run(geval(team)))
    team.add_case()
    endpoint.vet = refusing("temperature")
    try_policy(find_policy("house"))
    run = work(start_run(team.project.judges.get()))
    assert (run.state, run.successor, outdated(run.judge)) == ("stopped", None, [])
    assert sent(endpoint.requests[-1])[0] == 0
    assert work(start_run(geval(team))).scored == 2
