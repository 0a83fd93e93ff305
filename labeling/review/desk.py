"""What a reviewer may know: their own cases, their own labels, and how much is left."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404

from accounts import prepared
from accounts.access import member_in
from accounts.models import Member, User
from labeling import tallies
from labeling.cases.content import Content, shown
from labeling.cases.display import for_reviewers
from labeling.models.cases import Case
from labeling.models.labels import Label
from labeling.models.rounds import Assignment, Round
from labeling.review.assignment import has_room, open_rounds, unmet_cases, unmet_slots

State = Assignment.State
COUNTED = 200  # past this many, what is left is worked out from the totals


def assignment_for(user: User, key: UUID) -> tuple[Member, Assignment]:
    for assignment in _assignment(key, user.pk):
        return member_in(user, assignment.round.project_id), assignment
    raise Http404


@prepared.select
def _assignment(key: UUID, user_id: int) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(key=key, user=user_id)
    return own.select_related("round").defer("round__selections")


@prepared.select
def _content(case_id: int) -> QuerySet[Case, Content]:
    return Case.objects.filter(pk=case_id).values_list("content", flat=True)


def describe(assignment: Assignment) -> dict[str, Any]:
    rubrics = assignment.round.versions
    return {
        "id": str(assignment.key),
        "case": shown(_content(assignment.case_id)[0], rubrics[0].spec.fields),
        "rubrics": [for_reviewers(r.project_id, r.spec) | {"version": r.version} for r in rubrics],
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


def changed_versions(member: Member, assignment: Assignment) -> dict[str, int]:
    """By rubric id, the version of this reviewer's last label, where this case has another."""
    now = {rubric.slug: rubric.version for rubric in assignment.round.versions}
    last = Label.objects.filter(assignment__in=labelled(member).values("pk")[:1])
    then = dict(last.order_by("number").values_list("rubric__slug", "rubric__version"))
    return {slug: version for slug, version in then.items() if now.get(slug, version) != version}


def workload(member: Member) -> dict[str, Any]:
    """How many cases are done and how many are left. `exact` is false for an upper limit."""
    own = [tallies.done(round_id, member.user_id) for round_id in _round_ids(member.project_id)]
    done = tallies.some(member.project_id, own)
    left, exact = 0, True
    for round in open_rounds(member.project):
        count = _most_left_in(round, done[tallies.done(round.pk, member.user_id)])
        if not count:
            continue
        if count <= COUNTED * round.reviewers and (found := _left_in(member, round)) <= COUNTED:
            count = found
        else:
            exact = False
        left += count
    return {"done": done.total(), "left": left, "exact": exact, "total": done.total() + left}


@prepared.select
def _round_ids(project_id: int) -> QuerySet[Round, int]:
    return Round.objects.filter(project=project_id).values_list("pk", flat=True)


def _most_left_in(round: Round, done: int) -> int:
    names = [name(round.pk) for name in (tallies.round_cases, tallies.wanted, tallies.filled)]
    totals = tallies.some(round.project_id, names)
    cases, wanted, filled = (totals[name] for name in names)
    return min(cases - done, wanted - filled)


def _left_in(member: Member, round: Round) -> int:
    """Exact up to COUNTED, and past that, some number that is more."""
    cases = unmet_cases(member, round, most=(COUNTED + 1) * round.reviewers)
    return len(cases) + len(_unanswered(member.user_id, round.pk))


@prepared.select
def _unanswered(user_id: int, round_id: int) -> QuerySet[Assignment, int]:
    own = Assignment.objects.filter(user=user_id, state__in=[State.HELD, State.DEFERRED])
    return own.filter(has_room(), round=round_id).values_list("pk", flat=True)


def why_empty(member: Member) -> str:
    """For a reviewer whom "next" gave nothing."""
    rounds = open_rounds(member.project)
    if any(_left_in(member, round) for round in rounds):
        return (
            "The cases that are left are with colleagues. One that they leave unanswered "
            "comes back within half an hour."
        )
    if any(unmet_slots(member, round).exists() for round in rounds):
        return "The cases that are left go to colleagues, because you have seen answers for them."
    states = set(member.project.rounds.values_list("state", flat=True))
    if Round.State.PAUSED in states:
        return "A lead has paused the round."
    if Round.State.OPEN in states:
        return "No case is left for you."
    return "Every round is closed." if states else "No round is open yet. A lead opens one."
