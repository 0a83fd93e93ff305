"""Deciding what each column holds: first the raters, then the rest, then what is missing."""

from collections.abc import Sequence

from exchange.assess.combined.columns import TEXTS, Layout, TableColumn
from exchange.assess.combined.criteria import name_criteria
from exchange.assess.combined.loading import ALIASES, OF_A_CRITERION, LoadedTable
from exchange.assess.combined.raters import find_raters
from exchange.assess.combined.repeats import ask_about_repeats
from exchange.reading.headings import AGREES, NOTE, has, owner_of, words_in
from exchange.tables.columns import ASK, IGNORE, KEEP, letters

_WANTED = {
    "actual_output": "the answer that was rated",
    "input": "the question",
    "label": "a person's verdict or rating",
    "id": "the id that joins it to the other files",
}


def layout_of(tables: Sequence[LoadedTable]) -> Layout:
    layout = Layout(tables)
    for table in tables:
        _read_dotted_fields(layout, table)
    find_raters(layout)
    name_criteria(layout)
    for column in layout.having(None):
        _read_other(layout, column)
    for table in tables:
        ask_about_repeats(layout, table)
    _ask_for_missing(layout)
    for column in layout.columns:
        about = column.criterion if column.holds in OF_A_CRITERION else ""
        meaning = f"{column.holds}:{about}" if about else column.holds or ASK
        column.table.found.columns[column.heading] = meaning
        if column.holds == ASK:
            column.table.found.questions[column.heading] = column.question
            layout.questions.append(f"{column.table.source.name}: {column.question}")
    return layout


def _read_dotted_fields(layout: Layout, table: LoadedTable) -> None:
    """By the last part of a heading, as in `inputs.question`."""
    for field, words in ALIASES.items():
        names = set(map(letters, [field, *words]))
        dotted = [column for column in layout.having(None, table) if "." in column.name]
        fitting = [c for c in dotted if letters(c.name.rpartition(".")[2]) in names]
        if len(fitting) == 1 and not layout.having(field, table) and field != "id":
            fitting[0].holds = field
            table.found.remark(f"Read the column {fitting[0].heading} as {field}.")


def _read_other(layout: Layout, column: TableColumn) -> None:
    if not column.values:
        column.holds = IGNORE
    elif column.is_note:
        _read_note(layout, column)
    elif column.names_reviewers and not layout.having("reviewer", column.table):
        column.holds = "reviewer"
    else:
        column.holds = IGNORE if column.shows_a_verdict() else KEEP


def _read_note(layout: Layout, note: TableColumn) -> None:
    """A note goes with the column that its heading names, or else the rating before it."""
    own = [column for column in layout.columns if column.table is note.table]
    rated = [column for column in own if column.holds in OF_A_CRITERION]
    before = [column for column in rated if own.index(column) < own.index(note)]
    extra = {*words_in(note.heading)} - NOTE
    named = [column for column in rated if extra & {*words_in(column.heading)}]
    owner = owner_of(" ".join(extra - {"grading"}))
    if not owner and rated:
        nearest = ([c for c in before if c in named] or named or before or rated[:1])[-1]
        owner = "score" if nearest.holds == "score" else "label"
        if note.name in ("note", "notes") and not layout.several:
            owner = "label"
        if extra and not named and (owner == "score" or not before):
            note.ask(
                "Is {} a person's reason (note), the judge's (reason), or something that the "
                "judge was given (context)?"
            )
            return
    holds = "reason" if owner == "score" else "note"
    is_used = any((column.holds == "score") == (owner == "score") for column in rated)
    note.holds = holds if is_used and holds not in layout.mapped else IGNORE


def _ask_for_missing(layout: Layout) -> None:
    for table in layout.tables:
        free = [c for c in layout.columns if c.table is table and c.holds in (KEEP, IGNORE)]
        free = [column for column in free if column.values and not column.is_said]
        texts = [c for c in free if c.holds == KEEP and table.is_prose(c.name)]
        # A table may lack the question or the answer.
        if texts and not layout.having("turns"):
            if not layout.having("actual_output"):
                _want(layout, table, "actual_output", texts)
            # If only one text is unknown, it is more likely the answer than the question.
            if not layout.having("input") and (layout.having("actual_output") or texts[1:]):
                _want(layout, table, "input", texts)
        if layout.several and not layout.key and not layout.having("id", table):
            _want(layout, table, "id", [column for column in free if not column.may_rate])
        asked = [c for c in layout.having(ASK) if owner_of(c.heading) != "score"]
        could_be = any(c.may_rate or has(c.heading, AGREES) for c in asked)
        if not (layout.people or could_be or layout.to_label):
            ours = [c for c in free if owner_of(c.heading) != "score" and c not in texts]
            table.found.lacks_labels = not any(column.rates for column in ours)
            _want(layout, table, "label", [c for c in ours if c.may_rate] or ours)


def _want(layout: Layout, table: LoadedTable, meaning: str, columns: list[TableColumn]) -> None:
    table.found.wanted[meaning] = headings = [column.heading for column in columns]
    offer = f" It could be {', '.join(headings[:12])}." if headings else ""
    if meaning in TEXTS:
        offer += " If it is none, map them to ignore."
    elif meaning == "label" and not headings:
        offer = " None seems to, and a judge can only be measured against people's labels."
    layout.questions.append(f"{table.source.name}: Which column holds {_WANTED[meaning]}?{offer}")
