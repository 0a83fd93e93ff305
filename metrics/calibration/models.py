"""A team's limits, its calibrations, and the checks that were spent on them."""

from typing import TypedDict

from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from goldsmith_core.append_only import AppendOnly
from labeling.models.rubrics import Rubric
from metrics.judge.models import Judge
from metrics.runs.models import Run
from metrics.stats.figures import Figure
from metrics.stats.proof.choosing import Choice, at_fixed_threshold
from metrics.stats.thresholds import Limits


class WithLimits(models.Model):
    false_pass_cost = models.FloatField()
    max_false_pass = models.FloatField()
    max_false_fail = models.FloatField()
    # Empty if it was done from the command line.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    @property
    def limits(self) -> Limits:
        return Limits(self.false_pass_cost, self.max_false_pass, self.max_false_fail)


class TeamLimits(WithLimits, AppendOnly):
    """What the team accepts of any judge under one rubric id. The last one holds."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="limits")
    rubric_slug = models.CharField(max_length=60)


class CheckedBatch(TypedDict):
    """A batch whose held-out cases a check used."""

    id: int
    name: str
    cases: int  # how many of the check's cases with gold are from it
    last_case: int  # the id of its last case at the time
    on_a_leads_word: bool  # the sample is imported labels that a lead recorded as random


class Check(AppendOnly):
    """One look at the held-out totals. They are stored, and never worked out a second time."""

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="checks")
    threshold = models.FloatField()
    chose_threshold = models.BooleanField(default=False)  # or else a lead fixed it
    # The limits that were in force before anyone knew its result.
    max_false_pass = models.FloatField()
    max_false_fail = models.FloatField()
    number = models.PositiveIntegerField()
    # An earlier check of another judge whose scores were the same, so this one reuses its number.
    repeats = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    groups = models.JSONField()  # each as the id of its first case
    cases_digest = models.CharField(max_length=64)  # the cases, their gold, which have a score
    scores_digest = models.CharField(max_length=64)  # never shown: scores could be guessed from it
    totals = models.JSONField()
    batches = models.JSONField(default=list)  # each a `CheckedBatch`
    void = models.TextField(blank=True)  # as a clause, why an upgrade found that it proves nothing
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="asking_again_is_the_same_check",
                fields=["judge", "threshold", "cases_digest"],
                condition=models.Q(chose_threshold=False),
            ),
            models.UniqueConstraint(
                name="the_same_limits_are_the_same_check",
                fields=["judge", "max_false_pass", "max_false_fail", "cases_digest"],
                condition=models.Q(chose_threshold=True),
            ),
            models.CheckConstraint(name="checks_count_from_one", condition=models.Q(number__gte=1)),
        ]

    @property
    def limits(self) -> Limits:
        return Limits(max_false_pass=self.max_false_pass, max_false_fail=self.max_false_fail)

    def chose_for(self, limits: Limits) -> bool:
        return self.chose_threshold and self.limits.rates == limits.rates

    def stated(self, limits: Limits) -> Choice:
        """Its threshold, and the bounds that may be held against these limits."""
        totals, proven = self.totals, self.totals.get("bound_is_the_limit", ())
        if not self.chose_threshold:
            rates = Figure(**totals["false_pass_rate"]), Figure(**totals["false_fail_rate"])
            return at_fixed_threshold(self.threshold, rates, self.number, self.limits, limits)
        bounds = totals["false_pass_bound"], totals["false_fail_bound"]
        return Choice(self.threshold, *bounds, "false_pass" in proven, "false_fail" in proven)

    def meets(self, limits: Limits) -> bool:
        return self.stated(limits).covers(limits)


def checks_under(rubric: Rubric) -> models.QuerySet[Check]:
    """Every check under this rubric id, whatever the judge or version."""
    return Check.objects.filter(
        judge__rubric__project=rubric.project_id, judge__rubric__slug=rubric.slug
    ).order_by("pk")


class Calibration(WithLimits, AppendOnly):
    """A threshold for one judge version. That version's last calibration is its current one."""

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="calibrations")
    threshold = models.FloatField()
    by_hand = models.BooleanField()
    # If it chose a threshold and missed the limits, its threshold need not be this one.
    held_out = models.ForeignKey(Check, models.PROTECT, null=True, related_name="calibrations")
    tune = models.JSONField()  # the totals at this threshold
    # With no held-out gold, the two error rates over repeated splits of `tune`.
    repeated_splits = models.JSONField(null=True)
    # The cases, gold and scores that it used, so that a later change can be named.
    inputs = models.JSONField(db_column="basis")

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="a_threshold_is_a_score",
                condition=models.Q(threshold__gte=0, threshold__lte=1),
            )
        ]


class Acceptance(AppendOnly):
    """A lead accepts what was measured of a calibration, for a provisional release."""

    calibration = models.OneToOneField(Calibration, models.PROTECT, related_name="+")
    measured = models.TextField()  # in words
    held_out = models.BooleanField()  # a check's bounds, or else counts on `tune`
    # The upper bounds, which later gold is held against.
    max_false_pass = models.FloatField()
    max_false_fail = models.FloatField()
    last_case = models.PositiveBigIntegerField()  # the id of the project's last case at the time
    # Empty if it was done from the command line, which may give a name.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def limits(self) -> Limits:
        return Limits(max_false_pass=self.max_false_pass, max_false_fail=self.max_false_fail)


class Verification(WithLimits):
    """A check that waits for a run to score its held-out cases. It ends with that run."""

    run = models.OneToOneField(Run, models.PROTECT, related_name="verification")
    threshold = models.FloatField()  # the one in use when the lead asked
    fixed = models.BooleanField()  # or else the check chooses one
