"""What a reviewer may know: their own cases, their own labels, and how much is left."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import Member, User
from labeling import tallies
from labeling.assignment import open_rounds, unmet_slots
from labeling.content import shown
from labeling.models.labels import Label
from labeling.models.rounds import Assignment, Round, Slot
from labeling.models.rubrics import Rubric
from labeling.reading import for_reviewers

State = Assignment.State
COUNTED = 200  # past this many, what is left is worked out from the totals


def assignment_for(user: User, key: UUID) -> tuple[Member, Assignment]:
    own = Assignment.objects.filter(user=user).select_related("round", "case")
    assignment = get_object_or_404(own.defer("round__selections"), key=key)
    member = get_object_or_404(Member, user=user, project=assignment.round.project_id, active=True)
    member.user = user
    return member, assignment


def rubrics_of(assignment: Assignment) -> list[Rubric]:
    return sorted(assignment.round.rubrics.all(), key=lambda rubric: rubric.slug)


def describe(assignment: Assignment) -> dict[str, Any]:
    rubrics = rubrics_of(assignment)
    return {
        "id": str(assignment.key),
        "case": shown(assignment.case.content, rubrics[0].spec.fields),
        "rubrics": [for_reviewers(rubric.project_id, rubric.spec) for rubric in rubrics],
    }


def own_labels(assignments: Sequence[Assignment]) -> dict[int, dict[str, dict[str, Any]]]:
    """By assignment id and rubric id, the last thing that its reviewer said."""
    found: dict[int, dict[str, dict[str, Any]]] = {a.pk: {} for a in assignments}
    labels = Label.objects.filter(assignment__in=assignments).prefetch_related("rubric")
    for label in labels.order_by("number"):
        assert label.assignment_id
        found[label.assignment_id][label.rubric.slug] = {
            "rubric": label.rubric.slug,
            "band": label.rubric.spec.name_of(label.band),
            "note": label.note,
            "unclear": label.unclear,
        }
    return found


def labelled(member: Member) -> QuerySet[Assignment]:
    """The latest first. An amendment does not move a case."""
    own = Assignment.objects.filter(user=member.user, state=State.DONE)
    return own.filter(round__project=member.project_id).order_by("-changed_at", "-id")


def labelled_before(member: Member, assignment: Assignment | None) -> UUID | None:
    earlier = labelled(member)
    if assignment and assignment.state == State.DONE:
        when = assignment.changed_at
        earlier = earlier.filter(Q(changed_at__lt=when) | Q(changed_at=when, pk__lt=assignment.pk))
    return earlier.values_list("key", flat=True).first()


def workload(member: Member) -> dict[str, Any]:
    """How many cases are done and how many are left. `exact` is false for an upper limit."""
    totals = tallies.read(member.project_id)
    mine = tallies.done_by(member.user_id)
    done = sum(count for name, count in totals.items() if name.startswith(mine))
    left, exact = 0, True
    for round in open_rounds(member.project):
        count = _left_in(member, round)
        if count > COUNTED:
            exact = False
            count = min(
                totals[tallies.round_cases(round.pk)]
                - totals[tallies.done(round.pk, member.user_id)],
                totals[tallies.wanted(round.pk)] - totals[tallies.filled(round.pk)],
            )
        left += count
    return {"done": done, "left": left, "exact": exact, "total": done + left}


def _left_in(member: Member, round: Round) -> int:
    bookmark = round.bookmarks.filter(user=member.user).values_list("position", flat=True).first()
    unmet = unmet_slots(member, round).values_list("case", flat=True)
    ahead = unmet.filter(lease_until=None, position__gt=bookmark or 0).order_by("position")
    most = (COUNTED + 1) * round.reviewers
    cases = {*ahead[:most], *unmet.filter(lease_until__isnull=False)[:most]}
    has_room = Slot.objects.filter(round=round, case=OuterRef("case"), state=Slot.State.OPEN)
    own = Assignment.objects.filter(user=member.user, state__in=[State.HELD, State.DEFERRED])
    return len(cases) + own.filter(Exists(has_room), round=round).count()


def why_empty(member: Member) -> str:
    """For a reviewer whom "next" gave nothing."""
    rounds = open_rounds(member.project)
    if any(unmet_slots(member, round).exists() or _left_in(member, round) for round in rounds):
        return (
            "The cases that are left are with colleagues. One that they leave unanswered "
            "comes back within half an hour."
        )
    states = set(member.project.rounds.values_list("state", flat=True))
    if Round.State.PAUSED in states:
        return "A lead has paused the round."
    if Round.State.OPEN in states:
        return "You have done all that there is for you."
    return "Every round is closed." if states else "No round is open yet. A lead opens one."
