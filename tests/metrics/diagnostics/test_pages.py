"""The judge's pages and API calls. tests/blindness holds them to the seal."""

import subprocess
import sys

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling.models.labels import Exposure
from metrics.judge.policies import PolicySpec, save_policy
from metrics.runs import runs, workers
from metrics.runs.jobs import handlers
from metrics.runs.models import JudgeJob
from tests.endpoint import Endpoint
from tests.judging import geval, judge_with, policy_on
from tests.team import Team

PAGES, API = "/p/support/judges/", "/api/v1/projects/support/"
FORM = {"id": "j", "rubric": "helpful@1", "policy": "house", "steps": "Read the input.\r\n\r\n"}


@pytest.fixture
def house(db):
    prices = {"input_price": 1000, "output_price": 0}
    return save_policy(PolicySpec(name="house", provider="ollama", model="small", **prices))


def test_with_no_policy_and_no_worker_the_page_says_how_to_get_each(team):
    pages = team.pages(team.lead)
    assert "goldsmith policy add house-model --provider openai" in pages.get(PAGES).text
    assert "No worker is running" in pages.get(PAGES).text
    workers.heartbeat("one")
    assert "No worker is running" not in pages.get(PAGES).text


@pytest.mark.slow
def test_a_web_process_never_imports_deepeval():
    code = "import sys, goldsmith.wsgi, goldsmith.urls; sys.exit('deepeval' in sys.modules)"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_SETTINGS_MODULE", "goldsmith.settings")
        assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_checking_lints_and_saves_nothing_and_a_refusal_keeps_the_text(team, house):
    pages = team.pages(team.lead)
    assert "no step uses it" in pages.post(f"{PAGES}-/new/", FORM | {"action": "check"}).text
    refused = pages.post(f"{PAGES}-/new/", FORM | {"vetoes": "- must_match: '(['"}).text
    assert "not a valid pattern" in refused
    assert "Read the input." in refused
    assert not team.project.judges.exists()
    pages.post(f"{PAGES}-/new/", FORM | {"vetoes": "- valid_json: true\r\n- must_contain: 007"})
    spec = team.project.judges.get().spec
    assert spec.steps == ["Read the input."]
    assert list(map(str, spec.vetoes)) == ["valid_json", "must_contain: 007"]


def test_a_draft_is_made_once_however_often_its_message_comes(team):
    api, text = team.api(team.lead), "{id: j, rubric: helpful, policy: house, criteria: Good}"
    with Endpoint(lambda prompt: {"steps": ["Read the input and the reply."]}) as endpoint:
        policy_on(endpoint)
        assert api.post(f"{API}judge-drafts/", {"definition": text}).status_code == 202
        for _ in range(2):
            handlers.answer(JudgeJob.objects.get().pk)
    assert len(endpoint.requests) == 1
    added = api.post(f"{API}judges/", {"definition": api.get(f"{API}errands/1/").data["yaml"]})
    assert (added.status_code, added.data["version"], added.data["lint"]) == (201, 1, [])


def test_a_plan_names_the_cases_that_lack_a_field_and_prices_the_rest(team, house):
    team.add_cases(3)
    team.add_case(input="No answer?")
    geval(team)
    call = f"{API}judges/helper/runs/"
    plan = team.api(team.lead).post(call, {"repeats": 2, "dry_run": True}).data
    assert (plan["calls"], plan["lacking"]) == (6, {"c4": ["actual_output"]})
    assert plan["cost"] == pytest.approx(plan["input_tokens"] / 1000)
    assert "c4 (no actual_output)" in team.pages(team.lead).get(f"{PAGES}helper/run/").text
    assert not team.project.runs.exists()


def test_a_run_is_started_cancelled_and_resumed_over_the_api(team, house):
    team.add_case()
    geval(team)
    api = team.api(team.lead)
    assert api.post(f"{API}judges/helper/runs/", {"budget": 2}).status_code == 201
    assert api.post(f"{API}runs/1/", {"action": "cancel"}).data["state"] == "cancelled"
    assert api.post(f"{API}runs/1/", {"action": "cancel"}).status_code == 409
    resumed = api.post(f"{API}runs/1/", {"action": "resume", "budget": 3}).data
    assert (resumed["state"], resumed["budget"]) == ("running", 3)


@pytest.mark.parametrize(
    ("call", "body"),
    [
        ("judges/helper/runs/", {"repeats": 10**30}),
        ("judges/helper/runs/", {"budget": "nan"}),
        ("judges/helper/runs/", {"batch": "\0"}),
        ("judges/helper/runs/", {"split": "other"}),
        ("judges/helper/bias/", {"sample": 0}),
        ("judges/helper/stability/", {"threshold": 0}),
        ("judges/helper/prompt/", {"case": "none"}),
        ("judges/helper/pairs/", {}),
        ("policy-tests/", {"policy": "none"}),
        ("judges/", {"definition": "[1"}),
    ],
)
def test_bad_input_is_a_400(team, house, call, body):
    team.add_case()
    geval(team)
    assert team.api(team.lead).post(API + call, body).status_code == 400


@pytest.mark.parametrize(
    "part", ["scores/?", "diagnostics/?part=stability", "diagnostics/?part=compare"]
)
def test_totals_expose_nobody_and_a_list_exposes_to_its_rows(team, part):
    case, sealed = team.add_case(), team.add_case(split="held-out")
    judge_with(team, {case: 0.1, sealed: 0.1}, "other")
    for repeat, score in enumerate([0.9, 0.1], 1):
        judge_with(team, {case: score, sealed: score}, repeat=repeat)
    pages = team.pages(team.lead)
    assert ">c1<" not in pages.get(f"{PAGES}recorded/{part}").text
    assert not Exposure.objects.exists()
    assert ">c1<" in pages.get(f"{PAGES}recorded/{part}&cases=true").text
    assert [(seen.user, seen.case) for seen in Exposure.objects.all()] == [(team.lead.user, case)]


@pytest.mark.parametrize(
    "path", [PAGES, f"{PAGES}recorded/scores/?cases=true", f"{API}judges/", f"{API}runs/"]
)
def test_a_list_takes_no_more_queries_as_it_grows_and_is_this_projects_alone(team, house, path):
    other = Team("elsewhere")
    other.add_case()
    runs.start_run(geval(other, "theirs"))
    client, counts = (team.api if path.startswith(API) else team.pages)(team.lead), []
    for names in (["a"], ["b", "c", "d"]):
        for name in names:
            judge_with(team, {team.add_case(): 0.5})
            runs.start_run(geval(team, name, steps=[name]))
        client.get(path)
        with CaptureQueriesContext(connection) as queries:
            assert "theirs" not in client.get(path).text
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_report_fetches_findings_with_links_and_a_part_comes_alone(team):
    judge_with(team, {team.add_case(): 0.5})
    pages, address = team.pages(team.lead), f"{PAGES}recorded@1/diagnostics/"
    whole = pages.get(address).text
    lines = pages.get(address, headers={"HX-Request": "true"}).text
    for part in ("stability", "bias", "pairs", "compare"):
        assert f'id="{part}"' in whole
        assert f'href="{address}?part={part}#{part}"' in lines
    assert 'id="findings"' in lines
    assert "Import pairs" not in whole
    alone = pages.get(f"{address}?part=pairs", headers={"HX-Request": "true"}).text
    assert ("Import pairs" in alone, 'id="bias"' in alone) == (True, False)
    assert 'id="versions"' in pages.get(f"{PAGES}recorded/improve/").text


def test_the_editor_never_drops_newer_steps_without_a_word(team, house):
    for step in ("Old.", "Newer."):
        geval(team, "j", steps=[step])
    pages = team.pages(team.lead)
    assert "lacks the changes in version 2" in pages.get(f"{PAGES}j@1/edit/").text
    assert "lacks the changes" not in pages.get(f"{PAGES}j/edit/").text
    refused = pages.post(f"{PAGES}j/edit/", FORM | {"latest": "j@1"}).text
    assert "Version 2 was saved while you were writing" in refused
    assert team.project.judges.count() == 2
    pages.post(f"{PAGES}j/edit/", FORM | {"latest": "j@2"})
    assert team.project.judges.count() == 3
