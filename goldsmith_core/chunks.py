"""Working through many rows a few at a time."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from tempfile import TemporaryFile
from typing import TypeVar

T = TypeVar("T")

ROWS = 900  # few enough to be a query's parameters
BYTES = 8_000_000


def chunks(rows: Iterable[T], size: int = ROWS) -> Iterator[list[T]]:
    """Split small rows, such as ids, into chunks that fit in one query."""
    source = iter(rows)
    while chunk := list(islice(source, size)):
        yield chunk


def chunks_by_size(rows: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """For rows that may hold long texts: a chunk also ends when it has about `BYTES`."""
    chunk: list[T] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += size_of(row)
        if len(chunk) == ROWS or size >= BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def size_of_values(row: Iterable[object]) -> int:
    return sum(len(value) for value in row if isinstance(value, str | bytes | memoryview))


@contextmanager
def read_ahead(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Produce all items now, and keep them in a temporary file instead of in memory."""
    with TemporaryFile() as file:
        count = 0
        for item in items:
            pickle.dump(item, file)
            count += 1
        file.seek(0)
        yield (pickle.load(file) for _ in range(count))
