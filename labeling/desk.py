"""What a reviewer may know: their own cases, their own labels, and how much is left."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404

from accounts import prepared
from accounts.access import member_in
from accounts.models import Member, User
from labeling import tallies
from labeling.assignment import bookmark, open_rounds, unmet_slots
from labeling.content import Content, shown
from labeling.models.cases import Case
from labeling.models.labels import Label
from labeling.models.rounds import Assignment, Round, Slot
from labeling.reading import for_reviewers

State = Assignment.State
COUNTED = 200  # past this many, what is left is worked out from the totals


def assignment_for(user: User, key: UUID) -> tuple[Member, Assignment]:
    for assignment in _assignment(key, user.pk):
        [assignment.round] = _round(assignment.round_id)
        return member_in(user, assignment.round.project_id), assignment
    raise Http404


@prepared.select
def _assignment(key: UUID, user_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(key=key, user=user_id)


@prepared.select
def _round(round_id: int) -> QuerySet[Round]:
    return Round.objects.filter(pk=round_id).defer("selections")


@prepared.select
def _content(case_id: int) -> QuerySet[Case, Content]:
    return Case.objects.filter(pk=case_id).values_list("content", flat=True)


def describe(assignment: Assignment) -> dict[str, Any]:
    rubrics = assignment.round.versions
    return {
        "id": str(assignment.key),
        "case": shown(_content(assignment.case_id)[0], rubrics[0].spec.fields),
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
    unmet = unmet_slots(member, round).values_list("case", flat=True)
    ahead = unmet.filter(lease_until=None, position__gt=bookmark(member, round)).order_by(
        "position"
    )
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
