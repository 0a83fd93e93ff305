"""Policies, judges, runs, scores, and the queue of work. Celery messages only point at rows."""

from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Project
from goldsmith_core.append_only import AppendOnly
from labeling.models.cases import ERASED, Batch, Case, OrderedJSONField
from labeling.models.rubrics import Rubric
from metrics.judge.engine.definition import JudgeDefinition, Model
from metrics.judge.spec import JudgeSpec


class Policy(models.Model):
    """A named model and its limits. Workers lock this row while they divide its work."""

    name = models.CharField(max_length=60, unique=True)
    provider = models.CharField(max_length=10)
    model = models.CharField(max_length=200)
    base_url = models.CharField(max_length=500, blank=True)
    api_version = models.CharField(max_length=40, blank=True)
    temperature = models.FloatField(default=0)
    sends = models.JSONField(null=True)  # the engine's Sends
    reasoning_effort = models.CharField(max_length=20, blank=True, default="")
    max_tokens = models.PositiveIntegerField(null=True)
    headers = models.JSONField(default=dict)
    header_envs = models.JSONField(default=dict)  # by header, the variable that holds its value
    key_env = models.CharField(max_length=100, blank=True)  # the variable's name, never its value
    has_pasted_key = models.BooleanField(default=False)  # see `metrics.judge.pasted_keys`
    input_price = models.FloatField(null=True)  # dollars a million tokens
    output_price = models.FloatField(null=True)
    concurrency = models.PositiveIntegerField(default=8)
    per_minute = models.PositiveIntegerField(null=True)
    timeout = models.FloatField(default=120)
    # What workers share: the next free turn under `per_minute`, and the end of a Retry-After.
    next_turn = models.DateTimeField(default=timezone.now)
    paused_until = models.DateTimeField(default=timezone.now)

    def as_model(self) -> Model:
        return Model(
            provider=self.provider,  # type: ignore[arg-type]
            name=self.model,
            base_url=self.base_url,
            temperature=self.temperature,
            api_version=self.api_version,
            sends=self.sends,
            reasoning_effort=self.reasoning_effort or None,
            max_tokens=self.max_tokens,
            headers=self.headers or None,
            header_envs=self.header_envs or None,
        )

    def is_at(self, provider: str, base_url: str) -> bool:
        """A judge keeps its policy's old address, but the key may go only to the present one."""
        return (self.provider, self.base_url) == (provider, base_url)

    def price_of(self, input_tokens: float, output_tokens: float) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


class OwnMetric(models.Model):
    """A team's own BaseMetric. Only the operator names code; a lead picks it by `name`."""

    name = models.CharField(max_length=60, unique=True)
    path = models.CharField(max_length=300)
    digest = models.CharField(max_length=64)


class Judge(AppendOnly):
    """One version of a judge. It never changes."""

    class Kind(models.TextChoices):
        GEVAL = "geval", "GEval"
        FAITHFULNESS = "faithfulness", "Faithfulness"
        ANSWER_RELEVANCY = "answer_relevancy", "Answer relevancy"
        DAG = "dag", "Decision graph"
        PLUGIN = "plugin", "Own metric"
        PANEL = "panel", "Panel"
        IMPORTED = "imported", "Imported scores"

    project = models.ForeignKey(Project, models.PROTECT, related_name="judges")
    slug = models.CharField(max_length=60)  # the id that users know it by
    version = models.PositiveIntegerField()
    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="judges")
    kind = models.CharField(max_length=16, choices=Kind)
    hash = models.CharField(max_length=64)
    written = OrderedJSONField(default=dict)  # the JudgeSpec, with its steps locked
    built = OrderedJSONField(default=dict)  # the engine's JudgeDefinition
    criteria = models.TextField(blank=True)  # what the steps were drafted from, if they were
    policy = models.ForeignKey(Policy, models.PROTECT, null=True, related_name="judges")
    members = models.ManyToManyField("self", symmetrical=False, related_name="panels")
    # The project's first judge with the same hash, whose scores this one shares.
    same_as = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", db_column="twin_id"
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_judge_a_version", fields=["project", "slug", "version"]
            )
        ]

    def __str__(self) -> str:
        return f"{self.slug}@{self.version}"

    @cached_property
    def spec(self) -> JudgeSpec:
        return JudgeSpec.model_validate(self.written)

    @cached_property
    def definition(self) -> JudgeDefinition:
        """All that the engine needs. A panel and an imported judge have none."""
        return JudgeDefinition.model_validate(self.built)

    @property
    def is_proposal(self) -> bool:
        """Kept under an id of its own, until a lead accepts it under the id that it names."""
        return self.written.get("id", self.slug) != self.slug

    @property
    def scores_version_id(self) -> int:
        """The judge under which this one's scores are kept."""
        return self.same_as_id or self.pk

    def erased_examples(self) -> list[str]:
        """The ids of erased cases that it quoted. Its steps no longer match its hash then."""
        if ERASED not in self.built.get("steps", ()):
            return []
        erased = self.examples.filter(case__erased_at__isnull=False)
        return sorted(set(erased.values_list("case__key", flat=True)))

    def has_scored(self) -> bool:
        """Whether its model ever gave a score. A veto or an empty answer scores without a call."""
        scores = Score.objects.filter(judge=self.scores_version_id, value__isnull=False)
        return scores.exclude(value=0, stated=None, input_tokens=0).exists()


class JudgeExample(models.Model):
    """A case that a judge's prompt quotes. Its group is left out of that judge's figures."""

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="examples")
    case = models.ForeignKey(Case, models.PROTECT, related_name="quoted_by")
    step = models.PositiveSmallIntegerField()  # its place among the definition's steps, from 0


class PendingJudge(models.Model):
    """A judge that was written before there was a policy, and is added with the first one."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="pending_judges")
    slug = models.CharField(max_length=60)
    written = OrderedJSONField()

    class Meta:
        db_table = "judge_draft"
        constraints = [models.UniqueConstraint(name="one_draft_an_id", fields=["project", "slug"])]


class Copy(models.Model):
    """Content for a probe, pair or re-check. It is scored like a case, but never labelled."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="copies")
    content = OrderedJSONField()


class Run(models.Model):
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

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_run_a_number", fields=["project", "number"])
        ]


class Score(models.Model):
    """One decision, which is final: a value from 0 to 1, or the judge's own error."""

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="+", db_index=False)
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

    class Meta:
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


class Fault(models.Model):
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


class Worker(models.Model):
    """A worker process and its last heartbeat. `name` is also the name of its Celery queue."""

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
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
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
