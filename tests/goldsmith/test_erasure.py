import pytest
from django.apps import apps

from accounts.members import add_member
from accounts.models import User
from adjudication import rulings
from adjudication.causes import offered_examples
from adjudication.gold import excluded_cases
from exchange.exporting.gold import export_gold
from goldsmith.erasure.cases import erase_case
from goldsmith.erasure.people import erase_person
from goldsmith.invariants import find_problems
from goldsmith_core.errors import Refused
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from labeling.review.skipping import report
from labeling.rounds import adjusting
from tests import commands
from tests.judging import judge_with
from tests.team import RUBRIC, Team

REPORT = "/api/v1/projects/support/agreement/?rubric=helpful&judge=recorded"


def tables_with(text):
    return [m.__name__ for m in apps.get_models() if text in str(list(m._base_manager.values()))]


@pytest.fixture
def case(team):
    case = team.add_case(input="PRIVATE", actual_output="PRIVATE", slices={"who": "PRIVATE"})
    team.open_round()
    team.label(team.first, "weak", "It says PRIVATE.")
    team.label(team.lead, "good")
    rulings.rule(team.review(case), team.lead.user, band="good", cause="rubric", reason="PRIVATE")
    others = {team.labelled(band, band).case: 0.5 for band in ("bad", "good", "best")}
    judge_with(team, {case: (0.9, "PRIVATE is fine.")} | others)
    return case


def test_an_erased_case_is_in_no_table_and_its_figures_stay_and_are_explained(team, case):
    api = team.api(team.lead)
    before = api.get(REPORT).json()
    body = {"what": "case", "name": case.key, "reason": "The customer asked."}
    assert api.post("/api/v1/projects/support/erasures/", body).status_code == 201
    after = api.get(REPORT).json()
    assert tables_with("PRIVATE") == []
    assert (after["humans"], after["judge"]["auc"]) == (before["humans"], before["judge"]["auc"])
    assert "erased" in str(after["notes"])
    assert "The customer asked." in team.project.events.last().detail
    assert find_problems() == []


def test_an_erased_case_leaves_the_goldens_and_the_desk(team, case):
    waiting = team.labelled("good").case
    for erased in (case, waiting):
        erase_case(team.project, erased.key, "Asked.", None)
    exported = export_gold(team.rubric)
    assert len(list(exported.rows)) == 3
    assert "erased" in exported.withheld
    assert next_assignment(team.second) is None
    assert team.pages(team.lead).get(f"/p/support/cases/{case.pk}/").status_code == 200


def test_an_erased_person_is_in_no_table_and_their_labels_still_count(team, case):
    api = team.api(team.lead)
    before = api.get(REPORT).json()["humans"]["alpha_ordinal"]
    team.api(team.first)
    alias = erase_person(team.project, team.first.user.email.upper(), "They left.", team.lead.user)
    assert tables_with(team.first.user.email) == []
    assert api.get(REPORT).json()["humans"]["alpha_ordinal"] == before
    assert alias in team.project.events.last().detail
    assert find_problems() == []


def test_a_lead_cannot_erase_someone_from_another_project(team, case):
    other, email = Team("other"), team.first.user.email
    add_member(other.project, email, "reviewer")
    erase_person(team.project, email, "They left.", team.lead.user)
    assert User.objects.get(email=email).memberships.get().project == other.project
    with pytest.raises(Refused, match="knows nobody"):
        erase_person(team.project, other.second.user.email, "So.", team.lead.user)


def test_asking_for_more_labels_never_brings_an_erased_case_to_the_desk(team):
    review = team.labelled("weak", "good")
    erase_case(team.project, review.case.key, "Asked.", None)
    adjusting.raise_reviewers(review.round, 3, None)
    with pytest.raises(Refused, match="erased"):
        rulings.ask_for_another_label(team.review(review.case), team.lead.user)
    assert next_assignment(team.third) is None
    assert team.review(review.case).complete


def test_an_erased_case_is_not_offered_as_a_boundary_example(team, case):
    erase_case(team.project, case.key, "Asked.", None)
    assert offered_examples(team.rubric, None) == []


def test_a_note_from_a_tab_that_was_still_open_is_not_stored(team):
    case = team.add_case()
    team.open_round()
    held = next_assignment(team.first)
    erase_case(team.project, case.key, "Asked.", None)
    with pytest.raises(Refused, match="erased"):
        save_labels(team.first, held, [LabelChoice("helpful", "good", "It said PRIVATE.")])


FILES = {
    "cases.csv": "id,input,actual_output,who\na,PRIVATE?,PRIVATE!,PRIVATE\nb,Where?,Here.,x\n",
    "labels.csv": "case,reviewer,label,note\n"
    "a,Ana,weak,PRIVATE\na,Bo,good,\nb,Ana,bad,\nb,Bo,good,\n",
    "rulings.csv": "case,band,cause,reason\na,good,rubric,PRIVATE\n",
    "scores.csv": "case,score,reason\na,0.9,PRIVATE\nb,0.1,Poor.\n",
    "pairs.csv": "input,good,bad\nPRIVATE?,PRIVATE!,Not PRIVATE\n",
    "rubric.yaml": f"{RUBRIC}examples:\n  - {{case: a, band: good, why: PRIVATE}}\n",
}


def import_everything(folder, batch):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    under = ["--rubric", "helpful"]
    done = [
        commands.run("import", "cases", "support", folder / "cases.csv"),
        commands.run("import", "cases", "support", folder / "cases.csv", "--batch", batch),
        commands.run("import", "labels", "support", folder / "labels.csv", *under),
        commands.run("import", "rulings", "support", folder / "rulings.csv", *under),
        commands.run(
            "import", "scores", "support", folder / "scores.csv", *under, "--judge", batch
        ),
        commands.run("judge", "import-pairs", "support", folder / "pairs.csv", *under),
    ]
    commands.run("rubric", "add", "support", folder / "rubric.yaml", "--wording-only")
    return done


def test_no_import_brings_an_erased_case_back(team, tmp_path):
    import_everything(tmp_path, "first")
    assert {"Case", "Label", "Ruling", "Score", "Copy", "Rubric"} <= set(tables_with("PRIVATE"))
    erase_case(team.project, "a", "Asked.", None)
    assert tables_with("PRIVATE") == []
    again = import_everything(tmp_path, "second")
    assert tables_with("PRIVATE") == []
    assert [done["skipped"] for done in again] == [1, 1, 2, 1, 1, 1]
    assert all("about a case that was erased" in str(done["notices"]) for done in again)
    assert (team.project.rubrics.count(), find_problems()) == (2, [])


def test_an_erased_reviewer_does_not_count_twice_after_another_import(team, tmp_path):
    import_everything(tmp_path, "first")
    erase_person(team.project, "Ana", "She left.", None)
    again = commands.run(
        "import", "labels", "support", tmp_path / "labels.csv", "--rubric", "helpful"
    )
    assert (again["added"], team.project.reviewers.count(), tables_with("Ana")) == (0, 2, [])


def test_an_erased_case_leaves_the_queues_and_counts_as_excluded(team):
    blocking, minor, asked = (team.labelled("weak", band) for band in ("good", "bad", "best"))
    rulings.rule(asked, None, band="", cause="product", reason="Do we refund this?")
    reported = team.add_case()
    team.open_round()
    report(next_assignment(team.first), "Cut off.")
    for each in (blocking.case, minor.case, asked.case, reported):
        erase_case(team.project, each.key, "Asked.", None)
    api = team.api(team.lead)
    for path in ("disputes/", "disputes/?show=questions", "reports/"):
        assert api.get(f"/api/v1/projects/support/{path}").json()["results"] == []
    assert "None to decide" in team.pages(team.lead).get("/p/support/").text
    assert excluded_cases(team.rubric) == {blocking.case_id: False, asked.case_id: False}
    rulings.exclude(blocking, None, reason="It said PRIVATE.")
    assert tables_with("PRIVATE") == []
