import pytest
from django.db import IntegrityError, transaction

from adjudication.gold import gold_for
from goldsmith_core.append_only import RecordIsFinal
from goldsmith_core.errors import Refused
from labeling.models.labels import CaseReview, Label
from labeling.review.answers import blind_answers, current_answers
from labeling.review.exposure import expose
from labeling.review.labels import LabelChoice, save_labels
from tests.team import RUBRIC


def amend(member, review, band):
    own = review.case.assignments.get(user=member.user)
    save_labels(member, own, [LabelChoice("helpful", band)])
    return own.labels.order_by("number").last()


def bands(answers):
    return [answer.band for answer in answers]


def test_sending_a_label_twice_stores_one(team):
    team.add_case()
    team.open_round()
    api = team.api(team.first)
    key = api.post("/api/v1/projects/support/next/").json()["id"]
    body = {"rubric": "helpful", "band": "good", "note": "Fine."}
    statuses = [api.post(f"/api/v1/assignments/{key}/labels/", body).status_code for _ in "12"]
    assert (statuses, Label.objects.count()) == ([201, 201], 1)


def test_a_reviewer_is_given_the_rubrics_fields_and_nothing_else(team):
    team.add_case(input="Q", actual_output="A", expected_output="E", slices={"model": "m"})
    team.open_round()
    given = team.api(team.first).post("/api/v1/projects/support/next/").json()
    assert given.keys() == {"id", "case", "rubrics"}
    assert given["case"] == {"input": "Q", "actual_output": "A"}


def test_an_unknown_band_is_refused_with_the_known_ones(team):
    review = team.labelled("good")
    with pytest.raises(Refused, match="bad, weak, good, best"):
        amend(team.first, review, "fine")


def test_an_amendment_keeps_the_earlier_label_and_stays_blind(team):
    review = team.labelled("weak", "good")
    assert amend(team.first, review, "good").blind
    assert review.labels.count() == 3
    assert bands(blind_answers(team.rubric)) == [2, 2]


def test_an_exposed_amendment_counts_toward_gold_but_not_agreement(team):
    review = team.labelled("weak", "good")
    expose(team.first.user, team.rubric, [review.case_id])
    assert amend(team.first, review, "good").blind is False
    assert bands(blind_answers(team.rubric)) == [1, 2]
    assert gold_for(team.rubric)[review.case_id].band == 2


def test_a_leads_amendment_is_blind_only_until_the_case_is_complete(team):
    case = team.add_case()
    team.open_round()
    team.label(team.lead, "weak")
    assert amend(team.lead, team.review(case), "bad").blind
    team.label(team.first, "good")
    assert amend(team.lead, team.review(case), "good").blind is False


def test_someone_who_saw_a_case_under_an_earlier_version_is_blind_and_reported(team):
    team.labelled("good", "good")
    team.rubric = team.add_rubric(RUBRIC.replace("Wrong.", "False."))
    team.open_round()
    labels = [team.label(m, "good").labels.get() for m in (team.first, team.third)]
    assert [(x.blind, x.seen_before) for x in labels] == [(True, True), (True, False)]


def test_no_answer_is_read_from_an_incomplete_case(team):
    team.labelled("good")
    assert blind_answers(team.rubric) == current_answers(team.rubric) == []


def test_the_database_refuses_a_band_on_an_incomplete_review(team):
    review = team.labelled("good")
    with pytest.raises(IntegrityError), transaction.atomic():
        CaseReview.objects.filter(pk=review.pk).update(lowest=2)


def test_a_label_cannot_be_changed_or_removed(team):
    label = team.labelled("good").labels.get()
    everything = Label.objects.all()
    for attempt in (label.save, label.delete, everything.delete, lambda: everything.update(band=0)):
        with pytest.raises(RecordIsFinal):
            attempt()


def test_the_desk_saves_without_javascript(team):
    team.add_cases(2)
    team.open_round()
    pages = team.pages(team.first)
    url = pages.get("/p/support/desk/").url
    assert "Choose a grade first" in pages.post(url, {}, follow=True).text
    assert "Saved: good" in pages.post(url, {"helpful-band": "good"}, follow=True).text
    assert "Amended: bad" in pages.post(url, {"helpful-band": "bad"}, follow=True).text
    assert "bad" in pages.get("/p/support/labels/").text
