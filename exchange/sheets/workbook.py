"""A blind sheet as an Excel workbook: the cases, the rubric, and any texts too tall for a row."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any
from unicodedata import east_asian_width

import xlsxwriter

from exchange.sheets.layout import UNSURE, Layout, titled
from exchange.tables.columns import SHEET_TOKEN
from exchange.tables.workbooks import write_text
from goldsmith_core.chunks import chunks
from labeling.cases.display import RubricForReviewers, for_reviewers, sections
from labeling.models.sheets import BlindSheet
from labeling.sheets.states import expiry_of

# Widths are in characters. Excel shows 27 lines in a row at most, and hides the rest.
NARROWEST, WIDEST, PAGE_WIDTH, MOST_LINES = 24, 60, 100, 24
LINE_HEIGHT = 15  # points
LONG = "Long texts"
READ_ON = f"Too long to show here. Read it whole on the tab {LONG}."
Cells = Mapping[str, str]


def write_workbook(
    file: IO[bytes], sheet: BlindSheet, layout: Layout, rows: Sequence[Cells]
) -> None:
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        workbook.set_properties({"created": sheet.created_at.replace(tzinfo=None)})
        writer = _Writer(workbook, layout, rows)
        writer.cases()
        writer.rubrics(sheet)
        writer.long_texts()


class _Writer:
    """Sorting moves cells and not heights, so all cases' rows are as tall as nine in ten need."""

    def __init__(self, workbook: Any, layout: Layout, rows: Sequence[Cells]) -> None:
        def style(**more: object) -> Any:
            return workbook.add_format({"text_wrap": True, "valign": "top", **more})

        self.workbook, self.layout, self.rows = workbook, layout, rows
        ruled = {"border": 1, "border_color": "#D0D0D0"}
        self.plain, self.bold, self.text = style(), style(bold=True), style(**ruled)
        self.heading = style(bold=True, bg_color="#EEEEEE", **ruled)
        self.token = style(font_color="#707070", font_size=8, **ruled)
        # As text, so that a note cannot become a formula, nor a band a date.
        self.to_fill = style(bg_color="#FFF8DC", num_format="@", **ruled)
        self.table = workbook.add_worksheet("Cases")
        self.widths = {
            heading: min(WIDEST, max([NARROWEST, *(len(row[heading]) // 2 for row in rows)]))
            for heading in layout.headings.values()
        }
        needs = [{h: len(_lines(row[h], w)) for h, w in self.widths.items()} for row in rows]
        tallest = sorted(max(need.values()) for need in needs)
        usual = max([tallest[len(rows) * 9 // 10], *(n for n in tallest if n <= MOST_LINES // 2)])
        self.lines = min(MOST_LINES, usual)
        self.tall = {
            row[SHEET_TOKEN]: texts
            for row, need in zip(rows, needs, strict=True)
            if (texts := {h: row[h] for h, lines in need.items() if lines > self.lines})
        }

    def cases(self) -> None:
        layout, table = self.layout, self.table
        columns = {SHEET_TOKEN: (14, self.token)}
        columns |= {heading: (width, self.text) for heading, width in self.widths.items()}
        columns |= {layout.remark: (18, self.bold)} if self.tall else {}
        columns |= {name: (max(14, len(name) + 4), self.to_fill) for name in layout.criteria}
        columns |= {layout.note: (36, self.to_fill)}
        for place, (heading, (width, style)) in enumerate(columns.items()):
            table.set_column(place, place, width)
            write_text(table, 0, place, heading, self.heading)
            for index, row in enumerate(self.rows, 1):
                is_remark = heading == layout.remark and row[SHEET_TOKEN] in self.tall
                write_text(
                    table, index, place, READ_ON if is_remark else row.get(heading, ""), style
                )
        self.places = {heading: place for place, heading in enumerate(columns)}
        for index in range(len(self.rows) + 1):
            table.set_row(index, LINE_HEIGHT * (max(3, self.lines + 1) if index else 2))
        table.freeze_panes(1, 0)
        table.autofilter(0, 0, len(self.rows), len(columns) - 1)
        table.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        table.repeat_rows(0)
        table.set_landscape()
        table.fit_to_pages(1, 0)

    def rubrics(self, sheet: BlindSheet) -> None:
        tab = self._tab("Rubric")
        lines = [
            ("For", sheet.reviewer.name),
            (
                "What to do",
                "On the tab Cases, read each row and choose in its yellow cells. When an "
                "answer is bad, say why in the note. Work alone, and ask no colleague and no AI.",
            ),
            ("", "You may sort the rows. Leave the other cells as they are."),
            (
                "Send it back by",
                f"{expiry_of(sheet):%Y-%m-%d}, even if it is half done.",
            ),
        ]
        for rubric in self.layout.rubrics:
            shown = for_reviewers(rubric.project_id, rubric.spec, rubric.version)
            lines += [("", ""), (f"Column {shown['id']}", shown["name"])]
            lines += _spread("", shown["construct"])
            lines += _spread("Ignore", ", ".join(shown["excludes"]))
            choices = _choices(shown)
            self._drop_down(shown, len(lines) + 1, len(lines) + len(choices))
            lines += [*choices.items(), *_examples(shown)]
        self._fill(tab, lines)

    def long_texts(self) -> None:
        lines = [
            line
            for token, texts in self.tall.items()
            for heading, text in texts.items()
            for line in [*_spread(f"{token}\n{heading}", text), ("", "")]
        ]
        if lines:
            self._fill(self._tab(LONG), lines)

    def _drop_down(self, rubric: RubricForReviewers, first: int, last: int) -> None:
        place = self.places[rubric["id"]]
        rule = {"validate": "list", "source": f"=Rubric!$A${first}:$A${last}"}
        rule |= {
            "input_title": rubric["id"][:32],
            "input_message": "The tab Rubric explains each choice.",
        }
        self.table.data_validation(1, place, len(self.rows), place, rule)

    def _tab(self, name: str) -> Any:
        tab = self.workbook.add_worksheet(name)
        tab.set_column(0, 0, NARROWEST)
        tab.set_column(1, 1, PAGE_WIDTH)
        tab.hide_gridlines(2)
        tab.fit_to_pages(1, 0)
        return tab

    def _fill(self, tab: Any, lines: list[tuple[str, str]]) -> None:
        for index, (title, text) in enumerate(lines):
            needs = max(1, len(_lines(title, NARROWEST)), len(_lines(text, PAGE_WIDTH)))
            tab.set_row(index, LINE_HEIGHT * min(MOST_LINES, needs) + 4)
            write_text(tab, index, 0, title, self.bold)
            write_text(tab, index, 1, text, self.plain)


def _lines(text: str, width: int) -> list[str]:
    """As a cell wraps it, with a margin for wide letters. Joined, they are the text."""
    width //= 2 if any(east_asian_width(letter) == "W" for letter in text) else 1
    wrapper = textwrap.TextWrapper(width * 9 // 10, replace_whitespace=False, drop_whitespace=False)
    return [part for line in text.splitlines(keepends=True) for part in wrapper.wrap(line)]


def _spread(title: str, text: str) -> list[tuple[str, str]]:
    """The text over as many rows as it needs."""
    parts = chunks(_lines(text, PAGE_WIDTH), MOST_LINES // 2)
    return [("" if n else title, "".join(part).rstrip()) for n, part in enumerate(parts)]


def _choices(rubric: RubricForReviewers) -> dict[str, str]:
    choices = {
        band[
            "name"
        ]: f"{'Acceptable' if band['acceptable'] else 'Not acceptable'}. {band['description']}"
        for band in rubric["bands"]
    }
    if UNSURE not in map(str.lower, choices):
        choices[UNSURE] = "You cannot tell. The case is asked about again."
    return choices


def _examples(rubric: RubricForReviewers) -> Iterator[tuple[str, str]]:
    for example in rubric["examples"]:
        why = example["why"] and f"Why: {example['why']}"
        parts = [example["text"], *map(titled, sections(example["case"])), why]
        title = f"Example: {example['band']}".removesuffix(": ")
        yield from _spread(title, "\n".join(filter(None, parts)))
