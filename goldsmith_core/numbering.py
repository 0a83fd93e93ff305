"""Numbering a project's rounds, runs or versions from 1."""

from typing import Any

from django.db.models import Max, QuerySet


def next_number(rows: QuerySet[Any], field: str = "number") -> int:
    """The caller holds a lock, so that nobody else takes the same number."""
    return int(rows.aggregate(last=Max(field))["last"] or 0) + 1
