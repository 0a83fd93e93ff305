"""From a grid of cells to rows: finds the header, and passes over what is not data."""

from collections.abc import Iterable, Iterator, Sequence

from accounts.refusals import Refused
from labeling.files import limits
from labeling.files.columns import Columns
from labeling.files.rows import Row, quoted

HEADER_WITHIN = 30  # rows from the top

Cells = Sequence[str]


def find_header(top: Sequence[Cells], columns: Columns) -> int | None:
    """The index of the row that names the columns. Titles and notes may stand above it."""
    headers = [index for index, cells in enumerate(top) if not columns.missing(cells)]
    # A row of group names may hold "Input" too, but the real header knows more columns.
    return max(headers, key=lambda index: columns.known_among(top[index]), default=None)


class NoHeader(Refused):
    """Carries the likeliest headings, so that the user can say what they hold."""

    headings: Cells = ()


def no_header(name: str, top: Sequence[Cells], columns: Columns) -> Refused:
    filled = [[cell.strip() for cell in cells if cell.strip()] for cells in top]
    if not any(filled):
        return Refused(f"{name} is empty.")
    nearest = max(filled, key=lambda cells: (columns.known_among(cells), len(cells)))
    refusal = NoHeader(
        f"{name}: no column named {', and none named '.join(columns.missing(nearest))}. "
        f"Its columns seem to be {', '.join(map(quoted, nearest[:12]))}. Rename or map one."
    )
    refusal.headings = [cell for cell in nearest[: limits.COLUMNS] if not limits.fault_in(cell)]
    return refusal


def rows_below(header: int, grid: Iterable[Cells], name: str, columns: Columns) -> Iterator[Row]:
    """Rows under the file's own headings, numbered as a spreadsheet numbers them."""
    headings: Cells = []
    names: list[str] = []
    for index, cells in enumerate(grid):
        where = f"{name} row {index + 1}"
        cells = _without_empty_end(cells)
        if index == header:
            columns.names(cells, where)  # refuses two of one name, which a dict would hide
            headings = cells
            names = [cell.strip() or f"column_{place}" for place, cell in enumerate(cells, 1)]
        # Files joined end to end repeat their header, and one from a chat ends in a fence.
        elif index > header and cells and cells != headings and list(cells) != ["```"]:
            yield _row(where, names, cells)


def _without_empty_end(cells: Cells) -> Cells:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _row(where: str, names: list[str], cells: Cells) -> Row:
    if len(cells) > len(names):
        raise Refused(
            f"{where}: {quoted(cells[-1])} stands in column {len(cells)}, which has no name. "
            "Name the column, or put quotes around text that holds the separator."
        )
    filled = {name: cell for name, cell in zip(names, cells, strict=False) if cell.strip()}
    return Row(where, dict.fromkeys(names) | filled)
