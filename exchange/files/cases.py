"""Between a row and a case: its content, id, group, split and slices."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from exchange.files import quotes
from exchange.files.case_columns import COLUMNS, METADATA
from exchange.files.fields import content_of
from exchange.reading.slices import VerdictSlices
from exchange.tables import limits
from exchange.tables.columns import IGNORE, KEEP
from exchange.tables.formats import is_table
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row, as_text, keyword, quoted, trimmed
from exchange.tables.source import Source
from exchange.tools import argilla, deepeval, label_studio, openai
from exchange.traces import reading as traces
from labeling.cases.content import Content
from labeling.cases.identity import digest_of, input_group

SPLITS = ("tune", "held-out", "monitor")
TOOLS = (label_studio, argilla, deepeval, openai)
# By these columns a tool's file is known, so a slice of such a name is not written as a column.
TELLTALES = {name for tool in (label_studio, argilla, deepeval) for name in tool.TELLTALES}
_PLAIN_JSON = json.JSONEncoder(ensure_ascii=False).encode
_KNOWN = frozenset(COLUMNS.known)
ROWS_TO_FIND_AN_ANSWER = ROWS_TO_TELL_A_SLICE = 20
GOLD_PREFIX = "gold."  # of the columns that a table of gold adds to its cases


class CaseRow(NamedTuple):
    where: str
    key: str
    content: Content
    digest: str
    group: str
    split: str | None  # None leaves the choice to the import
    slices: dict[str, str]
    size: int  # in characters


def read_cases(source: Source) -> Iterator[CaseRow]:
    verdicts = VerdictSlices(source)
    cases = _cases(source)
    while some := list(islice(cases, ROWS_TO_TELL_A_SLICE)):
        verdicts.remove(case.slices for case in some)
        yield from some


def _cases(source: Source) -> Iterator[CaseRow]:
    slices: set[str] = set()
    headings = 0
    rows = read_rows(source, COLUMNS, traces.cases, *(tool.cases for tool in TOOLS))
    for row in _with_empty_answers(rows, source) if is_table(source.name) else rows:
        if headings != len(source.found.names):
            headings, names = len(source.found.names), source.found.names.values()
            source.found.read_as((name for name in names if name.startswith(GOLD_PREFIX)), IGNORE)
        with source.rejecting(row.where):
            case = case_of(row, source)
            slices.update(case.slices)
            yield case
        if len(slices) > limits.SLICES:
            raise row.refusal(
                f"the file has more than the limit of {limits.SLICES:,} slices, counting each "
                "further column and each key of the metadata"
            )


def _with_empty_answers(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """An empty cell is an empty answer, unless the table starts with no answers at all."""
    first = list(islice(rows, ROWS_TO_FIND_AN_ANSWER))
    answered = any(row.values.get("actual_output") for row in first)
    for row in chain(first, rows):
        yield with_empty_answer(row, source) if answered else row


def with_empty_answer(row: Row, source: Source) -> Row:
    if row.values.get("actual_output", "") is not None or row.values.get("turns"):
        return row
    source.found.notes["Empty answers, kept as answers: {count}."] += 1
    return Row(row.where, row.values | {"actual_output": ""})


def case_named(row: Row) -> tuple[str, str]:
    """The id of the case that a row of labels or scores is about, or else its `text_of`."""
    if row.text("case") or not row.text("input"):
        return row.name("case"), ""
    return "", text_of({field: as_text(row.values.get(field)) for field in quotes.FIELDS})


def case_of(row: Row, source: Source) -> CaseRow:
    content, slices = content_of(row, source), _slices(row, source)
    # As JSON it is at its longest, so what passes here can be exported and imported again.
    size = len(_PLAIN_JSON([content, slices]))
    if size > 0.999 * limits.ROW_CHARACTERS:  # the rest is for its id, group and split
        raise row.refusal(f"written as JSON, the case {limits.TOO_LONG}")
    if size > limits.FIELD_CHARACTERS and (fault := limits.fault_in([*slices.values()])):
        raise row.refusal(f"a slice {fault}")
    digest = digest_of(content)
    return CaseRow(
        where=row.where,
        key=row.name("id", required=False) or f"case-{digest[:16]}",
        content=content,
        digest=digest,
        group=row.name("group", required=False) or input_group(content),
        split=_split(row),
        slices=slices,
        size=size,
    )


def slice_columns(slices: dict[str, str]) -> dict[str, Any]:
    """Each slice as a column, or inside `metadata` if its name would not read back as it is."""
    columns: dict[str, Any] = {}
    for name, value in sorted(slices.items()):  # PostgreSQL keeps them in an order of its own
        (columns if _is_slice_column(name) else columns.setdefault("metadata", {}))[name] = value
    return columns


def text_of(content: Content) -> str:
    """A hash of what was asked and answered, to find a case that a file does not name."""
    said = [turn["content"] for turn in content.get("turns", [])]
    return digest_of({"said": said or [content.get("input"), content.get("actual_output") or ""]})


def _split(row: Row) -> str | None:
    if not (typed := row.text("split")):
        return None
    split = keyword(typed).replace("heldout", "held-out")
    if split not in SPLITS:
        raise row.refusal(
            f"split is {quoted(typed)}, but must be tune, held-out or monitor. "
            "To keep the column as a slice, rename it"
        )
    return split


def _slices(row: Row, source: Source) -> dict[str, str]:
    pairs = [
        (column, value)
        for column, value in row.values.items()
        if column not in _KNOWN and not column.startswith(GOLD_PREFIX)
    ]
    slices: dict[str, str] = {}
    for name, value in [*pairs, *_metadata(row, source)]:
        if (text := trimmed(value)) and slices.setdefault(name, text) != text:
            raise row.refusal(
                f"{name} is given twice, as {quoted(slices[name])} and {quoted(text)}"
            )
    return slices


def _metadata(row: Row, source: Source) -> Iterator[tuple[str, Any]]:
    for column in filter(row.values.get, METADATA):
        metadata = row.nested(column)
        if not isinstance(metadata, dict | None):
            raise row.refusal(f'{column} must be an object, such as {{"language": "en"}}')
        for name, value in (metadata or {}).items():
            # An exported golden's verdict must not come back as a slice, for all to see.
            if name == "gold" and isinstance(value, dict):
                source.found.remark(f"Left out the gold in {column}: it comes from labels alone.")
            else:
                if source.mapping.get(name) == KEEP:
                    source.found.columns.setdefault(name, KEEP)
                yield trimmed(name), value


@lru_cache(maxsize=4096)
def _is_slice_column(name: str) -> bool:
    return COLUMNS.is_free(name) and name not in TELLTALES and not name.startswith(GOLD_PREFIX)
