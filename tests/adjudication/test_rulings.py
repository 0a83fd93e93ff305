import pytest

from adjudication import disputes, queue, reports, rulings
from adjudication.gold import Gold, awaiting_verdict, excluded_cases, gold_for, open_questions
from adjudication.settling import Settled, settle_by_majority
from goldsmith_core.errors import Conflict, Refused
from labeling.models.labels import Exposure
from labeling.review import skipping
from labeling.review.assignment import next_assignment
from labeling.review.desk import describe
from labeling.review.labels import LabelChoice, save_labels
from labeling.rounds.capacity import remove_member

RULING = {"band": "good", "cause": "labelling", "reason": "The reply does answer it."}


def gold(team, review):
    return gold_for(team.rubric).get(review.case_id)


def seen(team, review):
    return disputes.describe(team.project, [team.review(review.case)], team.lead.user)[0]


@pytest.mark.parametrize(
    ("bands", "expected"),
    [
        (("good", "good"), Gold(True, 2, "unanimous")),
        (("bad", "weak"), Gold(False, None, "unanimous")),
        (("weak", "good"), None),
        (("good",), None),
    ],
)
def test_gold_comes_from_labels_that_agree(team, bands, expected):
    assert gold(team, team.labelled(*bands)) == expected


def test_a_ruling_gives_gold_and_stands_through_an_amendment(team):
    review = team.labelled("weak", "good")
    rulings.rule(review, team.lead.user, **RULING)
    own = review.case.assignments.get(user=team.second.user)
    save_labels(team.second, own, [LabelChoice("helpful", "weak")])
    assert gold(team, review) == Gold(True, 2, "ruling", "labelling", RULING["reason"])
    assert seen(team, review)["amended_since"]


def test_a_lead_may_overrule_reviewers_who_agree(team):
    review = team.labelled("bad", "bad")
    rulings.rule(review, team.lead.user, **RULING)
    assert gold(team, review).acceptable


def test_two_leads_cannot_overwrite_each_other(team):
    url = f"/api/v1/disputes/{team.labelled('weak', 'good').pk}/ruling/"
    leads = [team.lead, team.add("other", "lead")]
    assert [team.api(lead).post(url, RULING).status_code for lead in leads] == [201, 409]


def test_a_ruling_on_labels_that_changed_meanwhile_is_refused(team):
    review = team.labelled("weak", "good")
    stamp = seen(team, review)["stamp"]
    own = review.case.assignments.get(user=team.first.user)
    save_labels(team.first, own, [LabelChoice("helpful", "bad")])
    with pytest.raises(Conflict, match="changed"):
        rulings.rule(review, team.lead.user, seen=stamp, **RULING)


@pytest.mark.parametrize("left_out", ["band", "cause", "reason"])
def test_a_ruling_needs_a_band_a_cause_and_a_reason(team, left_out):
    with pytest.raises(Refused, match=left_out):
        rulings.rule(team.labelled("weak", "good"), team.lead.user, **RULING | {left_out: ""})


def test_reopening_returns_a_case_to_the_queue_and_keeps_its_history(team):
    review = team.labelled("weak", "good")
    rulings.rule(review, team.lead.user, **RULING)
    rulings.reopen(review, team.lead.user, reason="Misread it.")
    assert gold(team, review) is None
    assert queue.read_page(team.project).reviews == [review]
    assert [ruling["action"] for ruling in seen(team, review)["rulings"]] == ["rule", "reopen"]


def test_a_product_question_keeps_a_case_out_of_gold_until_it_is_answered(team):
    review = team.labelled("weak", "good")
    rulings.rule(review, team.lead.user, **RULING | {"cause": "product"}, owner="Billing")
    assert gold(team, review) is None
    assert open_questions(team.rubric).get().owner == "Billing"
    assert awaiting_verdict(team.rubric) == {review.case_id}
    rulings.answer(review, team.lead.user, band="weak", reason="We never promise dates.")
    assert (gold(team, review).band, gold(team, review).cause) == (1, "product")
    assert not open_questions(team.rubric)


def test_a_lead_who_labelled_the_case_is_shown_as_such(team):
    case = team.add_case()
    team.open_round()
    team.label(team.lead, "good")
    team.label(team.first, "weak")
    assert rulings.rule(team.review(case), team.lead.user, **RULING).lead_labelled


def test_one_more_label_hides_the_case_again_and_looks_like_any_other(team):
    review = team.labelled("weak", "good")
    usual = describe(review.case.assignments.first())
    rulings.ask_for_another_label(review, team.lead.user)
    assert team.api(team.lead).get(f"/api/v1/disputes/{review.pk}/").status_code == 404
    assert next_assignment(team.lead) is None
    extra = team.label(team.third, "good")
    assert describe(extra) | {"id": None} == usual | {"id": None}
    assert extra.labels.get().blind
    assert len(seen(team, review)["labels"]) == 3


def test_one_more_label_is_refused_when_nobody_is_left_to_give_it(team):
    case = team.add_case()
    team.open_round(reviewers=3)
    for member in (team.lead, team.first, team.second):
        team.label(member, "good")
    remove_member(team.third, None)
    with pytest.raises(Refused, match="Invite another"):
        rulings.ask_for_another_label(team.review(case), team.lead.user)


def test_majority_takes_the_lower_median_and_leaves_ties_and_minor_disputes(team):
    won = team.labelled("bad", "good", "best")
    tied, minor = team.labelled("weak", "good"), team.labelled("good", "best")
    assert settle_by_majority(team.rubric, None) == Settled(settled=1, open=1)
    assert gold(team, won) == Gold(True, 2, "majority")
    assert queue.read_page(team.project).reviews == [tied, minor]


def test_the_queue_pages_through_crossings_first(team, monkeypatch):
    monkeypatch.setattr(queue, "PAGE_SIZE", 2)
    minor = [team.labelled("good", "best") for _ in range(2)]
    blocking = [team.labelled("weak", "good") for _ in range(3)]
    team.labelled("good", "good")
    listed, cursor = [], "0.0"
    while cursor:
        reviews, cursor = queue.read_page(team.project, cursor=cursor)
        listed += reviews
    assert listed == blocking + minor


def test_labels_are_anonymous_and_their_order_changes_from_case_to_case(team):
    for _ in range(24):
        team.labelled("weak", "good")
    answer = team.api(team.lead).get("/api/v1/projects/support/disputes/")
    firsts = {
        (d["labels"][0]["reviewer"], d["labels"][0]["band"]) for d in answer.json()["results"]
    }
    assert firsts == {("A", "weak"), ("A", "good")}
    assert "@support.example" not in answer.text
    assert Exposure.objects.filter(user=team.lead.user).count() == 24


def test_an_upheld_report_excludes_the_case_and_frees_its_slots(team):
    review = team.labelled("good")
    skipping.report(next_assignment(team.second), "The reply is cut off.")
    reports.decide(report := reports.open_reports(team.project).get(), team.lead.user, broken=True)
    assert excluded_cases(team.rubric) == {review.case_id: True}
    assert next_assignment(team.third) is None
    assert seen(team, review)["labels"] == []
    with pytest.raises(Conflict):
        reports.decide(report, team.lead.user, broken=False)


def test_a_dismissed_report_returns_the_case_to_its_reviewer(team):
    team.labelled("good")
    skipping.report(held := next_assignment(team.second), "Odd.")
    reports.decide(reports.open_reports(team.project).get(), team.lead.user, broken=False)
    assert next_assignment(team.second) == held


def test_an_exclusion_that_nobody_reported_is_told_apart(team):
    review = team.labelled("weak", "good")
    rulings.exclude(review, team.lead.user, reason="Too hard.")
    assert (gold(team, review), excluded_cases(team.rubric)) == (None, {review.case_id: False})


def test_one_more_blind_label_is_never_left_to_the_lead_who_has_read_the_others(team):
    review = team.labelled("weak", "good")
    remove_member(team.third, None)
    with pytest.raises(Refused, match="Invite another"):
        rulings.ask_for_another_label(review, team.lead.user)
    assert queue.read_page(team.project).reviews == [review]
