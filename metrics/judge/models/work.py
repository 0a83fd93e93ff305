"""Work that is still to do, and who is doing it. These rows are the truth; messages only hint."""

from django.db import models
from django.utils import timezone

from accounts.models import Project
from labeling.models.cases import Case, OrderedJSONField
from metrics.judge.models.judges import Judge, Policy
from metrics.judge.models.runs import Copy, Run


class Worker(models.Model):
    """A worker process that has said lately that it is alive. `name` is also its own queue."""

    name = models.CharField(max_length=100, unique=True)
    seen_at = models.DateTimeField(default=timezone.now)


class Lease(models.Model):
    """One worker's hold on some of a run's work, and on `slots` of the policy's concurrency."""

    worker = models.CharField(max_length=100)
    run = models.ForeignKey(Run, models.PROTECT, related_name="leases")
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="+")
    policy = models.ForeignKey(Policy, models.PROTECT, related_name="leases")
    slots = models.PositiveIntegerField(default=0)
    wanted = models.PositiveIntegerField(default=0)
    until = models.DateTimeField()
    trouble = models.TextField(blank=True, default="")  # what is holding its calls up


class Pending(models.Model):
    """A decision that a run still needs. It is deleted in the transaction that stores it."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="pending", db_index=False)
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+", db_index=False)
    copy = models.ForeignKey(Copy, models.PROTECT, null=True, related_name="+", db_index=False)
    repeat = models.PositiveSmallIntegerField()
    lease = models.ForeignKey(Lease, models.SET_NULL, null=True, related_name="pending")

    class Meta:
        indexes = [models.Index(name="pending_in_line", fields=["run", "judge", "id"])]


class JudgeJob(models.Model):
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

    class Meta:
        db_table = "judge_errand"
        constraints = [
            models.UniqueConstraint(name="one_errand_a_number", fields=["project", "number"])
        ]
