"""Numbering a project's rounds, runs or versions from 1, and names that are taken."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from django.db.models import Max, QuerySet


def next_number(rows: QuerySet[Any]) -> int:
    """The caller holds a lock, so that nobody else takes the same number."""
    return int(rows.aggregate(last=Max("number"))["last"] or 0) + 1


def numbered_names(name: str) -> Iterator[str]:
    """`name`, `name-2`, `name-3` and so on, without end."""
    return (f"{name}-{number}" if number > 1 else name for number in count(1))
