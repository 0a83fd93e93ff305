"""Working through many rows a few at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(rows: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """Lists short enough to be a query's parameters."""
    source = iter(rows)
    while chunk := list(islice(source, size)):
        yield chunk
