"""From a row to a label that was made elsewhere."""

from collections.abc import Iterator
from dataclasses import dataclass

from accounts.refusals import Refused
from labeling.files.columns import Columns
from labeling.files.reader import read_rows
from labeling.files.rows import Row
from labeling.files.source import Source
from labeling.spec import RubricSpec

COLUMNS = Columns(["case", "reviewer", "label"], ["note"])


@dataclass(frozen=True, slots=True)
class LabelRow:
    where: str
    case: str
    reviewer: str
    band: int
    note: str


def read_labels(source: Source, spec: RubricSpec) -> Iterator[LabelRow]:
    for row in read_rows(source, COLUMNS):
        yield LabelRow(
            where=row.where,
            case=row.name("case"),
            reviewer=" ".join(row.name("reviewer").split()),
            band=_band(row, spec),
            note=row.prose("note"),
        )


def _band(row: Row, spec: RubricSpec) -> int:
    label = row.name("label")
    try:
        return spec.band_for(label)
    except Refused as refusal:
        raise Refused(f"{row.where}: {refusal}") from None
