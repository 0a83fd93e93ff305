"""Between a row and a case: its content, id, group, split and slices."""

import hashlib
import json
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from labeling.content import FIELDS
from labeling.files.columns import Columns
from labeling.files.fields import content_of
from labeling.files.reader import read_rows
from labeling.files.rows import Row, keyword, quoted, trimmed
from labeling.files.source import Source

SPLITS = ("tune", "held-out", "monitor")
METADATA = ("custom_column_key_values", "additional_metadata", "metadata")
COLUMNS = Columns([("input", "turns")], ["id", "group", "split", *FIELDS, *METADATA])


@dataclass(frozen=True, slots=True)
class CaseRow:
    where: str
    key: str
    content: dict[str, Any]
    digest: str
    group: str
    split: str | None  # None leaves the choice to the import
    slices: dict[str, str]


def read_cases(source: Source) -> Iterator[CaseRow]:
    return map(case_of, read_rows(source, COLUMNS))


def case_of(row: Row) -> CaseRow:
    content = content_of(row)
    digest = digest_of(content)
    id_column = _id_column(row)
    return CaseRow(
        where=row.where,
        key=row.name(id_column, required=False) or f"case-{digest[:16]}",
        content=content,
        digest=digest,
        group=row.name("group", required=False) or input_group(content),
        split=_split(row),
        slices=_slices(row, id_column),
    )


def slice_columns(slices: dict[str, str]) -> dict[str, Any]:
    """Each slice as a column, or inside `metadata` if its name would not read back as it is."""
    plain = {name: value for name, value in slices.items() if _is_slice_column(name)}
    others = {name: value for name, value in slices.items() if name not in plain}
    return plain | ({"metadata": others} if others else {})


def digest_of(content: dict[str, Any]) -> str:
    """The same for contents that differ only in how a system saves line ends and accents."""
    return _hash(json.dumps(_as_seen(content), sort_keys=True))


def input_group(content: dict[str, Any]) -> str:
    """Cases with the same input, whatever its letter case and spacing, share a group."""
    turns = content.get("turns", [])
    asked = [turn["content"] for turn in turns if turn["role"] == "user"]
    text = content.get("input") or " ".join(asked or [turn["content"] for turn in turns])
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return f"input-{_hash(' '.join(words))[:16]}"


def _id_column(row: Row) -> str:
    # DeepEval always writes additional_metadata, and keeps a golden's id in `name`. In any
    # other file, `name` is as likely a customer's.
    named = "additional_metadata" in row.values and row.text("id") in ("", row.text("name"))
    return "name" if named else "id"


def _split(row: Row) -> str | None:
    typed = row.text("split")
    split = keyword(typed).replace("heldout", "held-out")
    if split and split not in SPLITS:
        raise row.refusal(
            f"split is {quoted(typed)}, but must be tune, held-out or monitor. "
            "To keep the column as a slice, rename it"
        )
    return split or None


def _slices(row: Row, id_column: str) -> dict[str, str]:
    pairs = [
        (column, value)
        for column, value in row.values.items()
        if column not in COLUMNS.known and column != id_column and not column.startswith("gold.")
    ]
    slices: dict[str, str] = {}
    for name, value in [*pairs, *_metadata(row)]:
        if (text := trimmed(value)) and slices.setdefault(name, text) != text:
            raise row.refusal(
                f"{name} is given twice, as {quoted(slices[name])} and {quoted(text)}"
            )
    return slices


def _metadata(row: Row) -> Iterator[tuple[str, Any]]:
    for column in METADATA:
        metadata = row.nested(column)
        if not isinstance(metadata, dict | None):
            raise row.refusal(f'{column} must be an object, such as {{"language": "en"}}')
        for name, value in (metadata or {}).items():
            # An exported golden's verdict must not come back as a slice, for all to see.
            if not (name == "gold" and isinstance(value, dict)):
                yield trimmed(name), value


def _is_slice_column(name: str) -> bool:
    return bool(name) and COLUMNS.name(name) == name and name not in COLUMNS.known


def _as_seen(value: Any) -> Any:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, dict):
        return {key: _as_seen(part) for key, part in value.items() if part != ""}
    if isinstance(value, list):
        return [_as_seen(part) for part in value]
    return value


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
