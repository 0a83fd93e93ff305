"""SummEval's 1,200 summaries go through the real commands and give the published figures."""

import csv
import json
import statistics
from collections import defaultdict

import pytest

from tests import services
from tests.endpoint import Endpoint
from tests.installation import Installation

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


@pytest.fixture(scope="module")
def goldsmith(tmp_path_factory, folder):
    with services.empty_servers() as servers:
        installation = Installation(tmp_path_factory.mktemp("summeval"), servers)
        installation.run("project", "create", "summeval", "--held-out", 0)
        assert (
            installation.run("import", "cases", "summeval", folder / "cases.jsonl")["added"] == 1200
        )
        yield installation


def label_and_settle(goldsmith, folder, rubric, crossing):
    under = ["--rubric", rubric]
    goldsmith.run("rubric", "add", "summeval", folder / f"{rubric}-rubric.yaml")
    goldsmith.run("import", "labels", "summeval", folder / f"{rubric}-labels.csv", *under)
    settled = goldsmith.run("settle", "summeval", *under, "--majority")
    assert (settled["settled"], settled["open"]) == (crossing, 0)


def replay(folder):
    """Answers a prompt with gpt-4o's recorded rating of the article and summary in it."""
    with (folder / "consistency-scores-gpt-4o.csv").open() as file:
        recorded = {row["case"]: float(row["score"]) for row in csv.DictReader(file)}
    ratings = defaultdict(lambda: defaultdict(list))
    for line in (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        ratings[case["input"]][case["actual_output"]].append(recorded[case["id"]])

    def answer(prompt):
        article = next(text for text in ratings if text in prompt)
        rest = prompt.replace(article, "", 1)
        summary = max((text for text in ratings[article] if text in rest), key=len)
        return 10 * statistics.median_low(ratings[article][summary])

    return answer


def assert_figures(found, wanted, tolerance):
    values = {name: found[name]["value"] for name in wanted if name != "confusion"}
    assert values == pytest.approx({name: wanted[name] for name in values}, abs=tolerance)
    assert all(found[name]["low"] < value < found[name]["high"] for name, value in values.items())


def assert_report(report, wanted, judge, *, tolerance=1e-4, cases=0):
    assert (report["cases"], report["disputes_open"], report["judge"]["unscored"]) == (1200, 0, 0)
    assert report["disclosed"]["majority"] == wanted["cross_the_pass_line"]
    assert_figures(report["humans"], wanted["humans"], 1e-4)
    assert_figures(report["humans"]["verdict"], wanted["verdict"], 1e-4)
    assert_figures(report["judge"], wanted["judges"][judge], tolerance)
    for threshold, cells in wanted["judges"][judge]["confusion"].items():
        row = next(r for r in report["judge"]["thresholds"] if r["threshold"] >= float(threshold))
        assert {name: row[name] for name in CELLS} == pytest.approx(cells, abs=cases)


def test_geval_on_celery_and_the_page_give_the_figures_for_consistency(
    goldsmith, folder, expected, browser
):
    wanted, under = expected["consistency"], ["--rubric", "consistency"]
    label_and_settle(goldsmith, folder, "consistency", wanted["cross_the_pass_line"])
    (goldsmith.home / "judge.yaml").write_text(JUDGE)
    with Endpoint(replay(folder), record=False) as endpoint:
        model = ["--provider", "openai", "--model", "gpt-4o-replayed", "--base-url", endpoint.url]
        goldsmith.run("policy", "add", "replay", *model, "--concurrency", 16)
        goldsmith.run("judge", "add", "summeval", goldsmith.home / "judge.yaml")
        run = goldsmith.run("judge", "run", "summeval", "--judge", "replayed", "--wait")
    assert (run["scored"], run["unscored"]) == (1200, 0)
    report = goldsmith.run("agreement", "summeval", *under, "--judge", "replayed")
    # Three texts occur twice with differing ratings, and a replay can give only one of them.
    assert_report(report, wanted, "gpt-4o", tolerance=0.005, cases=3)

    scores = folder / "consistency-scores-mistral-v03.csv"
    goldsmith.run("import", "scores", "summeval", scores, *under, "--judge", "mistral")
    with goldsmith.serving() as server, browser.new_context(base_url=server["url"]) as context:
        invited = goldsmith.run("member", "add", "summeval", "lead@example.com", "--role", "lead")
        page = context.new_page()
        page.goto(invited["invite_url"])
        for field in page.locator("input[type=password]").all():
            field.fill("a long enough password")
        page.locator("main button").first.click()
        page.wait_for_url("**/p/summeval/**")
        shown = {}
        for judge in ("replayed", "mistral"):
            page.goto(f"/p/summeval/agreement/?judge={judge}&threshold=0.75")
            shown[judge] = " ".join(page.inner_text("main").split())
    counts = next(row for row in report["judge"]["thresholds"] if row["threshold"] == 0.75)
    for words in (
        "Alpha on bands, ordinal 0.81",
        "AUC against gold 0.93",
        f"Spearman {report['judge']['spearman']['value']:.2f}",
        f"{counts['false_pass']} false passes",
        f"{counts['false_fail']} false fails",
    ):
        assert words in shown["replayed"]
    assert "is weak" not in shown["replayed"]
    assert "This judge is weak" in shown["mistral"]
    assert "on 85% of cases, yet it passes 146 of the 155 bad answers" in shown["mistral"]


def test_imported_scores_give_the_figures_for_coherence_to_four_places(goldsmith, folder, expected):
    wanted, under = expected["coherence"], ["--rubric", "coherence"]
    label_and_settle(goldsmith, folder, "coherence", wanted["cross_the_pass_line"])
    for judge in wanted["judges"]:
        scores = folder / f"coherence-scores-{judge}.csv"
        goldsmith.run("import", "scores", "summeval", scores, *under, "--judge", judge)
        assert_report(
            goldsmith.run("agreement", "summeval", *under, "--judge", judge), wanted, judge
        )
