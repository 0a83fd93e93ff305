"""Writing many rows in one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

from labeling.chunks import chunks

T = TypeVar("T")


def growing(rows: Iterable[T], *models: type[Model]) -> Iterator[list[T]]:
    """Chunks of rows, for a loop that both adds to these tables and looks things up in them.

    PostgreSQL's statistics do not see an open transaction. It would take the new project or round
    for empty and read all of it for each chunk, so they are renewed as the rows quadruple.
    """
    due = 4
    for done, chunk in enumerate(chunks(rows)):
        if done == due and connection.vendor == "postgresql":
            due *= 4
            for model in models:
                _analyse(model)
        yield chunk


def _analyse(model: type[Model]) -> None:
    quote, long = connection.ops.quote_name, ("TextField", "JSONField")
    fields = (f for f in model._meta.concrete_fields if f.get_internal_type() not in long)
    columns = ", ".join(quote(str(field.column)) for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {quote(model._meta.db_table)} ({columns})")


def insert(model: type[Model], names: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Without a model for each row, which takes longer to build than the file takes to read.

    `rows` hold the named fields as the database stores them. Other fields get their default.
    """
    fields = {field.name: field for field in model._meta.concrete_fields if not field.primary_key}
    named = [fields.pop(name) for name in names]
    defaults = tuple(f.get_db_prep_save(f.get_default(), connection) for f in fields.values())
    quote = connection.ops.quote_name
    columns = [quote(str(field.column)) for field in (*named, *fields.values())]
    target = f"{quote(model._meta.db_table)} ({', '.join(columns)})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row + defaults)
        else:
            marks = ", ".join(["%s"] * len(columns))
            whole = [row + defaults for row in rows]
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", whole)
