"""Files to import, made in memory."""

import io
import json
from contextlib import contextmanager

from django.db import transaction

from exchange.tables.source import Source


def source(rows, name="rows.json", **options):
    """`rows` is the file's text or bytes, or else a value to save as JSON."""
    data = rows if isinstance(rows, str | bytes) else json.dumps(rows)
    return Source(io.BytesIO(data.encode() if isinstance(data, str) else data), name, **options)


@contextmanager
def undone():
    """Takes back what is stored inside it, so that each generated example starts afresh."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def case_rows(count, **more):
    return [
        {"id": f"k{n}", "input": f"Question {n}", "actual_output": f"Reply {n}"} | more
        for n in range(count)
    ]
