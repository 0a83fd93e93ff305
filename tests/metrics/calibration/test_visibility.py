from labeling.models.labels import Exposure
from labeling.rounds import adjusting
from metrics.calibration.scores.visibility import (
    duplicates,
    hidden_cases,
    reveal,
    withheld_sentence,
)
from tests.team import RUBRIC

TEXT = {"input": "Where is it?", "actual_output": "On its way."}


def test_held_out_scores_are_sealed_even_for_the_operator(team):
    cases = [team.add_case(split=split).pk for split in ("tune", "held-out", "monitor")]
    assert reveal(None, team.rubric, cases) == [cases[0], cases[2]]


def test_a_score_is_hidden_until_its_case_has_a_verdict(team):
    agreed, disputed = team.labelled("good", "best"), team.labelled("good", "bad")
    half_done = team.labelled("good")
    assert hidden_cases(team.rubric).awaiting == {disputed.case_id, half_done.case_id}
    assert agreed.case_id not in hidden_cases(team.rubric)


def test_a_lead_is_exposed_to_just_what_is_shown(team):
    shown, sealed = team.add_case(), team.add_case(split="held-out")
    reveal(team.lead, team.rubric, [shown.pk, sealed.pk])
    assert list(Exposure.objects.values_list("user", "case")) == [(team.lead.user_id, shown.pk)]


def test_a_reviewer_is_shown_no_score(team):
    assert reveal(team.first, team.rubric, [team.add_case().pk]) == []


def test_importing_a_held_out_case_again_does_not_open_its_score(team):
    team.add_case(split="held-out", **TEXT)
    again = team.add_case(split="monitor", **TEXT)
    assert again.pk in hidden_cases(team.rubric).sealed


def test_a_held_out_copy_of_an_open_case_is_no_evidence(team):
    first = team.add_case(**TEXT)
    again = team.add_case(split="held-out", **TEXT)
    assert first.pk not in hidden_cases(team.rubric)
    assert duplicates(team.project).of_open == {again.pk}


def test_what_is_withheld_is_said_by_reason():
    assert withheld_sentence({"sealed": 0, "awaiting_verdict": 0}) == ""
    assert withheld_sentence({"sealed": 1200, "awaiting_verdict": 1}) == (
        "Scores are withheld for 1,200 cases that are held out and sealed, and 1 case that is in "
        "a round with no verdict."
    )


def test_a_later_versions_judge_hides_what_is_still_being_labelled_under_an_earlier(team):
    disputed, waiting = team.labelled("good", "bad"), team.labelled("good")
    later = team.add_rubric(RUBRIC.replace("excludes: [tone]", "excludes: [length]"))
    assert hidden_cases(later).awaiting == {waiting.case_id}
    assert disputed.case_id in hidden_cases(team.rubric)


def test_a_score_seen_on_a_copy_makes_a_later_label_not_blind(team):
    reveal(team.lead, team.rubric, [team.add_case(**TEXT).pk])
    copy = team.add_case(batch="may", **TEXT)
    round = team.open_round(cases=[copy.pk])
    assert team.label(team.lead, "good") is None  # while enough colleagues have not seen it
    adjusting.raise_reviewers(round, 4, None)
    assert team.label(team.lead, "good").labels.get().blind is False
