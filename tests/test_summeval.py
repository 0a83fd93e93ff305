"""SummEval's 1,200 summaries go through the real commands and give the published figures."""

import csv
import json

import pytest

from accounts.members import add_member
from accounts.projects import find_project
from metrics.runs.models import Score
from tests.browser.visitor import Visitor
from tests.commands import run
from tests.endpoint import Endpoint

CELLS = ("true_pass", "false_pass", "true_fail", "false_fail")
JUDGE = """
id: replayed
rubric: consistency
policy: replay
steps:
  - Check each statement in the actual output against the input.
"""


@pytest.fixture(scope="module")
def folder(reference_data):
    return reference_data / "summeval"


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def import_cases(project, file):
    run("project", "create", project, "--held-out", 0)
    return run("import", "cases", project, file)["added"]


def label_and_settle(folder, rubric, crossing):
    assert import_cases("summeval", folder / "cases.jsonl") == 1200
    under = ["--rubric", rubric]
    run("rubric", "add", "summeval", folder / f"{rubric}-rubric.yaml")
    run("import", "labels", "summeval", folder / f"{rubric}-labels.csv", *under)
    settled = run("settle", "summeval", *under, "--majority")
    assert (settled["settled"], settled["open"]) == (crossing, 0)


def replay(cases, recorded):
    """Answers a prompt with the recorded rating of the article and summary in it."""
    ratings = {(case["input"], case["actual_output"]): recorded[case["id"]] for case in cases}

    def answer(prompt):
        [rating] = [r for texts, r in ratings.items() if all(text in prompt for text in texts)]
        return 10 * rating

    return answer


def assert_figures(found, wanted):
    values = {name: found[name]["value"] for name in wanted if name != "confusion"}
    assert values == pytest.approx({name: wanted[name] for name in values}, abs=1e-4)
    assert all(found[name]["low"] < value < found[name]["high"] for name, value in values.items())


def assert_report(report, wanted, judge):
    assert (report["cases"], report["disputes_open"], report["judge"]["unscored"]) == (1200, 0, 0)
    assert report["disclosed"]["majority"] == wanted["cross_the_pass_line"]
    assert_figures(report["humans"], wanted["humans"])
    assert_figures(report["humans"]["verdict"], wanted["verdict"])
    assert_figures(report["judge"], wanted["judges"][judge])
    for threshold, cells in wanted["judges"][judge]["confusion"].items():
        row = next(r for r in report["judge"]["thresholds"] if r["threshold"] >= float(threshold))
        assert {name: row[name] for name in CELLS} == cells


def report_on(folder, rubric, judge):
    under = ["--rubric", rubric, "--judge", judge]
    run("import", "scores", "summeval", folder / f"{rubric}-scores-{judge}.csv", *under)
    return run("agreement", "summeval", *under)


@pytest.mark.slow
def test_geval_on_celery_stores_each_replayed_rating_with_its_case(
    transactional_db, folder, tmp_path
):
    """One summary of each article. The figures below come from the same ratings, imported."""
    lines = (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = list({case["input"]: case for case in map(json.loads, lines)}.values())
    with (folder / "consistency-scores-gpt-4o.csv").open() as file:
        recorded = {row["case"]: float(row["score"]) for row in csv.DictReader(file)}
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    (tmp_path / "judge.yaml").write_text(JUDGE)
    import_cases("some", tmp_path / "cases.json")
    run("rubric", "add", "some", folder / "consistency-rubric.yaml")
    with Endpoint(replay(cases, recorded), record=False) as endpoint:
        model = ["--provider", "openai", "--model", "gpt-4o-replayed", "--base-url", endpoint.url]
        run("policy", "add", "replay", *model, "--concurrency", 16)
        run("judge", "add", "some", tmp_path / "judge.yaml")
        run("judge", "run", "some", "--judge", "replayed", "--wait")
    stored = dict(Score.objects.values_list("case__key", "value"))
    assert stored == pytest.approx({case["id"]: recorded[case["id"]] for case in cases})
    assert len(set(stored.values())) > 1


def test_the_report_and_the_page_give_the_figures_for_consistency(
    browser, live_server, client, folder, expected
):
    wanted = expected["consistency"]
    label_and_settle(folder, "consistency", wanted["cross_the_pass_line"])
    reports = {
        judge: report_on(folder, "consistency", judge) for judge in ("gpt-4o", "mistral-v03")
    }
    assert_report(report := reports["gpt-4o"], wanted, "gpt-4o")

    lead = add_member(find_project("summeval"), "lead@example.com", "lead")
    client.force_login(lead.user, "django.contrib.auth.backends.ModelBackend")
    visitor, shown = Visitor(browser, live_server.url), {}
    visitor.sign_in(client)
    visitor.page.goto("/p/summeval/agreement/")
    visitor.page.get_by_text("The reviewers in detail").click()
    assert "Alpha, ordinal 0.81" in " ".join(visitor.page.inner_text("main").split())
    for judge in reports:
        visitor.page.goto(f"/p/summeval/report/{judge}/?threshold=0.75&more=figures")
        shown[judge] = " ".join(visitor.page.inner_text("main").split())
    counts = next(row for row in report["judge"]["thresholds"] if row["threshold"] == 0.75)
    for words in (
        "AUC 0.93",
        f"Spearman {report['judge']['spearman']['value']:.2f}",
        f"passes {counts['false_pass']} of 155 bad answers",
        f"fails {counts['false_fail']} of",
    ):
        assert words in shown["gpt-4o"]
    assert "passes 146 of 155 bad answers" in shown["mistral-v03"]
    assert "a judge that passed everything would agree" in shown["mistral-v03"]


def test_imported_scores_give_the_figures_for_coherence_to_four_places(db, folder, expected):
    wanted = expected["coherence"]
    label_and_settle(folder, "coherence", wanted["cross_the_pass_line"])
    for judge in wanted["judges"]:
        assert_report(report_on(folder, "coherence", judge), wanted, judge)
