"""Saving and amending labels, at the desk or from a blind sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from accounts.models import Member
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from labeling import tallies
from labeling.models.cases import Case
from labeling.models.labels import SECOND_READING, CaseReview, Exposure, Label, Reviewer
from labeling.models.rounds import Assignment, Round
from labeling.models.rubrics import Rubric
from labeling.models.sheets import BlindSheet
from labeling.review import case_reviews
from labeling.review.exposure import disclosed
from labeling.rounds import slots
from labeling.rounds.capacity import authors_of
from labeling.rounds.overlap import ask_for_second_label

LONGEST_NOTE = 10_000


@dataclass(frozen=True)
class LabelChoice:
    rubric: str  # its id, or id@version
    band: str
    note: str = ""
    unclear: bool = False


@transaction.atomic
def save_labels(
    member: Member,
    assignment: Assignment,
    choices: Sequence[LabelChoice],
    sheet: BlindSheet | None = None,
) -> None:
    """Store a reviewer's answers, even after the lease ended, the round closed or a lead ruled."""
    if assignment.round.overlap is not None and assignment.state == Assignment.State.DONE:
        lock_project(member.project)  # an amendment can add a slot, but not to a closing round
    locked = case_reviews.lock_for_case(assignment.case_id, assignment.round.version_ids)
    reviewer = _reviewer(member, assignment)
    later = _later_rounds_awaiting(member, assignment, locked)
    last = _last_labels(reviewer, locked)
    # An author's labels are numbered from 1, so this tells where nobody else has labelled.
    alone = [r.pk for r in locked if r.revision == (last[r.pk].number if r.pk in last else 0)]
    # A person has one vote, even if they were sent a sheet and then joined the project.
    votes = sum(label.assignment_id != assignment.pk for label in last.values())
    has_voted = votes == len(locked) and not assignment.round.again
    for choice in choices:
        rubric = _wording_seen(assignment, choice.rubric)
        review = next(review for review in locked if review.rubric_id == rubric.labels_version_id)
        if rubric.pk == review.rubric_id:
            review.rubric = rubric  # saves a query
        label = Label(review=review, reviewer=reviewer, rubric=rubric, assignment=assignment)
        label.blind_sheet = sheet
        last[review.pk] = _append(member, label, assignment.case, choice, last.get(review.pk))
    if _answers_all(assignment, choices) and slots.finish(assignment):
        again = assignment.second_reading
        if has_voted:
            slots.release(assignment)
            filled = {}
        else:
            filled = slots.fill(
                assignment.round, assignment.case_id, member.user, second_reading=again
            )
        done = {tallies.done(assignment.round_id, member.user_id): 1}
        tallies.add(member.project_id, filled | done)
    for round in later:
        if _has_labelled(member, round, assignment.case_id):
            tallies.add(member.project_id, slots.fill(round, assignment.case_id, member.user))
    if assignment.state == Assignment.State.DONE:
        for round in (each for each in {assignment.round, *later} if each.overlap is not None):
            ask_for_second_label(round, locked, (last[pk] for pk in alone if pk in last))
        _keep_late_first_labels(assignment.round, locked)
    case_reviews.refresh(locked)


def _keep_late_first_labels(round: Round, locked: list[CaseReview]) -> None:
    """A round with one reviewer a case makes first labels gold as it closes, and late ones too."""
    if round.overlap is None or round.state != Round.State.CLOSED:
        return
    if lapsed := [r for r in locked if r.round_id == round.pk and not r.one_is_enough]:
        case_reviews.store(lapsed, one_is_enough=True)


def _last_labels(reviewer: Reviewer, reviews: list[CaseReview]) -> dict[int, Label]:
    labelled = [review.pk for review in reviews if review.revision]
    own = Label.objects.filter(review__in=labelled, reviewer=reviewer.pk) if labelled else []
    return {label.review_id: label for label in sorted(own, key=lambda label: label.number)}


def _answers_all(assignment: Assignment, choices: Sequence[LabelChoice]) -> bool:
    answered = {_wording_seen(assignment, choice.rubric).labels_version_id for choice in choices}
    missing = set(assignment.round.version_ids) - answered
    return not missing or missing <= set(assignment.labels.values_list("review__rubric", flat=True))


def _later_rounds_awaiting(
    member: Member, assignment: Assignment, locked: list[CaseReview]
) -> set[Round]:
    """If the assignment's round is closed: later rounds with this case, where the label counts."""
    return {
        review.round
        for review in locked
        if review.waiting
        and review.round_id != assignment.round_id
        and review.round
        and not review.round.again
        and not _has_labelled(member, review.round, review.case_id)
    }


def _has_labelled(member: Member, round: Round, case_id: int) -> bool:
    return member.reviewer_name in authors_of([case_id], round.version_ids)[case_id]


def _reviewer(member: Member, assignment: Assignment) -> Reviewer:
    name = member.reviewer_name + SECOND_READING * assignment.second_reading
    for known in Reviewer.objects.filter(project=member.project_id, name=name):
        if known.user_id or not member.pk:
            return known
    # Labels may have come under their address before they joined.
    user = {"user": member.user if member.pk else None}
    return Reviewer.objects.update_or_create(user, project=member.project, name=name)[0]


def _wording_seen(assignment: Assignment, name: str) -> Rubric:
    """The version named, or else the one last shown. A lead may have reworded the round since."""
    rubrics, slug = assignment.round.versions, name.partition("@")[0]
    for now in (rubric for rubric in rubrics if rubric.slug == slug):
        shown = assignment.newest_shown or now.pk
        if name == str(now) or (name == slug and now.pk <= shown):
            return now
        same = Q(pk=now.labels_version_id) | Q(rewords=now.labels_version_id)
        for wording in Rubric.objects.filter(same).order_by("-version"):
            if name == str(wording) and wording.pk > now.pk:  # this round never showed it
                return _wording_seen(assignment, slug)
            if name == str(wording) or (name == slug and wording.pk <= shown):
                return wording
    known = ", ".join(rubric.slug for rubric in rubrics)
    raise Refused(f"This case is labelled under {known}, not {name!r}.")


def _append(
    member: Member, label: Label, case: Case, choice: LabelChoice, last: Label | None
) -> Label:
    """Fill in and store the label, unless it repeats the last. Returns the current one."""
    if len(choice.note) > LONGEST_NOTE:
        raise Refused(f"A note has at most {LONGEST_NOTE:,} characters.")
    # Read under the review's lock, since a lead may have just erased the case.
    if choice.note and not Case.objects.filter(pk=case.pk, erased_at=None).exists():
        raise Refused("This case has been erased, so it takes no note.")
    label.band = label.rubric.spec.band_for(choice.band)
    label.note, label.unclear = choice.note.replace("\r\n", "\n"), choice.unclear
    said = ("assignment_id", "band", "note", "unclear")
    if last and all(getattr(last, name) == getattr(label, name) for name in said):
        return last
    label.number = last.number + 1 if last else 1
    label.blind = _is_blind(member, label, case.digest, amends=last is not None)
    label.seen_before = _saw_under_another_version(member, label.review, label.rubric)
    label.save()
    return label


def _is_blind(member: Member, label: Label, digest: str, *, amends: bool) -> bool:
    if amends and member.is_lead and label.review.was_complete and not label.review.single:
        return False  # a lead could have learnt the other label from the number of disputes
    shown = disclosed(digest)
    if (label.review.rubric_id, member.user_id) in shown.exposed:
        return False
    if not shown.example_of:
        return True
    # A boundary example gives away its case's answer to whoever has read that rubric version.
    versions = member.project.rubrics.filter(slug=label.rubric.slug, pk__in=shown.example_of)
    return not any(_has_read(member, label.rubric, version) for version in versions)


def _has_read(member: Member, at_the_desk: Rubric, version: Rubric) -> bool:
    """A lead can open any version. A reviewer sees only those under which they get a case."""
    if member.is_lead or version == at_the_desk:
        return True
    under_it = Q(round__rubrics=version) | Q(labels__rubric=version)
    own = Assignment.objects.filter(user=member.user, changed_at__gte=version.created_at)
    return own.filter(under_it).exists()


def _saw_under_another_version(member: Member, review: CaseReview, rubric: Rubric) -> bool:
    if rubric.version == 1:
        return False
    others = Rubric.objects.filter(project=member.project_id, slug=rubric.slug).exclude(
        Q(pk=review.rubric_id) | Q(rewords=review.rubric_id)
    )
    given = Assignment.objects.filter(case=review.case_id, round__rubrics__in=others)
    shown = Exposure.objects.filter(case=review.case_id, rubric__in=others)
    return any(member.user_id in rows.values_list("user", flat=True) for rows in (given, shown))
