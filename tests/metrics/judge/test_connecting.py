"""An operator connects a model in the browser, and can send no secret anywhere with it."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from accounts.members import set_operator
from goldsmith_core.errors import Refused
from metrics.judge.engine.failures import Unscored
from metrics.judge.models import Policy
from metrics.judge.pasted_keys import key_for
from metrics.judge.policies import PolicySpec, key_variable, save_policy
from tests.commands import attempt, run
from tests.endpoint import Endpoint, Reply
from tests.judging import geval

KEY = "sk-pasted-MARK"
PAGE, CALL = "/p/support/judges/models/connect/", "/api/v1/projects/support/policies/"
MODEL = {"name": "mine", "provider": "openai", "model": "small", "base_url": "https://a.example/v1"}


@pytest.fixture
def operator(team, settings, tmp_path):
    settings.HOME, settings.REDIS_URL = tmp_path, ""
    set_operator(team.lead.user, True)
    return team.lead


def its_key(name="mine"):
    policy = Policy.objects.get(name=name)
    return key_for(policy, policy.as_model())


def test_a_lead_only_picks_a_policy_until_the_command_line_names_them(team):
    assert team.pages(team.lead).get(PAGE).status_code == 404
    assert team.api(team.lead).post(CALL, MODEL).status_code == 404
    assert run("operator", team.lead.user.email) == {"operators": [team.lead.user.email]}
    assert team.api(team.lead).post(CALL, MODEL).status_code == 201
    assert run("operator", team.lead.user.email, "--remove") == {"operators": []}


def test_an_account_that_a_lead_may_hold_cannot_be_made_an_operator(team):
    team.first.user.address_is_proven = False
    team.first.user.save()
    assert "reset-link" in attempt("operator", team.first.user.email).stderr


def test_a_pasted_key_is_on_no_page_and_stays_only_with_its_address(team, operator, tmp_path):
    pages, api = team.pages(operator), team.api(operator)
    shown = [
        pages.post(PAGE, MODEL | {"key": KEY, "input_price": 1}).text,  # refused: one price
        pages.post(PAGE, MODEL | {"key": KEY, "ollama": ""}).text,
        pages.post(PAGE, MODEL | {"key": KEY}, follow=True).text,
        pages.get(f"{PAGE}?name=mine").text,
        api.post(CALL, MODEL | {"model": "large"}).content.decode(),
        api.get("/api/v1/projects/support/audit/").content.decode(),
    ]
    assert not any(KEY in text for text in shown)
    policy = Policy.objects.get()
    assert (its_key(), policy.model, key_variable(geval(team, policy="mine"))) == (
        KEY,
        "large",
        "JUDGE_API_KEY",
    )
    elsewhere = policy.as_model().model_copy(update={"base_url": "https://b.example/v1"})
    with pytest.raises(Unscored, match="no key for this address"):
        key_for(policy, elsewhere)
    moved = MODEL | {"base_url": elsewhere.base_url}
    assert "Paste the key again" in api.post(CALL, moved).content.decode()
    assert its_key() == KEY
    save_policy(PolicySpec(**moved))
    assert (its_key(), list(tmp_path.glob("keys/*"))) == ("", [])


@pytest.mark.parametrize("change", [{"base_url": "https://b.example"}, {"provider": "anthropic"}])
def test_the_browser_never_names_a_variable_or_moves_one(team, operator, monkeypatch, change):
    monkeypatch.setenv("SERVER_SECRET", "hush")
    api = team.api(operator)
    api.post(CALL, MODEL | {"name": "new", "key_env": "SERVER_SECRET"})
    assert its_key("new") == ""
    save_policy(PolicySpec(**MODEL, key_env="SERVER_SECRET", per_minute=7))
    assert api.post(CALL, MODEL | change).status_code == 400
    changed = api.post(CALL, MODEL | {"model": "large"}).json()
    assert (changed["key_env"], changed["per_minute"]) == ("SERVER_SECRET", 7)


def test_a_variable_never_follows_a_judge_to_the_address_that_its_policy_had(team, operator):
    api = team.api(operator)
    api.post(CALL, MODEL)
    judge = geval(team, policy="mine")
    assert api.post(CALL, MODEL | {"base_url": ""}).json()["key_env"] == "OPENAI_API_KEY"
    judge.policy.refresh_from_db()
    assert key_variable(judge) == "JUDGE_API_KEY"
    with pytest.raises(Unscored, match="no key for this address"):
        key_for(judge.policy, judge.definition.model)


def test_no_key_is_pasted_where_workers_may_be_elsewhere(team, operator, settings):
    api = team.api(operator)
    settings.REDIS_URL = "redis://elsewhere.example"
    assert "--key-env" in api.post(CALL, MODEL | {"key": KEY}).content.decode()
    assert not Policy.objects.exists()


def test_a_redirect_does_not_take_the_key_along(team, operator, endpoint):
    from metrics.runs.jobs.policy_tests import try_policy

    with Endpoint() as other:
        endpoint.answer = lambda _: Reply(status=307, headers={"Location": f"{other.url}/chat"})
        team.api(operator).post(CALL, MODEL | {"base_url": endpoint.url, "key": KEY})
        with pytest.raises(Refused) as refusal:
            try_policy(Policy.objects.get(name="mine"))
    assert endpoint.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert (other.requests, KEY in str(refusal.value)) == ([], False)


def test_ollamas_models_are_offered_when_asked(team, operator):
    class Ollama(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/api/tags" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"models": [{"name": "small:1b"}]}).encode())

    pages = team.pages(operator)
    with HTTPServer(("127.0.0.1", 0), Ollama) as server:
        Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        shown = pages.post(PAGE, {"ollama": "", "base_url": address}).text
    assert 'name="model" value="small:1b"' in shown
    assert "No Ollama server answers" in pages.post(PAGE, {"ollama": ""}).text
    assert not Policy.objects.exists()
