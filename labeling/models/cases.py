"""Cases and the batches that they came in."""

import json
from collections.abc import Iterator
from typing import Any

from django.db import models
from django.utils import timezone

from accounts.models import Project

LONG_ROWS_AT_ONCE = 20  # a case may have 5,000,000 characters


class OrderedJSONField(models.Field):
    """JSON kept as text. PostgreSQL's jsonb reorders keys, which would change a judge's prompt."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def value_to_string(self, obj: models.Model) -> Any:
        return self.value_from_object(obj)


ERASED = "[erased]"  # in place of any text about an erased case


class Split(models.TextChoices):
    TUNE = "tune"
    HELD_OUT = "held-out"
    MONITOR = "monitor"


SPLITS_OF_EVIDENCE = (Split.TUNE, Split.HELD_OUT)


class Batch(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="batches")
    name = models.CharField(max_length=100, blank=True)  # empty for imports that name none
    created_at = models.DateTimeField(default=timezone.now)
    # When the API last added cases to it. Such a batch fills gradually; a file's comes whole.
    grown_at = models.DateTimeField(null=True)
    # Monitor cases that are not the application's real answers: no alarm or refutation counts them.
    experiment = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_batch_a_name", fields=["project", "name"])]

    def __str__(self) -> str:
        return batch_in_words(self.name)


def batch_in_words(name: str) -> str:
    return f"the batch {name}" if name else "the main batch"


class CaseQuerySet(models.QuerySet["Case"]):
    def iterator(self, chunk_size: int | None = None) -> Iterator[Any]:
        """Django would fetch 2,000 rows at once, which can be gigabytes."""
        return super().iterator(min(chunk_size or LONG_ROWS_AT_ONCE, LONG_ROWS_AT_ONCE))


class Case(models.Model):
    """One DeepEval test case. Its content changes only when a lead erases it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="cases", db_index=False)
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="cases")
    key = models.CharField(max_length=400)  # the id that users know it by
    content = OrderedJSONField()  # DeepEval's fields, by name
    digest = models.CharField(max_length=64)  # of the content
    slices = models.JSONField(default=dict)  # metadata, as text by name
    group = models.CharField(max_length=400)
    split = models.CharField(max_length=8, choices=Split)
    erased_at = models.DateTimeField(null=True)  # content and slices are empty from then on
    # A newer version of its table no longer has it. All that was stored about it stays.
    removed_at = models.DateTimeField(null=True)

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_case_an_id", fields=["project", "key"]),
            models.CheckConstraint(
                name="split_is_known", condition=models.Q(split__in=Split.values)
            ),
        ]
        indexes = [
            models.Index(
                name="erased_cases", fields=["project"], condition=models.Q(erased_at__isnull=False)
            ),
            models.Index(
                name="removed_cases",
                fields=["project"],
                condition=models.Q(removed_at__isnull=False),
            ),
            models.Index(name="cases_in_order", fields=["project", "id"]),
            models.Index(name="cases_by_group", fields=["project", "group"]),
            models.Index(name="cases_by_split", fields=["project", "split"]),
            models.Index(name="cases_by_content", fields=["digest"]),
        ]


def erased_cases(project_id: int) -> models.QuerySet[Case]:
    return _few(project_id).filter(erased_at__isnull=False)


def removed_cases(project_id: int) -> models.QuerySet[Case]:
    return _few(project_id).filter(removed_at__isnull=False)


def _few(project_id: int) -> models.QuerySet[Case]:
    # Adding 0 stops SQLite from using the index of all cases instead of a partial one.
    return Case.objects.alias(owner=models.F("project") + 0).filter(owner=project_id)
