"""Giving a file's headings their meaning, and keeping the record of it."""

from collections.abc import Sequence

from exchange.tables import limits
from exchange.tables.columns import ASK, SHEET_TOKEN, Columns, check_headings, letters, named_twice
from exchange.tables.source import Source
from goldsmith_core.errors import Refused


def register(headings: Sequence[str], where: str, source: Source, columns: Columns) -> list[str]:
    """The key that each heading gets in a `Row`."""
    check_headings(headings, where)
    if letters(SHEET_TOKEN) in map(letters, headings) and SHEET_TOKEN not in columns.known:
        raise Refused(
            f"{source.name} is a blind sheet, so its cases are here already. Upload it on its "
            "round's page, or with `goldsmith import labels`."
        )
    found, names = source.found, columns.names(headings)
    for heading, name in zip(headings, names, strict=True):
        if found.names.get(heading) != name:
            found.names[heading], found.columns[heading] = name, columns.meaning(name)
        if heading != name and columns.is_guess(heading, name):
            found.remark(f"Read the column {heading} as {name}.")
    if len(found.columns) > limits.COLUMNS:
        raise Refused(f"{source.name} has more than the limit of {limits.COLUMNS:,} columns.")
    if twice := named_twice(names):
        both = [heading for heading, name in zip(headings, names, strict=True) if name == twice]
        if len(set(both)) < len(both):
            raise Refused(f"{where}: two columns are named {both[0]}. Rename or remove one.")
        found.columns |= dict.fromkeys(both, ASK)
        raise Refused(
            f"{where}: two columns are named {twice} ({' and '.join(both)}). "
            "Map each by its exact heading, or remove one."
        )
    return names
