"""From a row to a label that was made elsewhere."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO

from labeling.files.columns import Columns
from labeling.files.reader import read_rows
from labeling.files.rows import Row, as_number, keyword, quoted

COLUMNS = Columns(["case", "reviewer", "label"], ["note"])

Bands = Mapping[str, int]  # each band's name and first score, lowest first


@dataclass(frozen=True, slots=True)
class LabelRow:
    where: str
    case: str
    reviewer: str
    band: str
    note: str


def read_labels(file: IO[bytes], name: str, bands: Bands) -> Iterator[LabelRow]:
    for row in read_rows(file, name, COLUMNS):
        yield LabelRow(
            where=row.where,
            case=row.name("case"),
            reviewer=row.name("reviewer"),
            band=_band(row, bands),
            note=row.text("note"),
        )


def _band(row: Row, bands: Bands) -> str:
    """A name comes before a score, for rubrics whose bands are named 1 to 5."""
    label = row.name("label")
    if label in bands:
        return label
    score = as_number(label)
    for band in bands:
        if keyword(band) == keyword(label) or (score is not None and as_number(band) == score):
            return band
    if score is None or not 0 <= score <= 10:
        raise row.refusal(
            f"label is {quoted(label)}, but must be {', '.join(bands)} or a score from 0 to 10"
        )
    return [band for band, first in bands.items() if first <= score][-1]
