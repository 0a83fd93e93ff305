"""Labelling without a plan: start at once, bring in a colleague, and stop at any point.

One random round holds `tune` and held-out cases mixed. Its order is random, so wherever people
stop, the held-out cases that they have reached are a random sample.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from accounts import audit
from accounts.members import team
from accounts.models import Project, User
from accounts.projects import lock_project
from goldsmith_core.chunks import chunks
from labeling.models.labels import Label
from labeling.models.rounds import Round, Slot
from labeling.models.rubrics import Rubric
from labeling.review import case_reviews
from labeling.rounds.adjusting import raise_reviewers, set_state
from labeling.rounds.opening import open_round
from labeling.rounds.selection import Selection, draw

FIRST_SAMPLE = 200  # half of it is as many `tune` cases as a plan asks for


@transaction.atomic
def start_labelling(
    project: Project, rubrics: Sequence[Rubric], batch: str | None, actor: User | None
) -> list[Round]:
    """Open a round for each set of fields that these rubrics show, where a case is left."""
    lock_project(project)
    alike = defaultdict(list)
    for rubric in rubrics:
        alike[frozenset(rubric.spec.fields)].append(rubric)
    reviewers = 2 if team(project).count() > 1 else 1
    sample = Selection(batch=batch, sample=FIRST_SAMPLE)
    return [
        open_round(project, some, actor, reviewers=reviewers, selection=sample)[0]
        for some in alike.values()
        if draw(project, some, sample).case_ids
    ]


def unfinished_rounds(project: Project) -> QuerySet[Round]:
    waiting = Slot.objects.filter(round=OuterRef("pk"), state=Slot.State.OPEN)
    return project.rounds.filter(Exists(waiting)).order_by("number")


def labelled_alone(project: Project) -> list[Round]:
    """The rounds that a first colleague could label a second time."""
    rounds = project.rounds.filter(reviewers=1, again=False).exclude(state=Round.State.CLOSED)
    return [] if team(project).count() > 1 else list(rounds.order_by("number"))


@transaction.atomic
def label_by_two(project: Project, actor: User) -> None:
    """For a colleague who has yet to join. If they never do, `stop_labelling` ends the wait."""
    lock_project(project)
    for round in labelled_alone(project):
        raise_reviewers(round, 2, actor, before_they_join=True)


@transaction.atomic
def stop_labelling(project: Project, lead: User) -> None:
    """Close the unfinished rounds, and make lone labels `single` gold.

    In a round that had two reviewers from its start, a colleague's stays hidden, as on any closing.
    """
    lock_project(project)
    own = Label.objects.filter(review=OuterRef("pk"), reviewer__name=lead.email)
    for round in unfinished_rounds(project):
        started = round.reviews.filter(waiting=True, revision__gt=0)
        started = started if round.had_overlap else started.filter(Exists(own))
        for chunk in chunks(case_reviews.lock(started)):
            case_reviews.store(chunk, one_is_enough=True)
        set_state(round, Round.State.CLOSED, lead)
        audit.record(project, lead, "settled for single labels", f"round {round.number}")
