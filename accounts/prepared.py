"""Queries that are compiled to SQL once, for the few that run on every label.

Django takes several times longer to compile a small query than the database takes to answer it.
A decorated function builds its queryset once, from blanks; each call fills them in. Arguments are
plain values, or lists of ids or texts. A bool, and a list's length, may decide the query's shape.
"""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache, wraps
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

import psycopg
from django.db import connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import (  # type: ignore[attr-defined]
    FlatValuesListIterable,
    ModelIterable,
    get_related_populators,
)
from django.db.models.sql import UpdateQuery

MOST_BOUND = 50  # with more values it is bulk work, whose best plan changes as it goes
P = ParamSpec("P")
Row = TypeVar("Row")
M = TypeVar("M", bound=Model)
Shape = tuple[tuple[int | str, bool | range | None], ...]
Change = tuple[QuerySet[Any], dict[str, Any]]


class Blank(Expression):
    output_field: Any = Field()

    def __init__(self, name: int | str, index: int | None = None) -> None:
        super().__init__()
        self.name, self.index = name, index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Blanks(Blank):
    """A list, to use with `__in` or to loop over."""

    def __init__(self, name: int | str, indexes: range) -> None:
        super().__init__(name)
        self.indexes = indexes

    def __iter__(self) -> Iterator[Blank]:
        return (Blank(self.name, index) for index in self.indexes)

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return f"({', '.join(['%s'] * len(self.indexes)) or 'NULL'})", [self]


def select(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """For a queryset of models, or a `values_list`."""

    @lru_cache(maxsize=32)
    def compiled(shape: Shape) -> tuple[Any, ...]:
        queryset = _with_blanks(build, shape)
        compiler = queryset.query.get_compiler("default")
        sql, params = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        return sql, params, compiler, compiler.get_converters(columns), _maker(queryset, compiler)

    @wraps(build)
    def run(*args: P.args, **kwargs: P.kwargs) -> list[Row]:
        given, connection = _given(args, kwargs), connections["default"]
        sql, params, compiler, converters, make = compiled(_shape(given))
        with _executed(connection, sql, _filled(params, given, connection)) as cursor:
            rows = cursor.fetchall()
        return [make(row) for row in compiler.apply_converters(rows, converters)]

    return run


def update(build: Callable[P, Change]) -> Callable[P, int]:
    """For a queryset and the values to set on it. A call returns how many rows it matched."""

    @lru_cache(maxsize=32)
    def compiled(shape: Shape) -> Any:
        queryset, values = _with_blanks(build, shape)
        query = queryset.query.chain(UpdateQuery)
        query.add_update_values(values)
        return query.get_compiler("default").as_sql()

    @wraps(build)
    def run(*args: P.args, **kwargs: P.kwargs) -> int:
        given, connection = _given(args, kwargs), connections["default"]
        sql, params = compiled(_shape(given))
        with _executed(connection, sql, _filled(params, given, connection)) as cursor:
            return int(cursor.rowcount)

    return run


def insert(row: M) -> M:
    """As `save` does for a new row."""
    connection = connections["default"]
    sql, fields = _insertion(type(row))
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with _executed(connection, sql, values) as cursor:
        row.pk = cursor.fetchone()[0] if cursor.description else cursor.lastrowid
    row._state.adding, row._state.db = False, "default"
    return row


@lru_cache
def _insertion(model: Any) -> tuple[str, list[Any]]:
    connection, fields = connections["default"], model._meta.concrete_fields[1:]
    columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    marks = ", ".join(["%s"] * len(fields))
    sql = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks})"
    return sql + " RETURNING id" * (connection.vendor == "postgresql"), fields


def _executed(connection: Any, sql: str, values: list[Any]) -> Any:
    """Bound by the server, a statement that a connection repeats is also planned only once."""
    cursor = connection.cursor()
    if connection.vendor != "postgresql" or len(values) > MOST_BOUND:
        cursor.execute(sql, values)
        return cursor
    server = connection.connection
    # For this statement alone: psycopg would also remember Django's own, with all their values.
    cursor.cursor, server.prepare_threshold = psycopg.Cursor(server), 2
    try:
        cursor.execute(sql, values)
    finally:
        server.prepare_threshold = None
    return cursor


def _given(args: Any, kwargs: Any) -> dict[int | str, Any]:
    return dict(enumerate(args)) | kwargs


def _shape(given: dict[int | str, Any]) -> Shape:
    return tuple(
        (name, range(len(v)) if isinstance(v, list) else v if isinstance(v, bool) else None)
        for name, v in given.items()
    )


def _with_blanks(build: Callable[..., Any], shape: Shape) -> Any:
    blanks = {
        name: Blanks(name, kind)
        if isinstance(kind, range)
        else Blank(name)
        if kind is None
        else kind
        for name, kind in shape
    }
    positional = [blanks.pop(name) for name, _ in shape if isinstance(name, int)]
    return build(*positional, **{str(name): blank for name, blank in blanks.items()})


def _filled(params: Any, given: dict[int | str, Any], connection: Any) -> list[Any]:
    filled = []
    for value in params:
        if isinstance(value, Blanks):
            filled += given[value.name]
            continue
        if isinstance(value, Blank):
            value = given[value.name] if value.index is None else given[value.name][value.index]
            if isinstance(value, datetime):
                value = connection.ops.adapt_datetimefield_value(value)
            elif isinstance(value, UUID):
                value = value.hex
        filled.append(value)
    return filled


def _maker(queryset: Any, compiler: Any) -> Callable[[Any], Any]:
    if queryset._iterable_class is not ModelIterable:
        return itemgetter(0) if queryset._iterable_class is FlatValuesListIterable else tuple
    names = [compiler.select[at][0].target.attname for at in compiler.klass_info["select_fields"]]
    related = get_related_populators(compiler.klass_info, compiler.select, "default")

    def make(row: Any) -> Any:
        made = queryset.model.from_db("default", names, row[: len(names)])
        for name, at in compiler.annotation_col_map.items():
            setattr(made, name, row[at])
        for populator in related:
            populator.populate(row, made)
        return made

    return make
