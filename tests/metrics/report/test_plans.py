from datetime import UTC, datetime

import pytest
import time_machine

from metrics.report.planning.previews import RoundRequest, plan_round
from tests.commands import attempt, run
from tests.metrics.calibration.scored import calibrated, label, scored, sound

PLAN = ("plan", "support", "--rubric", "helpful")


def pilot(team, good, bad):
    cases = team.add_cases(good + bad)
    label(team, {case: ["bad" if n < bad else "good"] * 2 for n, case in enumerate(cases)})


def test_a_plan_and_a_rounds_preview_go_by_the_share_of_bad_answers_seen_so_far(team):
    team.add_cases(100, split="held-out")
    assert run(*PLAN)["bad_share"] == pytest.approx(0.1)
    pilot(team, good=97, bad=3)
    plan = run(*PLAN)
    assert (plan["bad_share"], plan["need"], plan["rounds"]) == (0.03, None, [])
    # 38 bad cases are the fewest, so 3% bad means some 1,450 cases, at 1.14 labels each.
    assert (
        plan["floor"]["low"] < 1000 < 1400 < plan["floor"]["likely"] < 1900 < plan["floor"]["high"]
    )
    assert "has 100 unlabelled held-out cases, which is too few" in plan["findings"][-1]
    reach = plan_round(team.project, RoundRequest([team.rubric]))["reach"]
    # No false pass in 3 cases: 1 - 0.02 ** (1 / 3).
    assert "3 of 100 labelled answers are bad" in reach
    assert "passes at most 73 of 100 bad answers" in reach


def test_a_budget_opens_a_pilot_and_a_random_held_out_round_that_the_next_plan_counts(team):
    team.add_cases(20), team.add_cases(150, split="held-out")
    plan = run(*PLAN, "--labels", 144, "--open")
    assert [(each["split"], each["cases"]) for each in plan["rounds"]] == [
        ("tune", 12),
        ("held-out", 108),
    ]
    first, second = team.project.rounds.order_by("number")
    assert (plan["opened"], first.is_pilot, second.overlap) == ([1, 2], True, 0.1)
    assert {slot.case.split for slot in second.slots.select_related("case")} == {"held-out"}
    later = run(*PLAN)
    assert (later["held_out_labelled"], later["held_out_unlabelled"]) == (108, 42)
    assert later["floor"]["likely"] < plan["floor"]["likely"]


def test_a_budget_larger_than_the_held_out_cases_goes_on_to_tune(team):
    team.add_cases(30), team.add_cases(30, split="held-out")
    plan = run(*PLAN, "--hours", 2)
    assert [each["cases"] for each in plan["rounds"]] == [30, 30]
    assert "label 60 answers, which is all that are left" in plan["budget"]


def test_cases_that_share_an_input_count_once(team):
    team.add_cases(30, split="held-out", group="one input")
    assert run(*PLAN, "--labels", 30)["reach"]["cases"] == 1


def test_hours_become_labels_at_the_teams_own_pace(team):
    team.add_cases(5)
    assert run(*PLAN, "--hours", 2)["labels"] == 120
    team.open_round()
    with time_machine.travel(datetime(2030, 1, 1, tzinfo=UTC), tick=False) as clock:
        while team.label(team.first, "good"):
            clock.shift(20)
    assert run(*PLAN, "--hours", 2)["labels"] == 360


def test_a_judges_need_follows_its_errors_on_tune(team):
    scored(team, good=[0.9] * 40, bad=[0.1] * 40)
    good = run(*PLAN)
    assert good["floor"]["low"] <= good["need"]["low"] < good["need"]["high"]
    scored(team, bad=[0.9] * 20)
    assert run(*PLAN)["headline"].endswith("Change the judge.")


def test_the_page_and_the_api_show_a_plan_and_open_its_rounds(team):
    team.add_cases(30, split="held-out")
    pages, terms = team.pages(team.lead), {"amount": 12, "unit": "labels", "rubric": "helpful@1"}
    assert "covers 10 held-out cases" in pages.get("/p/support/rounds/plan/", terms).text
    assert not team.project.rounds.exists()
    assert "Opened round 1." in pages.post("/p/support/rounds/plan/", terms, follow=True).text
    api, path = team.api(team.lead), "/api/v1/projects/support/rounds/plan/"
    assert api.get(path, {"rubric": "helpful"}).json()["held_out_labelled"] == 10
    assert api.post(path, {"rubric": "helpful", "labels": 12}).json()["opened"] == [2]


@pytest.mark.parametrize(
    "budget", [("--labels", 0), ("--hours", "nan"), ("--labels", 9, "--hours", 1), ("--open",)]
)
def test_a_budget_that_makes_no_sense_is_refused(team, budget):
    done = attempt(*PLAN, *budget)
    assert (done.exit_code, "budget" in done.output) == (1, True)


def test_a_rounds_preview_allows_for_the_checks_that_are_spent(team):
    sound(team)
    team.add_cases(30, split="held-out", batch="may")
    before = plan_round(team.project, RoundRequest([team.rubric]))["reach"]
    calibrated(team, check=True)
    after = plan_round(team.project, RoundRequest([team.rubric]))["reach"]
    # No false pass in 15 bad cases: 1 - 0.02 ** (1 / 15) at check 1, with 0.01 at check 2.
    assert "at most 23 of 100 bad answers" in before
    assert "at most 27 of 100 bad answers" in after
