"""One judge on several models."""

import numpy as np
import pytest

from metrics.diagnostics.other_models import trials
from metrics.diagnostics.other_models.results import models_report
from metrics.judge.judges import find_judge, latest_judges
from metrics.stats.comparison import Candidate, better_of
from metrics.stats.thresholds import Judged
from tests.commands import attempt, run
from tests.endpoint import Endpoint, Reply
from tests.house_rules import MadeUpAnswer
from tests.judging import geval, judge_with, policy_on, work
from tests.metrics.diagnostics.improving.labelled import add_answers

TRY = ("judge", "try", "support", "--judge", "helper")
PAGE = "/p/support/judges/helper/models/"


@pytest.fixture
def sharp(team, endpoint):
    """The judge's own model passes everything, and has no prices. This one makes no error."""
    made = [MadeUpAnswer(f"Q{n}?", "Fine" if n % 2 else "Awful", n % 2, "") for n in range(16)]
    add_answers(team, made)
    add_answers(team, made[:2], "held-out", " sealed")
    team.add_cases(2)
    policy_on(endpoint)
    with Endpoint(lambda prompt: 1 if "Awful" in prompt else 9) as other:
        policy_on(other, "sharp", model="large", input_price=1, output_price=1)
        yield other


def finish(team):
    for each in team.project.runs.filter(state="running"):
        work(each)


def test_a_better_model_is_named_and_taken_with_its_scores(team, endpoint, sharp):
    judge, pages = geval(team), team.pages(team.lead)
    assert "Still running" in pages.post(PAGE, {"policies": ["sharp"]}, follow=True).text
    finish(team)
    report = run(*TRY, "--policy", "house", "--policy", "sharp")
    assert (len(endpoint.prompts), len(sharp.prompts)) == (16, 16)
    best, own = report["rows"]
    assert (report["better"], best["false_pass"], own["false_pass"]) == ("sharp", 0, 8)
    compared = run("judge", "compare", "support", "--judge", best["judge"], "--against", "helper")
    assert compared["better"] == best["judge"]
    assert own["dollars_per_1000"] is None
    assert 0.1 < best["dollars_per_1000"] < 1
    assert best["seconds_per_case"] > 0
    assert latest_judges(team.project) == [judge]
    assert "unknown" in (said := attempt(*TRY).stdout)
    assert "--take sharp" in said
    judge_with(team, {})
    assert "sharp is better than house" in pages.get("/p/support/report/").text

    pages.post(PAGE, {"take": "sharp"})
    after = run(*TRY)
    rows = [(row["judge"], row["in_use"], row["to_score"]) for row in after["rows"]]
    assert rows == [("helper@2", True, 0), ("helper@1", False, 0)]
    assert len(sharp.prompts) == 16


def test_models_that_cannot_be_told_apart_are_not_called_as_good(team, endpoint, sharp):
    policy_on(endpoint, "twin", input_price=2, output_price=2)
    trials.start(trials.on_models(judge := geval(team), ["twin"]).values())
    finish(team)
    report = models_report(judge)
    assert (report["better"], len(endpoint.prompts)) == (None, 16)
    assert "cannot tell house and twin apart" in report["summary"]
    assert "as good" not in report["summary"]
    assert [row["dollars_per_1000"] is None for row in report["rows"]] == [True, False]


def test_a_model_that_fails_is_not_ranked_and_says_why(team, endpoint, sharp):
    sharp.answer = lambda prompt: Reply("No.", status=401)
    trials.start(trials.on_models(judge := geval(team), ["sharp"]).values())
    finish(team)
    report = models_report(judge)
    failed = report["rows"][1]
    assert (report["better"], failed["policy"], failed["to_score"]) == (None, "sharp", 16)
    assert failed["stopped"]
    assert (failed["dollars_per_1000"], failed["seconds_per_case"]) == (None, None)


def test_a_changed_policy_does_not_move_the_judge(team, endpoint, sharp):
    judge = geval(team)
    policy_on(endpoint, model="corrected")
    trials.start(trials.on_models(find_judge(team.project, "helper"), ["sharp"]).values())
    assert latest_judges(team.project) == [judge]
    assert {row["model"] for row in models_report(judge)["rows"]} == {"corrected", "large"}


def test_a_refusal_or_a_dry_run_stores_nothing(team, endpoint, sharp):
    geval(team)
    geval(team, steps=["Another step."])
    judge_with(team, {})
    assert run(*TRY, "--policy", "sharp", "--dry-run")["plans"]["sharp"]["calls"] == 16
    for arguments, why in [
        ((*TRY, "--policy", "sharp", "--policy", "nobody"), "nobody"),
        ((*TRY, "--policy", "house"), "other than house"),
        ((*TRY, "--policy", "sharp", "--budget", 1), "needs prices"),
        ((*TRY[:-1], "recorded", "--policy", "sharp"), "no model"),
        ((*TRY[:-1], "helper@1", "--take", "sharp"), "drop the changes"),
    ]:
        done = attempt(*arguments)
        assert (done.exit_code, why in done.stderr) == (1, True), done.stderr
    answer = team.pages(team.lead).post(PAGE, {"policies": ["sharp"], "budget": 1})
    assert "needs prices" in answer.text
    assert (team.project.judges.count(), team.project.runs.count()) == (3, 0)


def test_a_lead_that_shows_between_two_may_be_chance_among_many():
    good = np.zeros(40, bool)

    def wrong_on(count):
        return Candidate(Judged((np.arange(40) < count) * 1.0, good, np.arange(40)), 0.5)

    assert [better_of(wrong_on(0), wrong_on(6), 5, among) for among in (2, 6)] == ["new", None]
