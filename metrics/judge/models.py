"""Policies and judges."""

from functools import cached_property

from django.db import models
from django.utils import timezone

from accounts.models import Project
from goldsmith_core.append_only import AppendOnly
from labeling.models.cases import ERASED, Case, OrderedJSONField
from labeling.models.rubrics import Rubric
from metrics.judge.engine.definition import JudgeDefinition, Model
from metrics.judge.spec import JudgeSpec

NO_MODEL = "none"  # the provider of the one policy under which functions run


class RealModels(models.Manager["Policy"]):
    def get_queryset(self) -> models.QuerySet["Policy"]:
        return super().get_queryset().exclude(provider=NO_MODEL)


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

    every = models.Manager["Policy"]()
    objects = RealModels()

    @classmethod
    def for_functions(cls) -> "Policy":
        """Functions call no model of Goldsmith's, but workers divide their work in the same way."""
        free = {"provider": NO_MODEL, "input_price": 0, "output_price": 0}
        return cls.every.get_or_create(free, name="no model")[0]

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
    """A team's function or BaseMetric. Only the operator names code; a lead picks it by `name`."""

    name = models.CharField(max_length=60, unique=True)
    path = models.CharField(max_length=300)
    digest = models.CharField(max_length=64)
    # Of a function: where it was registered, its source, and whether each parameter is required.
    folder = models.TextField(blank=True, default="")
    files = models.JSONField(default=list)
    parameters = models.JSONField(default=dict)


class Judge(AppendOnly):
    """One version of a judge. It never changes."""

    class Kind(models.TextChoices):
        GEVAL = "geval", "GEval"
        PROMPT = "prompt", "Own prompt"
        FUNCTION = "function", "Own function"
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
    # An imported judge's last version, with no scores, once a newer version of its table lacks it.
    is_removed = models.BooleanField(default=False)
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
        scores = (self.same_as or self).scores.filter(value__isnull=False)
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
