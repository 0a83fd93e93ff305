"""Releases, and what happens to a metric after them. A metric is a judge's id, in all versions."""

import io

from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from goldsmith_core.append_only import AppendOnly
from labeling.models.cases import Batch, Case, OrderedJSONField
from labeling.models.rounds import Round
from metrics.calibration.models import Calibration
from metrics.judge.models import Judge
from metrics.runs.models import Run


class Release(AppendOnly):
    project = models.ForeignKey(Project, models.PROTECT, related_name="releases")
    metric = models.CharField(max_length=60)
    version = models.PositiveIntegerField()
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="releases")
    calibration = models.ForeignKey(Calibration, models.PROTECT, related_name="+")
    terms = OrderedJSONField()  # a `ReleaseOptions`
    contract = OrderedJSONField()
    fingerprint = models.CharField(max_length=64)  # a digest, to detect that nothing has changed
    cases = models.JSONField()  # the goldens' case ids
    # The folder as a zip, so that no later code can change it. Empty once a case in it is erased.
    # A large zip continues in `parts`; `whole_archive` joins them.
    archive = models.BinaryField()
    withdrawn = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    # Empty if it was made from the command line.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_release_a_version", fields=["project", "metric", "version"]
            )
        ]

    def __str__(self) -> str:
        return f"release {self.version} of {self.metric}"

    def whole_archive(self) -> bytes:
        whole = io.BytesIO()
        whole.write(self.archive)
        whole.writelines(self.parts.order_by("id").values_list("data", flat=True).iterator(1))
        return whole.getvalue()


class ArchivePart(models.Model):
    """A piece of a large zip. Saving a row takes several times its size in memory."""

    BYTES = 8_000_000

    release = models.ForeignKey(Release, models.PROTECT, related_name="parts")
    data = models.BinaryField()


class JointRelease(AppendOnly):
    """Several judges' releases as one folder. They are numbered within the project."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="joint_releases")
    version = models.PositiveIntegerField()
    releases = models.ManyToManyField(Release, related_name="joint_releases")
    contract = OrderedJSONField()
    archive = models.BinaryField()  # a zip of the files that the judges share
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_joint_release", fields=["project", "version"])
        ]

    def __str__(self) -> str:
        return f"release {self.version} of {', '.join(self.contract['judges'])}"

    def members(self) -> models.QuerySet[Release]:
        return self.releases.defer("archive", "cases").order_by("metric")


class Stage(models.TextChoices):
    EXPERIMENTAL = "experimental"
    SCHEDULED = "scheduled"
    MERGE_GATE = "merge-gate"
    RETIRED = "retired"


class Move(AppendOnly):
    """A metric is at the stage of its last move, or else experimental."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="moves")
    metric = models.CharField(max_length=60)
    stage = models.CharField(max_length=12, choices=Stage)
    every_days = models.PositiveSmallIntegerField()  # between re-checks
    reason = models.TextField()
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Recheck(models.Model):
    """A release's `tune` goldens, scored afresh."""

    class State(models.TextChoices):
        RUNNING = "running"
        STEADY = "steady"
        DRIFTED = "drifted"
        FAILED = "failed"  # the judge could not be asked, which says nothing of drift

    release = models.ForeignKey(Release, models.PROTECT, related_name="rechecks")
    run = models.OneToOneField(Run, models.PROTECT, null=True, related_name="+")
    copies = models.JSONField(default=dict)  # a golden's name to the id of its copy in the run
    state = models.CharField(max_length=7, choices=State, default=State.RUNNING, db_index=True)
    finding = models.TextField(blank=True)
    rates = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)


class Watch(models.Model):
    """A metric's watch on monitor batches. It uses the metric's last release."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="watches")
    metric = models.CharField(max_length=60)
    on = models.BooleanField(default=True)
    budget = models.FloatField(null=True)  # dollars a batch; none if the judge has no prices
    sample = models.PositiveIntegerField()  # cases a batch
    reviewers = models.PositiveSmallIntegerField(null=True)  # null: 2, or 1 in a team of one
    # The id of the project's last batch when it was switched on. Later ones are the new ones.
    last_old_batch = models.PositiveBigIntegerField(default=0)
    alarms = models.JSONField(default=list)  # each an `alarms.Alarm`
    mark = models.CharField(max_length=64, blank=True)  # a digest of the alarms' inputs
    held_until = models.DateTimeField(default=timezone.now)  # the updating process's lease

    class Meta:
        constraints = [models.UniqueConstraint(name="one_watch", fields=["project", "metric"])]


class WatchedBatch(models.Model):
    """A monitor batch under a watch. Its figures are a copy, renewed when `mark` changes."""

    class Treatment(models.TextChoices):
        CHARTED = "charted"  # it is from before the watch, so nothing is spent on it
        WATCHED = "watched"  # scored and sampled once it has stopped growing
        DUE = "due"  # the same, but a lead said not to wait

    watch = models.ForeignKey(Watch, models.PROTECT, related_name="batches")
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="+")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    treatment = models.CharField(max_length=8, choices=Treatment)
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="+")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    cases_taken_up = models.PositiveIntegerField(default=0)  # its size when last scored and sampled
    trouble = models.TextField(blank=True)  # why scoring or sampling was refused
    figures = models.JSONField(default=dict)  # a `BatchFigures`
    mark = models.CharField(max_length=64, blank=True)  # a digest of the figures' inputs

    class Meta:
        constraints = [models.UniqueConstraint(name="one_row_a_batch", fields=["watch", "batch"])]


class RegressionGolden(models.Model):
    """A monitor case that is included in a metric's later releases, and tested at each merge."""

    metric = models.CharField(max_length=60)
    case = models.ForeignKey(Case, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_regression", fields=["case", "metric"])]
