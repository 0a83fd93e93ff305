"""Rubric versions."""

from functools import cached_property

from django.db import models
from django.utils import timezone

from accounts.models import Project
from goldsmith_core.append_only import AppendOnly
from labeling.models.cases import Case, OrderedJSONField
from labeling.rubrics.spec import RubricSpec


class Rubric(AppendOnly):
    """One version of a rubric. It never changes."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="rubrics")
    slug = models.CharField(max_length=60)  # the id that users know it by
    version = models.PositiveIntegerField()
    definition = OrderedJSONField()
    # If only the wording changed: the earlier version, whose labels this one shares.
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
        return RubricSpec.model_validate(self.definition)

    def latest_wording(self) -> "Rubric":
        return (
            Rubric.objects.filter(rewords=self.labels_version_id).order_by("version").last() or self
        )

    @property
    def labels_version_id(self) -> int:
        """The version that holds this one's labels: itself, or the version that it rewords."""
        return self.rewords_id or self.pk
