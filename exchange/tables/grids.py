"""From a grid of cells to rows: finds the header, and names each row that is not data."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from exchange.tables import limits
from exchange.tables.columns import Columns
from exchange.tables.headings import register
from exchange.tables.rows import Row, quoted
from exchange.tables.source import Source
from goldsmith_core.errors import Refused

HEADER_WITHIN = 30  # rows from the top

Cells = Sequence[str]


class Header(NamedTuple):
    place: int  # from 0
    known: int = 0  # how many of its headings have a meaning
    complete: bool = False  # it has every required column
    rival: int | None = None  # another row that could be the header


def rows_to_search(source: Source) -> int:
    return max(HEADER_WITHIN, source.header_row or 0)


def find_header(top: Sequence[Cells], columns: Columns, chosen: int | None) -> Header:
    """The table's first row, below any titles. A title is a row with one cell.

    Position decides, because any row of data may hold a word such as "question". Headings only
    overrule it for a block that an empty row sets apart from the table.
    """
    filled = {place: at for place, cells in enumerate(top) if (at := _filled(cells))}
    known = {place: columns.known_among(_headings(top[place])) for place in filled}
    complete = [place for place in filled if not columns.missing(_headings(top[place]))]

    def header(place: int, rival: int | None = None) -> Header:
        return Header(place, known.get(place, 0), place in complete, rival)

    if chosen or not filled:
        return header((chosen or 1) - 1)
    first = _below_titles(filled)
    above = [place for place in complete if place < first and known[place] >= known[first]]
    if first in complete:
        following = min((place for place in filled if place > first), default=first)
        # A row that names groups of columns stands above the header, and has empty cells.
        gaps = not set(filled[following]) <= set(filled[first])
        better = following in complete and known[following] > known[first]
        below = [following] if gaps and better else []
        return header(first, next(iter(above + below), None))
    if above:  # a table of one column, with remarks beside it
        return header(above[0])
    best = max((place for place in complete if place > first), key=known.__getitem__, default=None)
    if best is not None and best - 1 not in filled:
        width = len(filled[best])
        if known[best] == width or all(len(filled[p]) < width for p in filled if p < best):
            return header(best)
    return header(first, best)


def _below_titles(filled: dict[int, list[int]]) -> int:
    wide = next((at for at in filled.values() if len(at) > 1), None)
    if wide is None:
        return min(filled)
    # One heading to the right of an unnamed column, as pandas writes it, is no title.
    return next(place for place, at in filled.items() if len(at) > 1 or at[0] > wide[0])


def rows_of(
    top: Sequence[Cells], grid: Iterable[Cells], source: Source, columns: Columns, *, ragged: bool
) -> Iterator[Row]:
    """Rows under the file's own headings, numbered as a spreadsheet numbers them.

    Unless the grid is `ragged`, a row with more cells than the header was cut in the wrong place.
    """
    header = _settle_header(top, source, columns)
    cells_of_header: Cells = []
    width = 0
    for place, whole in enumerate(grid):
        where = f"{source.name} row {place + 1}"
        cells = _without_empty_end(whole)
        if place == header.place:
            cells_of_header, width = cells, len(whole)
            _check_header(header, cells, top, where, source, columns)
        elif not cells:
            continue
        elif place < header.place:
            source.found.skip(where, "above the header")
        elif cells == cells_of_header:  # files joined end to end
            source.found.skip(where, "with the header again")
        elif list(cells) == ["```"]:  # pasted from a chat
            source.found.skip(where, "with only a code fence")
        elif len(cells) > width and not ragged:
            raise Refused(
                f"{where}: {quoted(cells[-1])} stands in column {len(cells)}, which has no name. "
                "Name the column, or put quotes around text that holds the separator."
            )
        else:
            yield _row(where, cells_of_header, cells)


def _settle_header(top: Sequence[Cells], source: Source, columns: Columns) -> Header:
    found = source.found
    found.top = {
        place + 1: ", ".join(cell.strip() for cell in cells if cell.strip())[:80]
        for place, cells in enumerate(top)
        if _filled(cells) and not limits.fault_in(list(cells))
    }
    if not any(map(_filled, top)):
        raise Refused(f"{source.name} is empty.")
    header = find_header(top, columns, source.header_row)
    if header.place >= len(top) or not _filled(top[header.place]):
        raise Refused(f"{source.name} row {header.place + 1} is empty, so it is not the header.")
    if header.complete and header.rival is not None:
        one, other = sorted([header.place + 1, header.rival + 1])
        raise Refused(f"{source.name}: is the header row {one} or row {other}? Choose one.")
    found.header_row = header.place + 1
    return header


def _check_header(
    header: Header, cells: Cells, top: Sequence[Cells], where: str, source: Source, columns: Columns
) -> None:
    in_use = {at for row in top[header.place :] for at in _filled(row)}
    padded = [*cells, *[""] * (max(in_use) + 1 - len(cells))]
    headings = [heading for at, heading in enumerate(_headings(padded)) if at in in_use]
    if columns.has_a_shape(headings):
        return  # They are the tool's headings. pandas repeats one that is also its index.
    register(headings, where, source, columns)
    if missing := columns.missing(headings):
        source.found.lacks_columns = True
        elsewhere = header.rival is not None and f", or choose row {header.rival + 1} as the header"
        raise Refused(
            f"{source.name}: no column named {', and none named '.join(missing)}. "
            f"Its columns, in row {header.place + 1}, are {', '.join(map(quoted, headings[:12]))}. "
            f"Rename or map one{elsewhere or ''}."
        )


def _filled(cells: Cells) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def _headings(cells: Cells) -> list[str]:
    return [cell.strip() or f"column_{place}" for place, cell in enumerate(cells, 1)]


def _without_empty_end(cells: Cells) -> Cells:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _row(where: str, header: Cells, cells: Cells) -> Row:
    """Build a row. A column without a heading is included only where its cell is filled."""
    values: dict[str, str | None] = {}
    for at in range(max(len(header), len(cells))):
        heading = header[at].strip() if at < len(header) else ""
        cell = cells[at] if at < len(cells) and cells[at].strip() else None
        if heading or cell:
            values[heading or f"column_{at + 1}"] = cell
    return Row(where, values)
