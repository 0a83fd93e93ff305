"""Probes and pairs, kinds of failure, and attempts to improve a judge.

Probes and pairs are stored apart from cases, so they cannot be labelled or become gold.
"""

from django.db import models
from django.utils import timezone

from accounts.models import Project
from labeling.models.cases import Case
from labeling.models.rubrics import Rubric
from metrics.judge.models import Judge, Policy
from metrics.runs.models import Copy, Run


class Probe(models.Model):
    """A case, changed in one way that should not move its score."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="probes", db_index=False)
    kind = models.CharField(max_length=20)
    copy = models.OneToOneField(Copy, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_probe_a_kind", fields=["case", "kind"])]


class Pair(models.Model):
    """A good and a bad version of one answer, for every version of one rubric."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="pairs")
    rubric = models.CharField(max_length=60)  # its id
    key = models.CharField(max_length=400)
    differs = models.CharField(max_length=200, blank=True)
    good = models.OneToOneField(Copy, models.PROTECT, related_name="+")
    bad = models.OneToOneField(Copy, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_pair_an_id", fields=["project", "rubric", "key"])
        ]


class FailureKind(models.Model):
    """One way in which answers go wrong, as a lead names it, for every version of one rubric."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="failure_kinds")
    rubric = models.CharField(max_length=60)  # its id
    name = models.CharField(max_length=100)
    cases = models.ManyToManyField(Case, related_name="failure_kinds")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_kind_a_name", fields=["project", "rubric", "name"])
        ]


class Improvement(models.Model):
    """One search for a better wording of a judge."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="improvements")
    number = models.PositiveIntegerField()
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="improvements")
    writer = models.ForeignKey(Policy, models.PROTECT, related_name="+")
    attempts = models.PositiveSmallIntegerField()
    budget = models.FloatField(null=True)  # dollars
    parts = models.JSONField()  # the groups to learn from, to choose on and to test on
    state = models.CharField(
        max_length=9, choices=Run.State, default=Run.State.RUNNING, db_index=True
    )
    why = models.TextField(blank=True)  # why it stopped
    stage = models.TextField(blank=True)  # what it is doing
    calls = models.PositiveIntegerField(default=0)
    most_calls = models.PositiveIntegerField()
    spent = models.FloatField(default=0)
    # The run that it waits for, whose calls and cost are not yet in those above.
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    held_until = models.DateTimeField(default=timezone.now)
    # Its number among the tests of proposals under this rubric id, if it was tested.
    test = models.PositiveIntegerField(null=True)
    outcome = models.JSONField(null=True)  # an `ImprovementOutcome`
    doubts = models.JSONField(default=dict)  # by case id, why its gold may be wrong
    proposal = models.ForeignKey(Judge, models.PROTECT, null=True, related_name="+")
    accepted_as = models.ForeignKey(Judge, models.PROTECT, null=True, related_name="+")
    rejected = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_improvement_a_number", fields=["project", "number"])
        ]


def improvements_under(rubric: Rubric) -> models.QuerySet[Improvement]:
    return rubric.project.improvements.filter(judge__rubric__slug=rubric.slug).order_by("number")


class PaidReply(models.Model):
    """A reply of the writing model.

    It is kept until an improvement of this judge finishes, so that resuming after a crash, a fault
    or a cancellation repeats no call.
    """

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="paid_replies", db_index=False)
    asked = models.CharField(max_length=64)  # the hash of the model and the prompt
    text = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(name="replies_by_question", fields=["judge", "asked"])]
