"""Rounds, their slots, and who was given which case."""

import uuid
from functools import cached_property

from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from goldsmith_core.append_only import AppendOnly
from labeling.models.cases import Batch, Case
from labeling.models.rubrics import Rubric


class Round(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Chosen(models.TextChoices):
        ALL = "all", "all cases"
        RANDOM = "random", "a random sample"
        STRATIFIED = "stratified", "a stratified sample"
        FILTER = "filter", "a filter"
        SCORE = "score", "a judge's scores"
        AIMED = "aimed", "a judge's scores, mixed with random cases"
        SECOND_OPINION = "opinion", "a second opinion on single labels"
        TIE_BREAK = "tie-break", "requests for one more label"
        MIXED = "mixed", "several selections"

    project = models.ForeignKey(Project, models.PROTECT, related_name="rounds")
    number = models.PositiveIntegerField()
    rubrics = models.ManyToManyField(Rubric, related_name="rounds")
    reviewers = models.PositiveSmallIntegerField()  # how many people label each case, called N
    # With one reviewer a case: the random share of the cases that get a second label whatever the
    # first one says. Otherwise empty.
    overlap = models.FloatField(null=True)
    had_overlap = models.BooleanField(default=False)  # until a lead raised its reviewers a case
    state = models.CharField(max_length=6, choices=State, default=State.OPEN)
    chosen = models.CharField(max_length=10, choices=Chosen)
    # One `Selection`, with its number of cases, for the opening and for each addition.
    selections = models.JSONField(default=list)
    # A fresh review of complete cases. In a small team, those who labelled them may label again.
    again = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_round_a_number", fields=["project", "number"]),
            models.CheckConstraint(name="a_reviewer", condition=models.Q(reviewers__gte=1)),
        ]

    @cached_property
    def versions(self) -> list[Rubric]:
        """Its rubric versions, sorted by the rubrics' ids."""
        return sorted(self.rubrics.all(), key=lambda rubric: rubric.slug)

    @property
    def version_ids(self) -> list[int]:
        return [rubric.labels_version_id for rubric in self.versions]

    @property
    def case_count(self) -> int:
        if self.chosen == Round.Chosen.TIE_BREAK:  # leads add its cases one by one
            return self.slots.values("case").distinct().count()
        return sum(selection["cases"] for selection in self.selections)

    @property
    def is_pilot(self) -> bool:
        return bool(self.selections) and all(selection["pilot"] for selection in self.selections)


class Sample(AppendOnly):
    """Cases that were drawn at random: by a round, or elsewhere, as a lead has recorded.

    Sets of ids are kept as ranges: see `labeling.rounds.samples.as_ranges`.
    """

    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="+")  # a `labels_version_id`
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="samples")
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="samples")
    pool = models.JSONField()  # the cases that had an equal chance
    cases = models.JSONField()  # the ids drawn, in the order in which reviewers get them
    already_labelled = models.JSONField(default=list)  # drawn, but not put in the round
    # Rows of a table that were held out, because a lead stated that they are a random sample
    # which nobody has compared with a judge.
    uncompared = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="sample_of_a_round_or_a_batch",
                condition=models.Q(round__isnull=False, batch=None)
                | models.Q(round=None, batch__isnull=False),
            )
        ]


class Slot(models.Model):
    """Room for one reviewer's labels on one case, under all of the round's rubrics.

    An open slot is untouched (no lease), held (its lease is running) or expired (its lease ran
    out, or the reviewer gave it back).
    """

    class State(models.TextChoices):
        OPEN = "open"
        FILLED = "filled"
        CANCELLED = "cancelled"

    round = models.ForeignKey(Round, models.PROTECT, related_name="slots", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="slots", db_index=False)
    position = models.PositiveIntegerField()  # the case's place in the round's random order
    state = models.CharField(max_length=9, choices=State, default=State.OPEN)
    holder = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    lease_until = models.DateTimeField(null=True)
    # For the second label in a round with an overlap. Someone who works alone may fill both.
    second = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_slot_a_person", fields=["case", "round", "holder", "second"]
            )
        ]
        indexes = [
            models.Index(
                name="slots_in_line", fields=["round", "state", "lease_until", "position"]
            ),
            models.Index(
                name="second_slots", fields=["round", "state"], condition=models.Q(second=True)
            ),
        ]


class Bookmark(models.Model):
    """How far down a round's order a reviewer has come, so that "next" starts there."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="bookmarks")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    position = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_bookmark", fields=["round", "user"])]


class Assignment(models.Model):
    """One case, given to one reviewer. It stays after its lease ends, for a late label."""

    class State(models.TextChoices):
        HELD = "held"
        ON_SHEET = "on-sheet"
        DEFERRED = "deferred"
        DONE = "done"
        HANDED_BACK = "handed-back"
        REPORTED = "reported"

    # Its id in URLs. It is random, so it says nothing of the case or of anyone else's progress.
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    round = models.ForeignKey(Round, models.PROTECT, related_name="assignments", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="assignments", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="assignments", db_index=False)
    state = models.CharField(max_length=11, choices=State, default=State.HELD)
    changed_at = models.DateTimeField(default=timezone.now)  # when it took this state
    second_reading = models.BooleanField(default=False)  # they have labelled this case before
    # The id of the newest rubric version that they were last shown the case under.
    newest_shown = models.PositiveBigIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_assignment", fields=["case", "round", "user", "second_reading"]
            )
        ]
        indexes = [
            models.Index(name="own_assignments", fields=["user", "state", "changed_at"]),
            models.Index(name="round_assignments", fields=["round", "state", "changed_at"]),
        ]


class Report(models.Model):
    """A reviewer's report to the leads that a case is broken."""

    class State(models.TextChoices):
        OPEN = "open"
        UPHELD = "upheld"
        DISMISSED = "dismissed"

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="reports")
    problem = models.TextField()
    state = models.CharField(max_length=9, choices=State, default=State.OPEN)
    created_at = models.DateTimeField(default=timezone.now)
