import pytest

from exchange.exporting.labels import export_labels
from exchange.importing.labels import import_labels
from goldsmith_core.errors import Refused
from labeling.models.labels import Exposure, Label
from labeling.review.answers import blind_answers, current_answers
from tests.sources import source
from tests.team import Team


def load(team, *lines, actor=None, header="case,reviewer,label"):
    return import_labels(team.rubric, source("\n".join([header, *lines]), "labels.csv"), actor)


def bands(answers):
    return {answer.reviewer: answer.band for answer in answers}


def test_two_imported_labels_complete_a_case_and_a_second_import_adds_nothing(team):
    case = team.add_case()
    assert load(team, "c1,ana,good", "c1,ben,1").added == 2
    again = load(team, "c1,ana,good", "c1,ben,1")
    assert (again.added, again.unchanged) == (0, 2)
    assert (team.review(case).lowest, team.review(case).highest) == (0, 2)


def test_another_spelling_makes_no_second_reviewer(team):
    case = team.add_case()
    assert load(team, "c1,Ana,good", "c1,ana,good", "c1,Ａｎａ.,good").added == 1
    assert not team.review(case).complete


def test_a_changed_label_is_an_amendment(team):
    team.add_case()
    load(team, "c1,ana,good", "c1,ben,good")
    assert "1 label amended" in load(team, "c1,ana,bad").notices[0]
    assert bands(current_answers(team.rubric)) == {"ana": 0, "ben": 2}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("c1,ana,bad", "row 3: an earlier row has another label"),
        ("C1,ben,bad", "row 3: support has no case C1. There is one called c1"),
        ("c1,,bad", "row 3: no reviewer"),
    ],
)
def test_one_bad_row_leaves_no_label(team, line, message):
    team.add_case()
    with pytest.raises(Refused, match=message):
        load(team, "c1,ana,good", line)
    assert not Label.objects.exists()


@pytest.mark.parametrize("at_the_desk", [(), ("good",), ("bad",)])
def test_a_members_label_on_a_waiting_case_is_refused_whatever_they_did(team, at_the_desk):
    team.labelled(*at_the_desk)
    with pytest.raises(Refused, match="row 2: c1 went into a round and is not complete, so First@"):
        load(team, "c1,First@support.example,good")


@pytest.mark.parametrize(
    ("heading", "message"), [("prompt", "its input is not"), ("text", "no col")]
)
def test_a_row_that_carries_the_cases_text_has_to_match_it(team, heading, message):
    team.add_case(key="1", input="Is it open?")
    team.add_case(key="2", input="Do you ship?")

    def export(task):
        row = {"id": task, heading: "Do you  ship?", "quality": "good"}
        return source([row | {"annotator": 1, "annotation_id": 5}])

    with pytest.raises(Refused, match=f"row 1: {message}.* case 1"):
        import_labels(team.rubric, export(1))
    assert import_labels(team.rubric, export(2)).added == 1


def test_a_label_made_at_the_desk_is_never_overwritten(team):
    team.labelled("good", "good")
    done = load(team, "c1,first@support.example,bad")
    assert done.added == 0
    assert "made at the desk" in done.notices[0]
    assert set(bands(current_answers(team.rubric)).values()) == {2}


def test_the_outcome_does_not_tell_whether_a_hidden_label_was_guessed(db):
    outcomes = []
    for slug, hidden in [("a", "good"), ("b", "bad")]:
        team = Team(slug)
        team.add_case()
        load(team, f"c1,ana,{hidden}")
        outcome = load(team, "c1,ana,good")
        outcome.label_import = bool(outcome.label_import)  # its number differs by project
        outcomes.append(
            (outcome, list(team.project.events.order_by("pk").values_list("detail"))[-2:])
        )
    assert outcomes[0] == outcomes[1]


def test_whoever_uploads_labels_is_exposed_to_their_cases(team):
    seen, _ = team.add_cases(2)
    load(team, "c1,ana,good", actor=team.lead.user)
    assert list(Exposure.objects.values_list("user", "case")) == [(team.lead.user.pk, seen.pk)]


def test_an_export_holds_complete_cases_only_and_exposes_its_reader(team):
    complete = team.labelled("good", "bad")
    team.labelled("best")
    export = export_labels(team.rubric, team.lead.user)
    assert [(row["case"], row["label"]) for row in export.rows] == [("c1", "good"), ("c1", "bad")]
    assert export.withheld == "Withheld: any labels on 1 case not yet complete."
    assert list(Exposure.objects.values_list("case", flat=True)) == [complete.case_id]


def test_a_label_that_was_not_blind_counts_for_gold_but_not_for_agreement(team):
    team.add_case()
    lines = ["c1,ana,bad,yes", "c1,ana,good,no", "c1,ben,good,"]
    assert load(team, *lines, header="case,reviewer,label,blind").added == 3
    assert load(team, *lines, header="case,reviewer,label,blind").added == 0
    assert bands(blind_answers(team.rubric)) == {"ana": 0, "ben": 2}
    assert bands(current_answers(team.rubric)) == {"ana": 2, "ben": 2}
