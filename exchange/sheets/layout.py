"""A blind sheet's columns, and a case as the text of its cells. Writing and reading share them."""

import unicodedata
from collections.abc import Sequence

from exchange.tables.columns import SHEET_TOKEN, letters
from exchange.tables.workbooks import EXCEL_CELL_CHARACTERS, unescaped
from goldsmith_core.errors import Refused
from labeling.cases.content import FIELDS, Content
from labeling.cases.display import Section, sections
from labeling.models.rubrics import Rubric

UNSURE = "unsure"
# A sheet that comes back is read by these, so they must not change.
HEADINGS = {name: name.replace("_", " ").capitalize() for name in FIELDS} | {
    "input": "Question",
    "turns": "Conversation",
    "retrieval_context": "Retrieved passages",
    "actual_output": "Answer",
}


class Layout:
    def __init__(self, rubrics: Sequence[Rubric]) -> None:
        self.rubrics, self.criteria = rubrics, [rubric.slug for rubric in rubrics]
        self._taken = {letters(SHEET_TOKEN), *map(letters, self.criteria)}
        if len(self._taken) <= len(rubrics):
            raise Refused(f"The ids {', '.join(self.criteria)} are too alike to head columns.")
        self.fields = [name for name in FIELDS if name in rubrics[0].spec.fields]
        if "turns" in self.fields:  # the others are shown inside each turn
            self.texts = [name for name in self.fields if name in ("turns", "context")]
        else:
            self.texts = self.fields
        self.headings = {name: self._free(HEADINGS[name]) for name in self.texts}
        self.note, self.remark = self._free("note"), self._free("Read on")

    def cells(self, content: Content) -> dict[str, str]:
        """By heading. It holds what the desk shows, and no more."""
        found = {each["name"]: as_plain_text(each) for each in sections(content, self.fields)}
        return {heading: found.get(name, "") for name, heading in self.headings.items()}

    def fits(self, content: Content) -> bool:
        """Excel counts an emoji as two characters."""
        sizes = (len(text.encode("utf-16-le")) // 2 for text in self.cells(content).values())
        return max(sizes) < EXCEL_CELL_CHARACTERS

    def _free(self, heading: str) -> str:
        return f"{heading} (text)" if letters(heading) in self._taken else heading


def as_plain_text(section: Section) -> str:
    if "turns" in section:
        parts = [
            "\n".join(
                [f"{turn['role'].upper()}: {turn['text']['raw']}", *map(titled, turn["sections"])]
            )
            for turn in section["turns"]
        ]
    elif "tools" in section:
        parts = [
            "\n".join([tool["name"], *(f"{part}: {text['raw']}" for part, text in tool["parts"])])
            for tool in section["tools"]
        ]
    elif "passages" in section:
        parts = [f"[{n}] {text['raw']}" for n, text in enumerate(section["passages"], 1)]
    else:
        parts = [section["text"]["raw"]]
    return "\n\n".join(parts).replace("\r\n", "\n")


def titled(section: Section) -> str:
    return f"{HEADINGS[section['name']]}: {as_plain_text(section)}"


def is_same_text(one: str, other: str) -> bool:
    """Spreadsheets change line ends, control characters and the apostrophe before a formula."""

    def visible(text: str) -> str:
        kept = (c for c in unescaped(text) if not c.isspace() and unicodedata.category(c) != "Cc")
        return unicodedata.normalize("NFC", "".join(kept)).lstrip("'")

    return one == other or visible(one) == visible(other)
