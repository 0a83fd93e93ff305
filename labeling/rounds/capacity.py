"""Whether the team has enough people for a round's cases, and what happens when one leaves."""

from collections import Counter, defaultdict
from collections.abc import Collection

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts import members
from accounts.models import Member, Project, User
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Case
from labeling.models.labels import Exposure, Label, person_behind
from labeling.models.rounds import Assignment, Round, Slot
from labeling.models.sheets import SheetRow
from labeling.review.leases import is_free
from labeling.rounds import slots
from labeling.rounds.overlap import labelling_members
from labeling.sheets.states import sheets_out

State = Assignment.State
FINISHED = (State.DONE, State.HANDED_BACK, State.REPORTED)
MOST_STUCK = 1000
NAMED_CASES = 20


def available(
    round: Round, case_ids: Collection[int], *, blind: bool = False
) -> dict[int, set[str]]:
    """For each case, the addresses of the members who could still label it in this round."""
    if blind or round.chosen == Round.Chosen.SECOND_OPINION:
        people = able_to_label_blind(round.project, round.version_ids, case_ids)
    else:
        people = _team_for(round.project, case_ids, [] if round.again else round.version_ids)
    given = Assignment.objects.filter(round=round, case__in=case_ids)
    for case_id, email in given.filter(state__in=FINISHED).values_list("case", "user__email"):
        people[case_id].discard(email)
    return people


def able_to_label_blind(
    project: Project, version_ids: Collection[int], case_ids: Collection[int]
) -> dict[int, set[str]]:
    """For each case, the members who have neither labelled it nor seen an answer on it."""
    people = _team_for(project, case_ids, version_ids)
    for case_id, email in _exposed(project, version_ids, case_ids):
        people[case_id].discard(email)
    return people


def _team_for(
    project: Project, case_ids: Collection[int], unless_labelled_under: Collection[int]
) -> dict[int, set[str]]:
    team = set(members.team(project).values_list("user__email", flat=True))
    authors = authors_of(case_ids, unless_labelled_under)
    return {case_id: team - authors[case_id] for case_id in case_ids}


def _exposed(
    project: Project, version_ids: Collection[int], case_ids: Collection[int]
) -> list[tuple[int, str]]:
    """Each case with each person who has seen an answer on it, or on a copy of it."""
    digests = dict(Case.objects.filter(pk__in=case_ids).values_list("pk", "digest"))
    # Two queries, because PostgreSQL would answer one join by reading every exposure.
    same = Case.objects.filter(digest__in=set(digests.values()))
    rows = same.values_list("pk", "digest", "project")
    copies = {pk: digest for pk, digest, owner in rows if owner == project.pk}
    people = defaultdict(list)
    for chunk in chunks(copies):
        seen = Exposure.objects.filter(case__in=chunk, rubric__in=version_ids)
        for case_id, email in seen.values_list("case", "user__email"):
            people[copies[case_id]].append(email)
    return [(case_id, email) for case_id, digest in digests.items() for email in people[digest]]


def authors_of(case_ids: Collection[int], version_ids: Collection[int]) -> dict[int, set[str]]:
    """For each case, who has labelled it under every one of these rubrics."""
    labels = Label.objects.filter(review__case__in=case_ids, review__rubric__in=version_ids)
    columns = labels.values_list("review__case", "reviewer__name", "review__rubric")
    rows = {(case_id, person_behind(name), rubric) for case_id, name, rubric in columns}
    authors = defaultdict(set)
    for (case_id, name), count in Counter(row[:2] for row in rows).items():
        if count == len(version_ids):
            authors[case_id].add(name)
    return authors


def short_of_blind_reviewers(round: Round, case_ids: Collection[int]) -> set[int]:
    """The cases with more free slots than people who could fill them blind."""
    people = available(round, case_ids, blind=True)
    # Python tests the state. Filtering by it in SQL would read every open slot of the round.
    rows = Slot.objects.filter(round=round, case__in=case_ids).annotate(free=is_free())
    free: Counter[int] = Counter()
    for case_id, state, unheld, email in rows.values_list("case", "state", "free", "holder__email"):
        if state == Slot.State.OPEN and unheld:
            free[case_id] += 1
        elif state == Slot.State.OPEN:
            people[case_id].discard(email)
    return {case_id for case_id in case_ids if free[case_id] > len(people[case_id])}


def stuck_cases(round: Round) -> list[int]:
    """Cases that today's team can never finish, up to MOST_STUCK of them."""
    stuck: list[int] = []
    for chunk in chunks(_possibly_stuck(round)):
        waiting = Slot.objects.filter(round=round, case__in=chunk).values_list("case", "state")
        slot_counts = Counter(waiting)
        people = available(round, chunk)
        on_sheets = SheetRow.objects.filter(
            sheet__in=sheets_out(round=round), assignment__case__in=chunk
        ).values_list("assignment__case", "sheet__reviewer__name")
        for case_id, name in [*_second_readings_to_come(round, chunk), *on_sheets]:
            people[case_id].add(name)
        stuck += [case for case in chunk if slot_counts[case, Slot.State.OPEN] > len(people[case])]
        if len(stuck) >= MOST_STUCK:
            break
    return stuck[:MOST_STUCK]


def _second_readings_to_come(round: Round, case_ids: Collection[int]) -> list[tuple[int, str]]:
    """Each case with the person who works alone, and could label it for a second time."""
    if round.overlap is None:
        return []
    labelling = set(labelling_members(round).values_list("user__email", flat=True))
    team = set(members.team(round.project).values_list("user__email", flat=True))
    given = Assignment.objects.filter(round=round, case__in=case_ids, second_reading=True)
    finished = set(given.filter(state__in=FINISHED).values_list("case", "user__email"))
    return [
        (case_id, email)
        for case_id, authors in authors_of(case_ids, round.version_ids).items()
        for email in authors & team
        if labelling <= {email} and (case_id, email) not in finished
    ]


def refuse_if_stuck(round: Round, besides: Collection[int] = ()) -> None:
    """Roll back a change that would take cases out of gold with nobody left to label them."""
    if not set(stuck_cases(round)) <= set(besides):
        people = counted(members.team(round.project).count(), "member")
        raise Refused(
            f"Nothing was changed: a team of {people} cannot give these cases {round.reviewers} "
            "labels each, so they could never have a verdict. Invite more reviewers first."
        )


def _possibly_stuck(round: Round) -> list[int]:
    """With enough people, only a skipped case or one with an added slot can be stuck."""
    waiting = round.slots.filter(state=Slot.State.OPEN).values_list("case", flat=True)
    needs_others = round.chosen == Round.Chosen.SECOND_OPINION
    if needs_others or members.team(round.project).count() < round.reviewers:
        return sorted(set(waiting))
    aside = round.assignments.filter(state__in=[State.HANDED_BACK, State.REPORTED])
    return sorted(
        {*waiting.filter(lease_until__isnull=False), *aside.values_list("case", flat=True)}
    )


@transaction.atomic
def remove_member(member: Member, actor: User | None) -> None:
    """Take someone off the project. Their labels stay, and the cases they held go to others."""
    members.deactivate(member, actor)
    held = Q(
        round__project=member.project, user=member.user, state__in=[State.HELD, State.ON_SHEET]
    )
    for assignment in Assignment.objects.select_for_update(of=["self"]).filter(held):
        slots.release(assignment)
        slots.set_assignment_state(assignment, State.DEFERRED)
    sheets_out(round__project=member.project, user=member.user).update(cancelled_at=timezone.now())


def too_few_people(members: int, reviewers: int) -> str:
    if members >= reviewers:
        return ""
    return (
        f"This round can never finish as the team stands: each case needs "
        f"{counted(reviewers, 'person', 'people')}, and the project has {members}. "
        f"Invite {reviewers - members} more, or send them a spreadsheet from the round's page."
    )
