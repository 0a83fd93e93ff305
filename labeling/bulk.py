"""Inserting rows without building a model for each, which takes longer than all the reading."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model


def insert(model: type[Model], names: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """`rows` hold the named fields as the database stores them. Other fields get their default."""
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
