"""Rounds with one reviewer a case: which cases get a second label, and from whom.

A second label goes to a random share of the cases, which measures agreement, and to each case whose
first label is unacceptable or marked unclear. A good answer that one reviewer calls bad by a slip
would otherwise count as a false pass of the judge.
"""

import random
from collections.abc import Collection, Iterable
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.models import Member, Role
from goldsmith_core.errors import Refused
from labeling import tallies
from labeling.models.labels import CaseReview, Label
from labeling.models.rounds import Assignment, Round, Slot

USUAL_OVERLAP = 0.1
# How many places later in the round's order a case comes back. If it came back at once, a lead who
# watched the round's total could tell that they were giving a second label.
PLACES_LATER = range(10, 50)
LEAD_IS_LABELLING_FOR = timedelta(days=1)


def reviewers_and_overlap(reviewers: int, overlap: float | None) -> tuple[int, float | None]:
    """An overlap implies one reviewer a case, and one reviewer implies an overlap."""
    if overlap is None:
        return reviewers, USUAL_OVERLAP if reviewers == 1 else None
    if not 0 <= overlap <= 1:
        raise Refused(f"The overlap is a share from 0 to 1, such as 0.25, not {overlap:g}.")
    if reviewers > 2:
        raise Refused(f"With an overlap a case gets one label or two, so not {reviewers}.")
    return 1, overlap


def random_share(case_ids: list[int], overlap: float) -> set[int]:
    return set(random.sample(case_ids, round(overlap * len(case_ids))))


def wants_second_label(in_random_share: bool, acceptable: bool, unclear: bool) -> bool:
    return in_random_share or not acceptable or unclear


def ask_for_second_label(
    round: Round, locked: Collection[CaseReview], only_labels: Iterable[Label]
) -> None:
    """Add the case's second slot if it needs one. `only_labels` are each alone on their review."""
    later = random.choice(PLACES_LATER)
    reviews = {review.pk: review for review in locked if review.round_id == round.pk}
    wanted = any(
        wants_second_label(
            review.in_agreement, label.rubric.spec.acceptable(label.band), label.unclear
        )
        for label in only_labels
        if (review := reviews.get(label.review_id)) and not review.current_ruling
    )
    if not wanted or len(reviews) < len(round.version_ids):
        return
    case_id = next(iter(reviews.values())).case_id
    # Read again under the reviews' lock, since a lead may just have closed or changed the round.
    running = Slot.objects.filter(
        round=round.pk, case=case_id, case__erased_at=None, round__overlap__isnull=False
    ).exclude(round__state=Round.State.CLOSED)
    slots = list(running.values_list("position", "second"))
    if slots and not any(second for _, second in slots):
        round.slots.create(case_id=case_id, position=slots[0][0] + later, second=True)
        tallies.add(round.project_id, {tallies.wanted(round.pk): 1})


def second_labels_awaited(project_id: int) -> QuerySet[Slot]:
    rounds = Round.objects.filter(project=project_id, overlap__isnull=False)
    return Slot.objects.filter(round__in=rounds, second=True, state=Slot.State.OPEN)


def labelling_members(round: Round) -> QuerySet[Member]:
    """Who can be expected to label: every reviewer, and a lead who has lately done so."""
    lately = Assignment.objects.filter(
        user=OuterRef("user"),
        round=round.pk,
        state=Assignment.State.DONE,
        changed_at__gte=timezone.now() - LEAD_IS_LABELLING_FOR,
    )
    members = Member.objects.filter(project=round.project_id, active=True)
    return members.filter(Q(role=Role.REVIEWER) | Exists(lately))


def works_alone(member: Member, round: Round) -> Q:
    """As a condition, so that it costs "next" no query of its own."""
    return Q(~Exists(labelling_members(round).exclude(pk=member.pk)))
