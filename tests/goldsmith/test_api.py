import io
import json

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings

from accounts.bearer import CallLimit
from accounts.tokens import create_token
from goldsmith.api_docs import schema
from tests.blindness.routes import routes
from tests.blindness.world import World


def test_the_schema_is_valid_and_has_every_call(db):
    call_command("spectacular", validate=True, fail_on_warn=True, stdout=io.StringIO())
    calls = sum(len(route.methods) for route in routes() if route.is_api)
    assert sum(map(len, schema()["paths"].values())) == calls - 1  # all but the schema's own


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{", 400),
        ("[]", 400),
        ("[" * 100_000, 400),
        ('{"slug": "\\ud800"}', 400),
        ('"x"' + " " * 3_000_000, 413),
    ],
    ids=["broken", "no object", "too deep", "no character", "too large"],
)
def test_a_bad_body_gets_the_one_error_shape(team, body, status):
    answer = team.api(team.lead).post("/api/v1/projects/", body, content_type="application/json")
    assert (answer.status_code, type(answer.json()["detail"])) == (status, str)


def test_an_unknown_path_gets_the_one_error_shape(team):
    assert team.api(team.lead).get("/api/v1/nothing/").json() == {"detail": "Not found."}


def test_calls_past_the_rate_are_refused_for_that_person_alone(team, monkeypatch):
    monkeypatch.setattr(CallLimit, "THROTTLE_RATES", {"user": "2/day"})
    CallLimit.cache.clear()
    people = [team.first, team.first, team.first, team.second]
    answers = [team.api(member).get("/api/v1/projects/") for member in people]
    assert [answer.status_code for answer in answers] == [200, 200, 429, 200]
    assert answers[2].headers["Retry-After"]


@pytest.fixture
def application(db):
    """The real WSGI application, on the test's own database connection."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.slow
@pytest.mark.both_engines  # each engine rejects different values
def test_schemathesis_finds_no_server_error(application):
    world, statuses = World(0), []
    world.values["assignment"] = [str(world.label(world.lead, "good").key)]
    headers = {"Authorization": f"Bearer {create_token(world.lead.user, None)}"}
    loaded = schemathesis.openapi.from_dict(json.loads(json.dumps(schema(), default=str)))
    loaded.app = application

    def attempt(case):
        # Made-up ids would meet a 404 before the body or the query is read.
        case.path_parameters = {name: world.values[name][0] for name in case.path_parameters or {}}
        with transaction.atomic():
            response = case.call(headers=headers)
            transaction.set_rollback(True)
        statuses.append(response.status_code)
        assert response.status_code < 500, case.as_curl_command()

    limits = settings(
        max_examples=6, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    for operation in (result.ok() for result in loaded.get_all_operations()):
        takes_input = operation.body or operation.query
        modes = list(schemathesis.GenerationMode)[: 2 if takes_input else 1]
        for mode in modes:
            examples = limits if takes_input else settings(limits, max_examples=1)
            examples(given(operation.as_strategy(generation_mode=mode))(attempt))()
    assert {200, 201, 400} <= set(statuses)
