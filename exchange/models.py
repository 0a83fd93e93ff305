"""Uploaded files, kept in the database so that any worker can read them, and what they gave."""

from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from goldsmith_core.append_only import AppendOnly
from labeling.models.labels import CaseReview, Reviewer


class Upload(models.Model):
    class State(models.TextChoices):
        PREVIEW = "preview"
        QUEUED = "queued"
        DONE = "done"
        REFUSED = "refused"

    project = models.ForeignKey(Project, models.PROTECT, related_name="uploads")
    # Nobody else may open it: it can hold labels and scores that are hidden from them.
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    names = models.JSONField(default=list)  # of its files; only a table can have several
    size = models.PositiveBigIntegerField()  # of them together
    options = models.JSONField()  # an `imports.Options`
    state = models.CharField(max_length=7, choices=State, default=State.PREVIEW)
    outcome = models.JSONField(default=dict)  # an `Imported`, or {"error"}
    # While it is queued: how often a worker has taken it, until when one has it, and how far it is.
    tries = models.PositiveSmallIntegerField(default=0)
    held_until = models.DateTimeField(null=True)
    rows = models.PositiveIntegerField(default=0)
    percent = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def name(self) -> str:
        return " and ".join(self.names)


class Part(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    file = models.PositiveSmallIntegerField(default=0)  # its place in the upload's `names`
    data = models.BinaryField()


class CaseImport(models.Model):
    """A file of cases that was imported. The ids are plain numbers, since the cases may go."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="case_imports")
    batch = models.CharField(max_length=100, blank=True)
    cases = models.PositiveIntegerField()
    # Its cases are the project's from this id to that.
    first_case = models.PositiveBigIntegerField()
    last_case = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)


class TableImport(models.Model):
    """One version of a team's table of answers and labels, which may be several joined files."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="table_imports")
    files = models.JSONField()  # their names
    reading = models.TextField()  # in a line
    batch = models.CharField(max_length=100, blank=True)
    cases = models.JSONField()  # ids
    borrowed = models.JSONField(default=list)  # those that did not come in with a table
    # The imports that hold its labels, with those of its earlier versions.
    label_imports = models.JSONField(default=list)
    judges = models.JSONField(default=list)  # the slugs of those whose scores it gave
    created_at = models.DateTimeField(default=timezone.now)
    replaced_at = models.DateTimeField(null=True)


class ReplacedLabel(AppendOnly):
    """An imported label that a newer version of its table no longer gives. No figure reads it."""

    review = models.ForeignKey(CaseReview, models.PROTECT, related_name="+")
    reviewer = models.ForeignKey(Reviewer, models.PROTECT, related_name="+")
    band = models.PositiveSmallIntegerField()
    note = models.TextField(blank=True)
    blind = models.BooleanField(null=True)
    created_at = models.DateTimeField()
    replaced_at = models.DateTimeField(default=timezone.now)


class KeptReading(models.Model):
    """What a project answered about files of one shape, so that the next one asks nothing."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="kept_readings")
    shape = models.CharField(max_length=64)  # a digest of what such files have in common
    answers = models.JSONField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("project", "shape"), name="one_reading_of_a_shape"),
        )
