"""Labels given with no plan verify a judge, whoever joins and wherever the lead stops."""

import random

import pytest

from accounts.members import add_member
from accounts.projects import create_project
from adjudication.gold import gold_for
from goldsmith.invariants import find_problems
from goldsmith.status.next_step import Advisor
from labeling.models.labels import Exposure
from labeling.review.answers import blind_answers
from metrics.calibration.gold_set import gold_set_for
from metrics.diagnostics.failure_kinds import bad_cases
from tests.commands import run
from tests.exchange.assess.test_unlabelled import press
from tests.sheets import filled
from tests.team import Team

HOME, FAILURES = "/p/own/", "/p/own/report/-/failures/quality/"


class Alone(Team):
    """A lead who has pressed "Label them now". Every fourth answer is bad, and the judge knows."""

    def __init__(self, folder, answers, *, judged=False):
        self.project = create_project("own")
        self.project.key = "fixed"
        self.project.save()
        self.lead = add_member(self.project, "lead@own.example", "lead")
        rows = [["question", "answer", "judge"]]
        rows += [[f"Q {n}", f"A {n}", "pass" if n % 4 else "fail"] for n in range(answers)]
        (file := folder / "a.csv").write_text("\n".join(",".join(r[: 2 + judged]) for r in rows))
        random.seed(0)
        run("assess", file, "--label", "--project", "own")
        self.rubric, self.browser = self.project.rubrics.get(), self.pages(self.lead)

    def give(self, member, labels):
        for _ in range(labels):
            self.label(
                member, lambda c: "good" if int(c.content["input"][2:]) % 4 else "bad", "No."
            )

    def home(self):
        return self.browser.get(HOME).context

    def invite(self, **typed):
        page = self.browser.get(f"{HOME}team/colleague/")
        return press(page, "Invite", email="colleague@own.example", **typed)

    def stop(self):
        press(self.browser.get(f"{HOME}rounds/stop/"), "Stop and use")

    def held_out_gold(self):
        gold = gold_for(self.rubric)
        return {c.pk for c in self.project.cases.filter(split="held-out", pk__in=gold)}


def checked():
    totals = run("calibrate", "own", "--judge", "judge", "--check")["held_out"]
    assert (totals["false_pass"], totals["false_fail"], totals["unscored"]) == (0, 0, 0)
    return totals["true_pass"] + totals["true_fail"]


@pytest.mark.parametrize(
    ("answers", "labels"), [(600, 30), pytest.param(5000, 200, marks=pytest.mark.slow)]
)
def test_a_check_counts_every_held_out_label_of_someone_who_stops(db, tmp_path, answers, labels):
    own = Alone(tmp_path, answers, judged=True)
    own.give(own.lead, labels)
    own.stop()
    gold_set = gold_set_for(own.rubric)
    assert min(len(gold_set.tune), len(gold_set.held_out)) >= labels // 4
    assert (set(gold_set.held_out), gold_set.excluded) == (own.held_out_gold(), [])
    assert checked() == len(gold_set.held_out)
    assert find_problems() == []


def test_a_colleague_labels_every_answer_blind_with_those_labelled_before(db, tmp_path):
    own = Alone(tmp_path, 12)
    own.give(own.lead, 14)  # with second readings
    assert "invite" in [offer["step"] for offer in own.home()["also"]]
    assert "/join/" in own.invite().context["sent"]["url"]
    assert own.project.rounds.get().reviewers == 2
    own.give(own.add("colleague"), 13)
    assert [gold.settled for gold in gold_for(own.rubric).values()] == ["unanimous"] * 12
    assert sum(a.reviewer == "colleague@own.example" for a in blind_answers(own.rubric)) == 12
    assert find_problems() == []


def test_without_the_tick_the_colleague_shares_the_work(db, tmp_path):
    own = Alone(tmp_path, 12)
    own.browser.post(f"{HOME}team/colleague/", {"email": "colleague@own.example"})
    assert own.project.rounds.get().reviewers == 1


@pytest.mark.parametrize("by_the_colleague", [0, 4])
def test_a_colleague_who_stays_away_costs_the_lead_no_verdict(db, tmp_path, by_the_colleague):
    own = Alone(tmp_path, 60, judged=True)
    own.give(own.lead, 8)
    own.invite()
    own.give(own.lead, 22)
    if by_the_colleague:
        own.give(own.add("colleague"), by_the_colleague)
    assert "stop" in [offer["step"] for offer in own.home()["also"]]
    own.stop()
    settled = [gold.settled for gold in gold_for(own.rubric).values()]
    assert (len(settled), settled.count("unanimous")) == (30, by_the_colleague)
    assert checked() == len(own.held_out_gold())
    assert find_problems() == []


def test_a_lead_with_nothing_left_is_told_how_to_go_on_alone(db, tmp_path):
    own = Alone(tmp_path, 4)
    own.invite()
    own.give(own.lead, 4)
    assert own.home()["next"]["step"] == run("status", "own")["next"]["step"] == "stop"
    own.stop()
    assert own.home()["next"]["step"] == "judge"


@pytest.mark.slow
def test_five_bad_answers_lead_to_a_kind_a_criterion_and_its_judge(db, tmp_path):
    own = Alone(tmp_path, 48)
    while len(bad_cases(gold_set_for(own.rubric))) < 5:
        assert Advisor(own.project, own.lead).next_step()["step"] == "label"
        own.give(own.lead, 1)
    assert own.home()["next"]["url"] == FAILURES
    assert not Exposure.objects.exists()
    page = own.browser.get(FAILURES)
    assert len(page.context["rows"]) == Exposure.objects.count() == 5
    assert (own.home()["next"]["step"], own.home()["also"][0]["step"]) == ("label", "kinds")

    page = press(page, "Save the kinds", **{f"kinds-{page.context['rows'][0]['id']}": "Rude"})
    run("policy", "add", "house", "--provider", "ollama", "--model", "small")
    made = press(page, "Make it a criterion")
    assert "It needs labels of its own" in made.text
    press(own.browser.get(FAILURES), "Make its first judge")
    assert own.project.judges.get().rubric == own.project.rubrics.get(slug="rude")
    assert gold_for(own.project.judges.get().rubric) == {}

    own.stop()
    for _ in range(2):
        desk = press(own.browser.get(FAILURES), "Label for it")
    assert [rubric["id"] for rubric in desk.context["rubrics"]] == ["rude"]
    assert (own.project.rounds.count(), find_problems()) == (2, [])


def test_stopping_a_round_of_two_keeps_a_colleagues_lone_label_hidden(db):
    team = Team()
    team.add_cases(5)
    team.open_round()
    team.label_all(team.first, "good")
    team.label(team.lead, "good")
    team.pages(team.lead).post("/p/support/rounds/stop/", {"state": "closed"})
    assert team.project.rounds.get().state == "closed"
    assert [gold.settled for gold in gold_for(team.rubric).values()] == ["unanimous"]


def test_an_expert_with_a_sheet_is_the_second_reviewer_of_someone_alone(db, tmp_path):
    own, path = Alone(tmp_path, 8), tmp_path / "sheet.xlsx"
    own.give(own.lead, 20)
    press(own.browser.get(f"{HOME}rounds/1/"), "Make the sheet", name="Dr Lee", by_two="on")
    assert own.home()["next"]["why"] == "Round 1 waits for the sheet of Dr Lee."
    assert run("round", "sheet", "own", 1, "--for", "Dr Lee", "--out", path, "--by-two")["id"] == 1
    run("import", "labels", "own", filled(path, lambda row, place: {"quality": "good"}))
    assert (len(gold_for(own.rubric)), own.home()["next"]["step"]) == (6, "rule")
    assert find_problems() == []


def by_sheet(folder, *options, round=1):
    path = folder / "sheet.xlsx"
    run("round", "sheet", "own", round, "--for", "Dr Lee", "--out", path, *options)
    return filled(
        path, lambda row, place: {"quality": "good" if int(row["Question"][2:]) % 4 else "bad"}
    )


@pytest.mark.parametrize("how", ["a late sheet", "a second opinion"])
def test_a_second_label_after_stopping_leaves_the_sample_random(db, tmp_path, how):
    own = Alone(tmp_path, 60)
    own.give(own.lead, 10)
    late = by_sheet(tmp_path, "--by-two", "--cases", 10) if how == "a late sheet" else own.invite()
    own.stop()
    before = gold_set_for(own.rubric).held_out
    if how == "a second opinion":
        run("round", "open", "own", "--rubric", "quality", "--second-opinion", "--for-a-sheet")
        late = by_sheet(tmp_path, round=2)
    run("import", "labels", "own", late)
    assert {gold.settled for gold in gold_for(own.rubric).values()} == {"unanimous"}
    assert gold_set_for(own.rubric).held_out == before != []


def test_a_colleague_who_stays_away_costs_an_expert_no_verdict(db, tmp_path):
    own = Alone(tmp_path, 12)
    run("import", "labels", "own", by_sheet(tmp_path))
    own.invite()
    own.stop()
    assert [gold.settled for gold in gold_for(own.rubric).values()] == ["single"] * 12
