"""Taking back an import of labels, such as one that read a column as a reviewer by mistake.

Its labels are removed, so that no figure can go on counting them. The import stays on record.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from typing_extensions import TypedDict

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from adjudication import rulings
from adjudication.gold import current_rulings
from adjudication.models import Ruling
from goldsmith_core.bulk import in_turns
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.plurals import counted
from labeling.models.labels import CaseReview, Label
from labeling.review import case_reviews

LONGEST_REASON = 500


class ShownLabelImport(TypedDict):
    id: int
    at: datetime
    by: str
    rubric: str
    reviewers: dict[str, int]  # how many labels the file had from each
    withdrawn_at: datetime | None


@dataclass
class WithdrawnImport:
    """`reopened` counts the cases that a majority had settled."""

    # No count of removed labels: it would reveal whether a row had matched a hidden label.
    reopened: int
    rulings_kept: int


def label_imports(project: Project) -> list[ShownLabelImport]:
    names = {str(pk): name for pk, name in project.reviewers.values_list("pk", "name")}
    return [
        {
            "id": one.pk,
            "at": one.created_at,
            "by": one.actor.email if one.actor else "the operator",
            "rubric": str(one.rubric),
            "reviewers": dict(sorted((names[pk], n) for pk, n in one.counts.items())),
            "withdrawn_at": one.withdrawn_at,
        }
        for one in project.label_imports.select_related("actor", "rubric").order_by("-id")
    ]


def withdraw(project: Project, number: int, reason: str, lead: User | None) -> WithdrawnImport:
    """Remove an import's labels. Cases settled by majority reopen; a lead's rulings are kept.

    A large import goes in several transactions. If that is interrupted, it can be withdrawn again.
    """
    imported = project.label_imports.filter(pk=number).first()
    if imported is None:
        raise Refused(f"{project.slug} has no import of labels with the number {number}.")
    if imported.withdrawn_at:
        raise Conflict(f"Import {number} has been withdrawn already.")
    check_reason(reason)
    audit.record(project, lead, "withdrew an import", f"import {number}: {reason.strip()}")
    its_labels = Label.objects.filter(rubric=imported.rubric_id, imported=imported)
    touched = sorted(set(its_labels.values_list("review", flat=True)))
    why = f"Import {number}, which gave some of its labels, was withdrawn."
    parts = [
        remove_labels(project, chunk, Q(imported=imported), why, lead)
        for chunk in in_turns(chunks(touched, 300))
    ]
    project.label_imports.filter(pk=number).update(withdrawn_at=timezone.now())
    return WithdrawnImport(sum(p.reopened for p in parts), sum(p.rulings_kept for p in parts))


def check_reason(reason: str) -> None:
    if not 0 < len(reason.strip()) <= LONGEST_REASON:
        raise Refused(f"Give the reason in up to {LONGEST_REASON} characters, for the audit trail.")


def outcome(number: int, done: WithdrawnImport) -> str:
    said = [f"Withdrew import {number}: its labels no longer count."]
    if done.reopened:
        said.append(f"Reopened {counted(done.reopened, 'case')} that a majority had settled.")
    if done.rulings_kept:
        said.append(f"Kept {counted(done.rulings_kept, 'ruling')} on its cases.")
    return " ".join(said)


@transaction.atomic
def remove_labels(
    project: Project, review_ids: list[int], which: Q, why: str, lead: User | None
) -> WithdrawnImport:
    """Remove some imported labels of these reviews. `why` is the reason of each reopening."""
    lock_project(project)
    locked = {
        review.pk: review
        for review in case_reviews.lock(CaseReview.objects.filter(pk__in=review_ids))
    }
    current_ruling = list(current_rulings().filter(review__in=review_ids))
    settled = [r.review_id for r in current_ruling if r.action == Ruling.Action.MAJORITY]
    kept = sum(
        locked[r.review_id].complete for r in current_ruling if r.action != Ruling.Action.MAJORITY
    )
    # `_base_manager` skips the append-only check. Nothing else may delete a label.
    labels = Label._base_manager.filter(review__in=review_ids)
    labels.filter(which, assignment=None).delete()
    _renumber(labels.order_by("number").values_list("pk", "review", "reviewer", "number"))
    # The lead settled for the labels as they were. A round with one reviewer asks for no more.
    by_a_round = CaseReview.objects.filter(pk__in=review_ids, round__overlap__isnull=False)
    asked = set(by_a_round.values_list("pk", flat=True))
    if lapsed := [r for r in locked.values() if r.one_is_enough and r.pk not in asked]:
        case_reviews.store(lapsed, one_is_enough=False)
    case_reviews.refresh(locked.values())
    for pk in settled:
        rulings.append(locked[pk], lead, Ruling.Action.REOPEN, why)
    return WithdrawnImport(len(settled), kept)


def _renumber(labels: Iterable[tuple[int, int, int, int]]) -> None:
    """Close the gaps in each author's labels, which `verify` would take for lost ones."""
    so_far: Counter[tuple[int, int]] = Counter()
    moved = defaultdict(list)
    for pk, review, reviewer, number in labels:
        so_far[review, reviewer] += 1
        if number != so_far[review, reviewer]:
            moved[so_far[review, reviewer]].append(pk)
    for number in sorted(moved):
        Label._base_manager.filter(pk__in=moved[number]).update(number=number)
