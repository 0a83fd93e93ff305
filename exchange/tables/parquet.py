"""Reading Parquet, which needs the optional package pyarrow."""

import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from exchange.tables import limits
from exchange.tables.columns import check_headings
from exchange.tables.rows import Row
from exchange.tables.source import Source
from goldsmith_core.errors import Refused

BATCH_ROWS = 200


def read(source: Source) -> Iterator[Row]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise Refused(
            f"{source.name}: reading Parquet needs pyarrow. In Goldsmith's folder, run "
            "`uv sync --extra parquet` or `pip install '.[parquet]'`."
        ) from None
    try:
        file = pyarrow.parquet.ParquetFile(source.file)
        check_headings(headings := file.schema_arrow.names, source.name)
        if len(set(headings)) < len(headings):
            raise Refused(f"{source.name}: two columns have the same name. Rename or remove one.")
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > limits.FILE_BYTES:
            raise Refused(f"{source.name} unpacks to more than the limit of {limits.FILE_SIZE}.")
        number = 0
        source.found.share = lambda: number / max(file.metadata.num_rows, 1)
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            for values in batch.to_pylist():
                number += 1
                yield Row(f"{source.name} row {number}", _plain(values))
    except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError):
        raise Refused(f"{source.name} is damaged, or is not a Parquet file.") from None


def _plain(value: Any) -> Any:
    """As JSON would hold it. pandas writes a missing number as NaN."""
    match value:
        case dict():
            return {str(key): _plain(part) for key, part in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case float() | Decimal():
            return None if math.isnan(value) else float(value)
        case bytes():
            return value.decode(errors="replace")
        case str() | int() | None:
            return value
    return str(value)
