"""Saving and amending labels at the desk."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from accounts.models import Member
from accounts.refusals import Refused
from labeling import sheets, slots, tallies
from labeling.models.labels import Exposure, Label, Reviewer, Sheet
from labeling.models.rounds import Assignment, Round
from labeling.models.rubrics import Rubric
from labeling.staffing import authors_of

LONGEST_NOTE = 10_000


@dataclass(frozen=True)
class Choice:
    rubric: str  # its id, or id@version
    band: str
    note: str = ""
    unclear: bool = False


@transaction.atomic
def save_labels(member: Member, assignment: Assignment, choices: Sequence[Choice]) -> None:
    """Store a reviewer's answers, whenever they come: after the lease, the round or a ruling."""
    rubrics = list(assignment.round.rubrics.all())
    locked = slots.lock_case(assignment, rubrics)
    reviewer = _reviewer(member)
    later = _later_rounds_awaiting(member, assignment, locked)
    for choice in choices:
        rubric = _rubric_named(rubrics, choice.rubric)
        sheet = next(sheet for sheet in locked if sheet.rubric_id == rubric.basis_id)
        _append(member, reviewer, assignment, sheet, rubric, choice)
    answered = set(assignment.labels.values_list("rubric", flat=True))
    if assignment.state != Assignment.State.DONE and len(answered) == len(rubrics):
        slots.fill(assignment.round, assignment.case_id, member.user)
        slots.move(assignment, Assignment.State.DONE)
        tallies.add(member.project_id, {tallies.done(assignment.round_id, member.user_id): 1})
    for round in later:
        if _has_labelled(member, round, assignment.case_id):
            slots.fill(round, assignment.case_id, member.user)
    sheets.refresh(locked)


def _later_rounds_awaiting(
    member: Member, assignment: Assignment, locked: list[Sheet]
) -> set[Round]:
    """Rounds that took the case over from this closed one, and count on this person's label."""
    return {
        sheet.round
        for sheet in locked
        if sheet.waiting
        and sheet.round_id != assignment.round_id
        and sheet.round
        and not sheet.round.again
        and not _has_labelled(member, sheet.round, sheet.case_id)
    }


def _has_labelled(member: Member, round: Round, case_id: int) -> bool:
    bases = [rubric.basis_id for rubric in round.rubrics.all()]
    return member.user.email in authors_of([case_id], bases)[case_id]


def _reviewer(member: Member) -> Reviewer:
    reviewer, _ = Reviewer.objects.get_or_create(
        project=member.project, name=member.user.email, defaults={"user": member.user}
    )
    if reviewer.user_id is None:  # labels were imported under their address before they joined
        Reviewer.objects.filter(pk=reviewer.pk).update(user=member.user)
    return reviewer


def _rubric_named(rubrics: list[Rubric], name: str) -> Rubric:
    for rubric in rubrics:
        if name in (rubric.slug, str(rubric)):
            return rubric
    known = ", ".join(rubric.slug for rubric in rubrics)
    raise Refused(f"This case is labelled under {known}, not {name!r}.")


def _append(
    member: Member,
    reviewer: Reviewer,
    assignment: Assignment,
    sheet: Sheet,
    rubric: Rubric,
    choice: Choice,
) -> None:
    if len(choice.note) > LONGEST_NOTE:
        raise Refused(f"A note has at most {LONGEST_NOTE:,} characters.")
    answer = {
        "assignment_id": assignment.pk,
        "band": rubric.spec.band_for(choice.band),
        "note": choice.note.replace("\r\n", "\n"),
        "unclear": choice.unclear,
    }
    last = sheet.labels.filter(reviewer=reviewer).order_by("number").last()
    if last and all(getattr(last, name) == value for name, value in answer.items()):
        return
    Label.objects.create(
        sheet=sheet,
        reviewer=reviewer,
        rubric=rubric,
        number=last.number + 1 if last else 1,
        blind=_is_blind(member, sheet, rubric, amends=last is not None),
        seen_before=_saw_under_another_version(member, sheet, rubric),
        **answer,
    )


def _is_blind(member: Member, sheet: Sheet, rubric: Rubric, *, amends: bool) -> bool:
    if amends and member.is_lead and sheet.was_complete:
        return False  # a lead can watch the dispute count move
    if Rubric.objects.filter(slug=rubric.slug, example_cases=sheet.case_id).exists():
        return False  # its answer is printed in a version of the rubric
    seen = Exposure.objects.filter(user=member.user, case=sheet.case_id, rubric=sheet.rubric_id)
    return not seen.exists()


def _saw_under_another_version(member: Member, sheet: Sheet, rubric: Rubric) -> bool:
    others = Rubric.objects.filter(project=member.project, slug=rubric.slug).exclude(
        Q(pk=sheet.rubric_id) | Q(rewords=sheet.rubric_id)
    )
    mine = {"user": member.user, "case": sheet.case_id}
    return (rubric.version > 1) and (
        Assignment.objects.filter(round__rubrics__in=others, **mine).exists()
        or Exposure.objects.filter(rubric__in=others, **mine).exists()
    )
