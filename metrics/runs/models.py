"""Runs, scores, and the queue of work. Celery messages only point at rows."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Project
from labeling.models.cases import Batch, Case, OrderedJSONField
from metrics.judge.models import Judge, Policy


class InJudgeApp(models.Model):
    """These tables share the migrations of `metrics.judge`."""

    class Meta:
        abstract = True
        app_label = "judge"


class Copy(InJudgeApp):
    """Content for a probe, pair or re-check. It is scored like a case, but never labelled."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="copies")
    content = OrderedJSONField()


class Run(InJudgeApp):
    """One judge over the chosen cases, or over copies. Its counts are of decisions."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        CANCELLED = "cancelled"
        STOPPED = "stopped"  # by its budget or by a fault, with cases still to be scored

    project = models.ForeignKey(Project, models.PROTECT, related_name="runs")
    number = models.PositiveIntegerField()
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="runs")
    repeats = models.PositiveSmallIntegerField(default=1)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="+")
    split = models.CharField(max_length=8, blank=True)
    # If it covers only some cases of that batch and split: how they were picked, and which.
    subset = models.CharField(max_length=60, blank=True, default="")
    cases = models.ManyToManyField(Case, related_name="+")
    purpose = models.CharField(max_length=20, blank=True)  # set when it scores copies
    copies = models.ManyToManyField(Copy, related_name="+")
    budget = models.FloatField(null=True)  # dollars
    state = models.CharField(max_length=9, choices=State, default=State.RUNNING, db_index=True)
    why = models.TextField(blank=True)
    total = models.PositiveIntegerField(default=0)
    cached = models.PositiveIntegerField(default=0)
    scored = models.PositiveIntegerField(default=0)
    unscored = models.PositiveIntegerField(default=0)  # the judge's errors, earlier ones included
    earlier_errors = models.JSONField(default=dict)  # how many of each cause it found stored
    failed = models.PositiveIntegerField(default=0)  # by a fault, since it was last resumed
    # For the budget alone. They cover sealed cases too, so they are never shown.
    spent = models.FloatField(default=0)
    dearest = models.FloatField(default=0)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # The later run that took over its cases.
    successor = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")

    class Meta(InJudgeApp.Meta):
        constraints = [
            models.UniqueConstraint(name="one_run_a_number", fields=["project", "number"])
        ]


class Score(InJudgeApp):
    """One decision, which is final: a value from 0 to 1, or the judge's own error."""

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="scores", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    copy = models.ForeignKey(Copy, models.PROTECT, null=True, related_name="+")
    repeat = models.PositiveSmallIntegerField(default=1)
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="scores")
    value = models.FloatField(null=True)
    stated = models.FloatField(null=True)  # the model's own number, before any weighting
    vetoed = models.BooleanField(default=False)
    cause = models.CharField(max_length=40, blank=True)
    reason = models.TextField(blank=True)
    model = models.CharField(max_length=200, blank=True)  # as the reply names it
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.FloatField(null=True)
    seconds = models.FloatField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(InJudgeApp.Meta):
        constraints = [
            models.UniqueConstraint(name="one_score_a_case", fields=["judge", "repeat", "case"]),
            models.UniqueConstraint(
                name="one_score_a_copy",
                fields=["judge", "repeat", "copy"],
                condition=Q(copy__isnull=False),
            ),
            models.CheckConstraint(
                name="score_is_of_a_case_or_a_copy",
                condition=Q(case__isnull=True, copy__isnull=False)
                | Q(case__isnull=False, copy__isnull=True),
            ),
            models.CheckConstraint(
                name="score_has_a_value_or_a_cause",
                condition=Q(value__isnull=False, value__gte=0, value__lte=1, cause="")
                | (Q(value__isnull=True) & ~Q(cause="")),
            ),
        ]


class Fault(InJudgeApp):
    """A decision that the network, the account or the provider kept a run from getting.

    It says nothing about the judge: the case is still to be scored.
    """

    run = models.ForeignKey(Run, models.PROTECT, related_name="faults")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    copy = models.ForeignKey(Copy, models.PROTECT, null=True, related_name="+", db_index=False)
    cause = models.CharField(max_length=40)
    reason = models.TextField(blank=True)
    # A metric that makes several calls may have paid for some before the fault.
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)


class Worker(InJudgeApp):
    """A worker process and its last heartbeat. `name` is also the name of its Celery queue."""

    name = models.CharField(max_length=100, unique=True)
    seen_at = models.DateTimeField(default=timezone.now)


class Lease(InJudgeApp):
    """One worker's hold on some of a run's work, and on `slots` of the policy's concurrency."""

    worker = models.CharField(max_length=100)
    run = models.ForeignKey(Run, models.PROTECT, related_name="leases")
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="+")
    policy = models.ForeignKey(Policy, models.PROTECT, related_name="leases")
    slots = models.PositiveIntegerField(default=0)
    wanted = models.PositiveIntegerField(default=0)
    until = models.DateTimeField()
    trouble = models.TextField(blank=True, default="")  # what is holding its calls up


class Pending(InJudgeApp):
    """A decision that a run still needs. It is deleted in the transaction that stores it."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="pending", db_index=False)
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    copy = models.ForeignKey(Copy, models.PROTECT, null=True, related_name="+", db_index=False)
    repeat = models.PositiveSmallIntegerField()
    lease = models.ForeignKey(Lease, models.SET_NULL, null=True, related_name="pending")

    class Meta(InJudgeApp.Meta):
        indexes = [models.Index(name="pending_in_line", fields=["run", "judge", "id"])]


class JudgeJob(InJudgeApp):
    """A small job that needs DeepEval, which a web process leaves to a worker."""

    class Kind(models.TextChoices):
        PROMPT = "prompt"
        DRAFT = "draft"
        TEST = "test"

    project = models.ForeignKey(Project, models.PROTECT, related_name="judge_jobs")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=6, choices=Kind)
    asked = OrderedJSONField()
    answer = OrderedJSONField(default=dict)
    done = models.BooleanField(default=False, db_index=True)
    held_until = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(InJudgeApp.Meta):
        db_table = "judge_errand"
        constraints = [
            models.UniqueConstraint(name="one_errand_a_number", fields=["project", "number"])
        ]
