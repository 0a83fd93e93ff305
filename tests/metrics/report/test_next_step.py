"""The next step follows what has happened, and is the same wherever it is shown."""

import pytest

from goldens.releases.making import make_release
from metrics.judge.judges import find_judge
from tests import commands
from tests.goldens.released import ready
from tests.judging import judge_with
from tests.metrics.calibration.scored import label, scored, sound


def step(team):
    found = commands.run("status", "support")["next"]
    pages = team.pages(team.lead)
    for path in ("", "report/"):
        assert found["why"] in pages.get(f"/p/support/{path}", follow=True).text.replace(
            "&#x27;", "'"
        )
    assert pages.get(found["url"], follow=True).status_code == 200
    return found


def test_it_leads_from_no_cases_to_a_judge(team):
    assert step(team)["step"] == "import"
    cases = team.add_cases(4)
    assert step(team)["step"] == "plan"
    label(team, {cases[0]: ["good"]})
    assert step(team)["command"] == "goldsmith settle support --rubric helpful --single"
    label(team, {cases[0]: ["good", "bad"]})
    assert step(team)["step"] == "rule"


def test_an_open_round_is_not_offered_again(team):
    team.add_cases(3)
    team.open_round()
    assert commands.run("status", "support")["next"]["url"] == "/p/support/rounds/1/"
    assert (
        team.api(team.lead).get("/api/v1/projects/support/").json()["next"]["url"].endswith("desk/")
    )


@pytest.mark.parametrize(
    ("scores", "why"),
    [
        ({"good": [0.9] * 26, "bad": [0.9] * 6 + [0.1] * 8}, "no threshold keeps it within"),
        ({"good": [0.9] * 8 + [None] * 12, "bad": [0.1] * 4 + [None] * 6}, "score on 18 of 30"),
        ({"good": [1] * 7 + [0] * 8, "bad": [1] * 8 + [0] * 7}, "no better than a coin"),
        ({"good": [0.9] * 20, "bad": [0.9] * 3 + [0.1] * 17}, "at best it passes 3 of 20"),
    ],
)
def test_when_labels_cannot_help_it_says_to_change_the_judge(team, scores, why):
    scored(team, **scores)
    team.add_cases(20, split="held-out")
    commands.run("policy", "add", "house", "--provider", "ollama", "--model", "small")
    found, plan = step(team), commands.run("plan", "support", "--rubric", "helpful")
    assert (found["step"], found["why"], plan["labels_needed"]) == (
        "errors",
        plan["headline"],
        None,
    )
    assert why in found["why"]


def test_one_calculator_says_how_many_labels_are_needed(team):
    scored(team, good=[0.9] * 40, bad=[0.1] * 12)
    team.add_cases(20, split="held-out")
    headline = commands.run("plan", "support", "--rubric", "helpful")["headline"]
    assert "labels on held-out answers" in headline
    assert step(team)["why"] == headline
    assert commands.run("calibrate", "support", "--judge", "recorded")["why"].endswith(headline)
    reach = team.api(team.lead).get("/api/v1/projects/support/assessment/").json()["reach"]
    assert reach == [headline]


def test_someone_alone_is_not_sent_for_a_second_opinion(db, tmp_path):
    commands.run("assess", "examples/support.csv")
    assert commands.run("status", "support")["next"]["action"] == "Connect a model"
    commands.run("policy", "add", "house", "--provider", "ollama", "--model", "small")
    assert commands.run("status", "support")["next"]["action"] == "Paste its prompt"
    for name in ("lead", "colleague"):
        commands.run("member", "add", "support", f"{name}@example.com", "--role", "lead")
    assert commands.run("status", "support")["next"]["step"] == "second-opinion"


def test_labelled_answers_that_an_imported_judge_lacks_are_asked_for_before_a_check(team):
    sound(team)
    label(team, dict.fromkeys(late := team.add_cases(3, split="held-out"), ("good", "good")))
    assert step(team)["step"] == "scores"
    judge_with(team, dict.fromkeys(late, 0.9))
    assert step(team)["step"] == "verify"


def test_a_verified_judge_is_released_and_then_watched(team):
    ready(team)
    assert step(team)["step"] == "release"
    make_release(find_judge(team.project, "helper"), None)
    assert step(team)["step"] == "watch"


def test_a_worse_judge_never_seems_to_need_fewer_labels(team):
    cases = scored(team, good=[0.9] * 20, bad=[0.1] * 8)
    judge_with(team, dict(zip(cases, [0.9] * 22 + [0.1] * 6, strict=True)), name="worse")
    sound, worse = (commands.run("plan", "support", "--judge", j) for j in ("recorded", "worse"))
    assert sound["labels_needed"] == worse["labels_needed"]
    assert worse["headline"] == f"{sound['headline']} This one makes some, so it would take more."
