import pytest

from adjudication import rulings
from adjudication.gold import gold_for
from goldsmith_core.errors import Refused
from labeling.models.labels import Exposure, Label
from metrics.report.errors import describe_errors, error_cases
from metrics.report.fresh_review import send_to_fresh_review
from metrics.report.slices import slice_report
from tests.judging import judge_with
from tests.metrics.calibration.scored import scored, scored_gold


def test_false_passes_come_first_and_the_most_confident_first_of_all(team):
    cases = scored(team, good=[0.4, 0.0, 0.9, None], bad=[0.5, 0.8, 0.1])
    scored(team, bad=[1.0], split="held-out")
    assert error_cases(scored_gold(team), 0.5) == [cases[n].pk for n in (5, 4, 1, 0)]


def test_an_error_has_both_sides_reasons_and_exposes_its_reader(team):
    case = team.add_case()
    team.open_round()
    team.label(team.first, "weak", "No next step.")
    team.label(team.second, "bad", "Wrong date.")
    judge_with(team, {case: (0.9, "It sounds sure.")})
    (row,) = describe_errors(scored_gold(team), team.lead, [case.pk])
    assert (row["kind"], row["judge_reason"]) == ("false_pass", "It sounds sure.")
    assert row["labels"] == [
        {"band": "bad", "note": "Wrong date."},
        {"band": "weak", "note": "No next step."},
    ]
    assert Exposure.objects.filter(user=team.lead.user, case=case).exists()


def test_fresh_review_mixes_errors_with_as_many_others_and_changes_no_gold_itself(team):
    cases = scored(team, good=[0.9] * 10, bad=[0.9, 0.9])
    scored(team, good=[0.9] * 10, split="held-out")
    round, count = send_to_fresh_review(scored_gold(team), 0.5, team.lead.user)
    sent = set(round.slots.values_list("case", flat=True))
    assert (count, round.chosen) == (4, "score")
    assert {cases[-1].pk, cases[-2].pk} < sent < {case.pk for case in cases}
    assert sent.isdisjoint(gold_for(team.rubric))
    assert sent.isdisjoint(scored_gold(team).scores)
    team.label_all(team.first, "good")
    team.label_all(team.second, "good")
    assert set(Label.objects.filter(assignment__round=round).values_list("blind")) == {(True,)}
    assert cases[-1].pk not in gold_for(team.rubric)  # now disputed, for a lead to rule on


def test_a_ruling_does_not_outrank_a_fresh_review(team):
    ruled = scored(team, good=[0.9], bad=[0.9])[1]
    rulings.rule(team.review(ruled), None, band="weak", cause="labelling", reason="Not so bad.")
    send_to_fresh_review(scored_gold(team), 0.5, None)
    assert team.review(ruled).current_ruling == 0


def test_without_an_error_there_is_nothing_to_review(team):
    scored(team, good=[0.9], bad=[0.1])
    with pytest.raises(Refused, match="agrees with all the gold"):
        send_to_fresh_review(scored_gold(team), 0.5, None)


def test_the_worst_slice_comes_first_and_a_small_one_is_too_small_to_tell(team):
    scored(team, bad=[0.1] * 60, slices={"language": "en"})
    scored(team, bad=[0.9] * 9 + [0.1] * 3, slices={"language": "de"})
    scored(team, bad=[0.9] * 2, slices={"language": "fr"})
    scored(team, bad=[0.9] * 12, slices={"language": "es"}, split="held-out")
    report = slice_report(scored_gold(team), 0.5)
    found = [(r["value"], r["false_pass"].alarm, r["false_pass"].too_small) for r in report["rows"]]
    assert found == [("de", True, False), ("en", False, False), ("fr", False, True)]
    assert "more false passes where language is de" in report["finding"]


def test_the_errors_page_loads_a_cases_text_only_when_it_is_opened(team):
    [case] = scored(team, bad=[0.9], input="Why?", actual_output=f"{'Well. ' * 100}THE END")
    pages = team.pages(team.lead)
    listed = pages.get("/p/support/report/recorded/?threshold=0.5").text
    assert (f'hx-get="/p/support/cases/{case.pk}/"' in listed, "THE END" in listed) == (True, False)
    assert "THE END" in pages.get(f"/p/support/cases/{case.pk}/").text
