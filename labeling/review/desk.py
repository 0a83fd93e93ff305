"""What a reviewer may know: their own cases, their own labels, and how much is left."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from typing_extensions import TypedDict

from accounts.access import member_in
from accounts.models import Member, User
from labeling import tallies
from labeling.cases.content import Content, shown
from labeling.cases.display import RubricForReviewers, for_reviewers
from labeling.models.labels import Label
from labeling.models.rounds import Assignment, Round, Slot
from labeling.models.rubrics import Rubric
from labeling.review.assignment import has_room, open_rounds, possible_cases, possible_slots
from labeling.review.leases import LEASE, is_put_off, lease_end

State = Assignment.State
COUNTED = 200  # with more cases left than this, their number is estimated from stored totals
ROUNDS_SEARCHED = 3  # in further open rounds it is estimated too, to keep the desk quick
USUALLY_CONFIRMED = 0.1  # the share of first labels that are unacceptable or unclear


class AssignedCase(TypedDict):
    id: str
    case: Content
    rubrics: list[RubricForReviewers]


class OwnLabel(TypedDict):
    rubric: str
    band: str
    note: str
    unclear: bool


class Workload(TypedDict):
    done: int
    left: int
    exact: bool  # if not, `left` is an upper limit, unless it is estimated
    estimated: bool
    total: int


def assignment_for(user: User, key: UUID) -> tuple[Member, Assignment]:
    assignments = Assignment.objects.select_related("round", "case")
    own = get_object_or_404(assignments, key=key, user=user.pk)
    return member_in(user, own.round.project_id), own


def show_rubrics(assignment: Assignment) -> list[Rubric]:
    """The wordings to show with the case. A label that names no version is stored under these."""
    rubrics = assignment.round.versions
    if (newest := max(rubric.pk for rubric in rubrics)) != assignment.newest_shown:
        assignment.newest_shown = newest
        assignment.save(update_fields=["newest_shown"])
    return rubrics


def describe(assignment: Assignment) -> AssignedCase:
    rubrics = show_rubrics(assignment)
    return {
        "id": str(assignment.key),
        "case": shown(assignment.case.content, rubrics[0].spec.fields),
        "rubrics": [for_reviewers(r.project_id, r.spec, r.version) for r in rubrics],
    }


def own_labels(assignments: Sequence[Assignment]) -> dict[int, dict[str, OwnLabel]]:
    """The reviewer's latest label, by the assignment's id and then the rubric's."""
    found: dict[int, dict[str, OwnLabel]] = {a.pk: {} for a in assignments}
    labels = Label.objects.filter(assignment__in=assignments).prefetch_related("rubric")
    for label in labels.order_by("number"):
        assert label.assignment_id
        found[label.assignment_id][label.rubric.slug] = {
            "rubric": label.rubric.slug,
            "band": label.rubric.spec.bands[label.band].name,
            "note": label.note,
            "unclear": label.unclear,
        }
    return found


def labelled(member: Member) -> QuerySet[Assignment]:
    """The cases that the member has labelled, the latest first. Amending keeps the order."""
    own = Assignment.objects.filter(user=member.user, state=State.DONE)
    return own.filter(round__project=member.project_id).order_by("-changed_at", "-id")


def labelled_before(member: Member, assignment: Assignment | None) -> UUID | None:
    earlier = labelled(member)
    if assignment and assignment.state == State.DONE:
        when = assignment.changed_at
        earlier = earlier.filter(Q(changed_at__lt=when) | Q(changed_at=when, pk__lt=assignment.pk))
    return earlier.values_list("key", flat=True).first()


def changed_versions(member: Member, assignment: Assignment) -> dict[str, int]:
    """The rubrics whose version changed since the reviewer's last case, with the old version.

    For a case that they have labelled, it is since that label.
    """
    now = {rubric.slug: rubric.version for rubric in assignment.round.versions}
    if assignment.state == State.DONE:
        last = Label.objects.filter(assignment=assignment)
    else:
        last = Label.objects.filter(assignment__in=labelled(member).values("pk")[:1])
    then = dict(last.order_by("number").values_list("rubric__slug", "rubric__version"))
    return {slug: version for slug, version in then.items() if now.get(slug, version) != version}


def workload(member: Member) -> Workload:
    round_ids = list(member.project.rounds.values_list("pk", flat=True))
    own = {pk: tallies.done(pk, member.user_id) for pk in round_ids}
    shared = [name(pk) for pk in round_ids for name in (tallies.wanted, tallies.filled)]
    totals = tallies.some(member.project_id, [*own.values(), *shared])
    left, exact, estimated = 0, True, False
    for place, round in enumerate(open_rounds(member.project_id)):
        is_searched = place < ROUNDS_SEARCHED
        not_done = round.case_count - totals[own[round.pk]]
        filled = totals[tallies.filled(round.pk)]
        if round.overlap is not None:
            if _has_any_left(member, round) if is_searched else not_done > 0:
                left, exact, estimated = left + _estimated_left_in(round, filled), False, True
        elif most := min(not_done, totals[tallies.wanted(round.pk)] - filled):
            is_short = is_searched and most <= COUNTED * round.reviewers
            if is_short and (found := _left_in(member, round)) <= COUNTED:
                left += found
            else:
                left, exact = left + most, False
    done = sum(totals[name] for name in own.values())
    return {
        "done": done,
        "left": left,
        "exact": exact,
        "estimated": estimated,
        "total": done + left,
    }


def _estimated_left_in(round: Round, filled: int) -> int:
    """For the whole team. The true number would show which labels call for a second one."""
    expected = round.case_count * (1 + min(1, (round.overlap or 0) + USUALLY_CONFIRMED))
    return max(1, int(expected) - filled)


def _has_any_left(member: Member, round: Round) -> bool:
    return _started(member, round).exists() or bool(possible_cases(member, round, most=1))


def _left_in(member: Member, round: Round) -> int:
    """Exact up to COUNTED. A larger result only means "more than COUNTED"."""
    cases = possible_cases(member, round, most=(COUNTED + 1) * round.reviewers)
    return len(cases) + _started(member, round).count()


def _started(member: Member, round: Round) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(Q(state=State.HELD) | is_put_off(), user=member.user_id)
    own = own.filter(second_reading=False) if round.overlap is None else own
    return own.filter(has_room(), round=round.pk)


def why_empty(member: Member) -> str:
    """Says why "next" has no case for this reviewer."""
    rounds = open_rounds(member.project_id)
    if any(_has_any_left(member, round) for round in rounds):
        return (
            "The cases that are left are with colleagues. One that they leave unanswered "
            f"comes back within {LEASE.total_seconds() / 60:.0f} minutes."
        )
    if Slot.objects.filter(
        round__in=rounds, state=Slot.State.OPEN, lease_until__gt=lease_end()
    ).exists():
        return "No case is left for you. Some are reserved for a spreadsheet that is not back yet."
    if any(possible_slots(member, round).exists() for round in rounds):
        return "The cases that are left go to colleagues, because you have seen answers for them."
    states = set(member.project.rounds.values_list("state", flat=True))
    if Round.State.PAUSED in states:
        return "A lead has paused the round."
    if Round.State.OPEN in states:
        return "No case is left for you."
    return "Every round is closed." if states else "No round is open yet. A lead opens one."
