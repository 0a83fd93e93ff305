"""What an operator sets on a policy reaches the endpoint."""

import pytest

from metrics.judge.models import Policy
from metrics.runs.jobs.model_calls import connected
from tests.commands import attempt, run
from tests.endpoint import Endpoint
from tests.judging import geval

pytestmark = pytest.mark.django_db


def request_of(provider, *options, path=""):
    """The last request that testing such a policy makes."""
    with Endpoint() as endpoint:
        named = ["--provider", provider, "--model", "house", "--base-url", endpoint.root + path]
        run("policy", "add", "own", *named, *options)
        assert run("policy", "test", "own")["score"] == 0.8
    return endpoint.requests[-1]


@pytest.mark.parametrize(
    ("provider", "typed", "asked"),
    [
        ("azure", "/openai/v1/", "/openai/deployments/house/chat/completions"),
        ("azure", "/openai/deployments/house", "/openai/deployments/house/chat/completions"),
        ("anthropic", "/v1", "/v1/messages"),
        ("anthropic", "/v1/team/anthropic/v1/messages", "/v1/team/anthropic/v1/messages"),
        ("gemini", "/v1beta", "/v1/models/house:generateContent"),
        ("ollama", "/v1", "/api/chat"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
    ],
)
def test_an_address_may_end_in_the_providers_path(provider, typed, asked):
    assert request_of(provider, path=typed).path.partition("?")[0] == asked


@pytest.mark.parametrize(
    ("provider", "sent"),
    [
        ("openai", lambda b: (b["reasoning_effort"], b["max_tokens"])),
        ("azure", lambda b: (b["reasoning_effort"], b["max_completion_tokens"])),
        ("anthropic", lambda b: (b["output_config"]["effort"], b["max_tokens"])),
        ("ollama", lambda b: (b["think"], b["options"]["num_predict"])),
        (
            "gemini",
            lambda b: (
                *map(str.lower, b["generationConfig"]["thinkingConfig"].values()),
                b["generationConfig"]["maxOutputTokens"],
            ),
        ),
    ],
)
def test_effort_tokens_and_headers_are_sent(provider, sent, monkeypatch):
    monkeypatch.setenv("GATEWAY_KEY", "hush")
    request = request_of(
        provider,
        *("--reasoning-effort", "low", "--max-tokens", "700"),
        *("--header", "X-Team=support=eu", "--header-env", "Gateway-Auth=GATEWAY_KEY"),
    )
    assert sent(request.body) == ("low", 700)
    assert (request.headers["x-team"], request.headers["gateway-auth"]) == ("support=eu", "hush")
    assert "hush" not in str(Policy.objects.values())


def test_each_is_part_of_a_judges_hash(team):
    hashes = set()
    for options in ([], ["--reasoning-effort", "low"], ["--max-tokens", "9"], ["--header", "A=b"]):
        run("policy", "add", "own", "--provider", "ollama", "--model", "house", *options)
        hashes.add(geval(team, policy="own").hash)
    assert len(hashes) == 4


def test_a_header_that_holds_a_key_is_neither_stored_nor_repeated():
    named = ["--provider", "ollama", "--model", "house", "--header", "Gateway-Auth=hush"]
    refused = attempt("policy", "add", "own", *named)
    assert ("--header-env" in refused.stderr, "hush" in refused.output) == (True, False)
    assert not Policy.objects.exists()


def test_a_single_call_waits_as_long_as_the_policy_says():
    run("policy", "add", "own", "--provider", "ollama", "--model", "house", "--timeout", "600")

    async def timeout(connection):
        return connection.timeout

    assert connected(Policy.objects.get(), timeout) == 600


def test_under_compose_ollama_is_the_hosts(settings):
    settings.OLLAMA_URL = "http://host.docker.internal:11434"
    saved = run("policy", "add", "own", "--provider", "ollama", "--model", "house")
    assert saved["base_url"] == settings.OLLAMA_URL
