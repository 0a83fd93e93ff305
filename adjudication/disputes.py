"""A complete case as an adjudicator sees it: labels without names, and the rulings so far."""

import hmac
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, cast

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from typing_extensions import TypedDict

from accounts.access import lead_of
from accounts.models import Member, Project, User
from adjudication.feedback import GoldBand
from adjudication.gold import gold_of
from adjudication.models import Ruling
from adjudication.rulings import stamp
from labeling.cases.content import Content, shown
from labeling.models.labels import CaseReview, Dispute, Label, person_behind
from labeling.review.answers import current_labels
from labeling.review.exposure import expose_to_reviews, expose_to_waiting
from labeling.rubrics.versions import distinct_versions


class EarlierLabel(TypedDict):
    band: str
    note: str


class AnonymousLabel(EarlierLabel):
    reviewer: str  # A, B and so on: one letter a person
    second_reading: bool
    acceptable: bool
    unclear: bool
    amends: list[EarlierLabel]


class ShownGold(GoldBand):
    settled: str
    cause: str
    reason: str


class ShownRuling(TypedDict):
    number: int
    action: str
    band: str | None
    cause: str
    reason: str
    owner: str
    lead: str
    lead_labelled: bool
    at: datetime


class ShownDispute(TypedDict):
    id: int
    case_id: str
    case: Content
    rubric: str
    blocking: bool
    state: str  # agreed, single, open, question, excluded or ruled
    labels: list[AnonymousLabel]
    you_labelled: bool
    gold: ShownGold | None
    amended_since: bool  # a label changed after the current ruling
    rulings: list[ShownRuling]
    stamp: str  # send it back as `seen` with a decision


def open_to_leads() -> QuerySet[CaseReview]:
    """The reviews that a lead may open: complete ones, and any that has a ruling."""
    reviews = CaseReview.objects.filter(Q(complete=True) | Q(current_ruling__gt=0))
    return reviews.select_related("project", "case", "rubric")


def dispute_for(user: User, review_id: int) -> tuple[Member, CaseReview]:
    review = get_object_or_404(open_to_leads(), pk=review_id)
    return lead_of(user, review.project.slug), review


def describe(
    project: Project, reviews: Sequence[CaseReview], lead: User | None
) -> list[ShownDispute]:
    """Records that the lead has seen the labels of these cases."""
    expose_to_reviews(lead, reviews)
    if any(review.single and review.dispute == Dispute.NONE for review in reviews):
        expose_to_waiting(lead, project.pk)  # a case that is not among them may wait
    labels, rulings = defaultdict(list), defaultdict(list)
    for label in current_labels(reviews).select_related("reviewer"):
        labels[label.review_id].append(label)
    said = defaultdict(list)  # by case review and reviewer: each band and note, amended ones first
    every = Label.objects.filter(review__in=reviews, review__complete=True).order_by("number")
    for review_id, reviewer_id, *answer in every.values_list("review", "reviewer", "band", "note"):
        said[review_id, reviewer_id].append(answer)
    history = Ruling.objects.filter(review__in=reviews).select_related("lead").order_by("number")
    for ruling in history:
        rulings[ruling.review_id].append(ruling)
    names = {each.labels_version_id: str(each) for each in distinct_versions(project)}
    return [
        _describe(
            review,
            names[review.rubric_id],
            _shuffled(project, labels[review.pk]),
            said,
            rulings[review.pk],
            lead,
        )
        for review in reviews
    ]


def _shuffled(project: Project, labels: list[Label]) -> list[Label]:
    """An order that holds from one visit to the next, and differs from case to case."""
    key = project.key.encode()
    return sorted(
        labels, key=lambda x: hmac.digest(key, f"{x.review_id}/{x.reviewer_id}".encode(), "sha256")
    )


def _describe(
    review: CaseReview,
    rubric: str,
    labels: list[Label],
    said: dict[tuple[int, int], list[Any]],
    rulings: list[Ruling],
    lead: User | None,
) -> ShownDispute:
    spec = review.rubric.spec
    current_ruling = rulings[review.current_ruling - 1] if review.current_ruling else None
    gold = gold_of(review, current_ruling)
    people = list(dict.fromkeys(person_behind(label.reviewer.name) for label in labels))
    readings = sorted(
        (people.index(person := person_behind(x.reviewer.name)), person != x.reviewer.name, x)
        for x in labels
    )
    return {
        "id": review.pk,
        "case_id": review.case.key,
        "case": shown(review.case.content, spec.fields),
        "rubric": rubric,
        "blocking": review.dispute == Dispute.BLOCKING,
        "state": _state(review, current_ruling),
        "labels": [
            {
                "reviewer": _letter(place),
                "second_reading": second_reading,
                "band": spec.bands[label.band].name,
                "acceptable": spec.acceptable(label.band),
                "note": label.note,
                "unclear": label.unclear,
                "amends": [
                    {"band": spec.bands[band].name, "note": note}
                    for band, note in said[review.pk, label.reviewer_id][:-1]
                ],
            }
            for place, second_reading, label in readings
        ],
        "you_labelled": any(lead and label.reviewer.name == lead.email for label in labels),
        "gold": cast(ShownGold, asdict(gold) | {"band": spec.name_of(gold.band)}) if gold else None,
        "amended_since": bool(
            current_ruling and review.complete and current_ruling.revision != review.revision
        ),
        "rulings": [describe_ruling(review, ruling) for ruling in rulings],
        "stamp": stamp(review, len(rulings)),
    }


def _letter(place: int) -> str:
    return (_letter(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _state(review: CaseReview, current_ruling: Ruling | None) -> str:
    if current_ruling is None and review.dispute == Dispute.NONE:
        return "single" if review.single else "agreed"
    if current_ruling is None:
        return "open"
    if current_ruling.is_question:
        return "question"
    return "excluded" if current_ruling.action == Ruling.Action.EXCLUDE else "ruled"


def describe_ruling(review: CaseReview, ruling: Ruling) -> ShownRuling:
    return {
        "number": ruling.number,
        "action": ruling.action,
        "band": review.rubric.spec.name_of(ruling.band),
        "cause": ruling.cause,
        "reason": ruling.reason,
        "owner": ruling.owner,
        "lead": ruling.lead.email if ruling.lead else "the operator",
        "lead_labelled": ruling.lead_labelled,
        "at": ruling.created_at,
    }
