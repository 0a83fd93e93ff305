"""No human answer reaches a prompt, and no key reaches anything but the endpoint."""

import io
import logging
import re

import pytest
from django.conf import settings
from django.core.management import call_command

from adjudication import rulings
from exchange.exporting.scores import score_export
from metrics.diagnostics.probes import start_probes
from metrics.judge.judges import read_judge
from metrics.runs import runs
from metrics.runs.jobs import handlers, sending
from tests.blindness.routes import paths, routes
from tests.endpoint import Endpoint, Reply, scored
from tests.judging import geval, policy_on, work
from tests.team import RUBRIC

pytestmark = pytest.mark.django_db(transaction=True)

KEY = "sk-MARK-key-0123456789"


def test_only_the_rubrics_fields_reach_a_prompt(team):
    hidden = {"expected_output": "MARK-reference", "context": ["MARK-context"]}
    case = team.add_case(
        key="MARK-id",
        group="MARK-group",
        batch="MARK-batch",
        slices={"MARK-slice": "MARK-value"},
        input="MARK-shown?",
        actual_output="Yes.",
        **hidden,
    )
    team.open_round()
    team.label(team.first, "best", "MARK-note")
    team.label(team.second, "bad", "MARK-note")
    ruling = {"band": "good", "cause": "rubric", "reason": "MARK-ruling"}
    rulings.rule(team.review(case), team.lead.user, **ruling)
    example = "examples: [{case: MARK-id, band: good, why: MARK-example}]"
    reply = {"score": 8, "reason": "", "statements": ["S"], "verdicts": [{"verdict": "yes"}]}
    with Endpoint(lambda prompt: reply) as endpoint:
        policy_on(endpoint)
        judges = [geval(team), geval(team, "strict", strict=True)]
        judges.append(geval(team, "relevant", metric="answer_relevancy", steps=[]))
        team.add_rubric(RUBRIC + example)
        judges.append(geval(team, "later", steps=["Later."]))
        for judge in judges:
            work(runs.start_run(judge))
        work(start_probes(judges[0]))
    sent = " ".join(str(request.body) for request in endpoint.requests)
    assert len(endpoint.requests) == 10
    assert set(re.findall(r"MARK-\w+", sent)) == {"MARK-shown", "MARK-example"}


def test_a_label_changes_no_byte_of_the_prompt(team):
    for bands in [("best", "best"), ("bad", "bad")]:
        team.labelled(*bands, input="Same?", actual_output="Same.")
    with Endpoint() as endpoint:
        policy_on(endpoint)
        work(runs.start_run(geval(team)))
    assert endpoint.requests[0].body == endpoint.requests[1].body


@pytest.mark.slow
def test_a_key_reaches_no_database_log_page_or_export(team, monkeypatch, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("HOUSE_KEY", KEY)
    quoting = {
        "Reply 1": scored(8, f"You sent {KEY}."),
        "Reply 2": Reply(f"Bad request from {KEY}", status=400),
        "Reply 3": Reply(f"Not JSON, {KEY}"),
    }
    refused = Reply(f"Incorrect key: {KEY}", status=401)
    cases = team.add_cases(4)
    with Endpoint(lambda p: next((r for k, r in quoting.items() if k in p), refused)) as endpoint:
        policy_on(endpoint, key_env="HOUSE_KEY", concurrency=1)
        run = work(runs.start_run(geval(team)))
        handlers.answer(sending.ask_for_test(team.project, "house").pk)
        endpoint.answer = lambda prompt: quoting["Reply 2"]
        spec = read_judge("{id: k, rubric: helpful, policy: house, criteria: Good}", "k.yaml")
        handlers.answer(sending.ask_for_steps(team.project, spec).pk)
    assert (run.state, run.scored, run.unscored, run.failed) == ("stopped", 1, 1, 2)
    assert {request.headers["authorization"] for request in endpoint.requests} == {f"Bearer {KEY}"}

    call_command("dumpdata", stdout=(database := io.StringIO()))
    places = {
        "database": database.getvalue(),
        "pages": _every_page(team, cases),
        "export": str(list(score_export(run.judge, None).rows)),
        "log": caplog.text + str(capfd.readouterr()),
        "home": str([file.read_bytes() for file in settings.HOME.rglob("*") if file.is_file()]),
    }
    assert [name for name, text in places.items() if "MARK-key" in text] == []
    assert all("You sent [key]" in places[name] for name in ("database", "pages", "export"))


def _every_page(team, cases):
    values = {"project": ["support"], "rubric": ["helpful"], "judge": ["helper"], "number": [1, 2]}
    values["case"] = [case.pk for case in cases]
    clients, pages = (team.pages(team.lead), team.api(team.lead)), []
    for route in routes():
        if set(re.findall(r"(\w+)>", route.pattern)) <= set(values) and "<" in route.pattern:
            for path in paths(route, values):
                pages.append(b"".join(clients[route.is_api].get(path, {"cases": "true"})))
    return str(pages)
