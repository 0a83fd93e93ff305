"""Rubric versions."""

import json
from functools import cached_property, lru_cache

from django.db import models
from django.utils import timezone

from accounts.models import Project
from goldsmith_core.append_only import AppendOnly
from labeling.models.cases import Case, OrderedJSONField
from labeling.rubrics.spec import RubricSpec


@lru_cache(maxsize=64)
def _parsed(definition: str) -> RubricSpec:
    """Every label needs its rubric, and checking one takes longer than fetching it."""
    return RubricSpec.model_validate(json.loads(definition))


class Rubric(AppendOnly):
    """One version of a rubric. It never changes."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="rubrics")
    slug = models.CharField(max_length=60)  # the id that users know it by
    version = models.PositiveIntegerField()
    definition = OrderedJSONField()
    # Set on a change of wording only: the earlier version whose labels it shares.
    rewords = models.ForeignKey("self", models.PROTECT, null=True, related_name="rewordings")
    # Boundary examples. Reviewers have read their answers, so rounds and figures leave them out.
    example_cases = models.ManyToManyField(Case, related_name="example_of")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_rubric_a_version", fields=["project", "slug", "version"]
            )
        ]

    def __str__(self) -> str:
        return f"{self.slug}@{self.version}"

    @cached_property
    def spec(self) -> RubricSpec:
        return _parsed(json.dumps(self.definition))

    def latest_wording(self) -> "Rubric":
        return self.rewordings.order_by("version").last() or self

    @property
    def labels_version_id(self) -> int:
        """The version under which this one's case reviews and exposures are kept."""
        return self.rewords_id or self.pk
