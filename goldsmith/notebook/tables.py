"""Python's tables and values as the files that `assess` reads. It imports no pandas or NumPy."""

import json
import math
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

WANTED = "data is a DataFrame, a list of dicts or a path, or a list of those"


def files_of(data: Any, folder: Path) -> list[str]:
    """A path stays as it is. A table in memory is written to the folder, as `data`, `data2`…"""
    tables = [data]
    if not (_is_path(data) or _is_frame(data)):
        if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
            raise TypeError(f"{WANTED}, not a {type(data).__name__}.")
        items = list(data)
        tables = items if items and not isinstance(items[0], Mapping) else [items]
    files = []
    for number, table in enumerate(tables, 1):
        if _is_path(table):
            files.append(str(Path(table).expanduser()))
            continue
        files.append(str(folder / f"data{number if number > 1 else ''}.json"))
        Path(files[-1]).write_text(json.dumps(list(_rows(table))), encoding="ascii")
    return files


def as_text(value: Any) -> str:
    """As a reader gets it from a cell, so that `True` and `1.0` name the cells that hold them."""
    cell = as_json(value)
    return cell if isinstance(cell, str) else json.dumps(cell)


def as_json(value: Any) -> Any:
    if _is_missing(value):
        return None
    if type(value).__module__ == "numpy":
        if value.ndim:
            return [as_json(part) for part in value]
        # Through its text: as a double, a float32's 0.7 would fall under a threshold of 0.7.
        kinds = {"f": lambda: float(str(value)), "M": value.__str__, "m": value.__str__}
        return as_json(kinds.get(value.dtype.kind, value.item)())
    match value:
        case str() | int():
            return value
        case float() | Decimal():
            if math.isinf(value):
                return str(value)
            # One missing cell turns a column of whole numbers into floats.
            return int(value) if value == int(value) else float(value)
        case Mapping():
            return {as_text(key): as_json(part) for key, part in value.items()}
        case list() | tuple():
            return [as_json(part) for part in value]
        case set() | frozenset():
            return sorted(map(as_json, value), key=str)
        case bytes():
            return value.decode(errors="replace")
    return str(value)


def _is_missing(value: Any) -> bool:
    if isinstance(value, float | Decimal):
        return math.isnan(value)
    if type(value).__module__ == "numpy":
        return not value.ndim and bool(value != value)
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def _is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def _is_frame(data: Any) -> bool:
    return _is_pandas(data) or hasattr(data, "to_dicts")  # Polars has that


def _is_pandas(data: Any) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def _rows(table: Any) -> Iterator[Any]:
    if _is_frame(table):
        table = _records(table) if _is_pandas(table) else table.to_dicts()
    if not isinstance(table, Iterable):
        raise TypeError(f"{WANTED}, not a list with a {type(table).__name__} in it.")
    for number, row in enumerate(table, 1):
        if not isinstance(row, Mapping):
            raise TypeError(f"{WANTED}, but row {number} is a {type(row).__name__}.")
        yield as_json(row)


def _records(frame: Any) -> Iterator[dict[str, Any]]:
    """A named index is a column, unless a column has its name."""
    columns = [
        (name, frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ] + list(frame.items())
    names = [_heading(name) for name, _ in columns]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Two columns are called {twice[0]!r}. Rename or drop one.")
    for cells in zip(*(column.array for _, column in columns), strict=True):
        yield dict(zip(names, cells, strict=True))


def _heading(name: Any) -> str:
    levels = name if isinstance(name, tuple) else [name]
    return "_".join(filter(None, map(as_text, levels)))
