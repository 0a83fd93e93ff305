"""The report as Markdown for a pull request.

A backslash does not stop GitHub from notifying an @name or linking a #12. So users' text goes into
code, where nothing is read as markup, unless it is plain words.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from goldsmith.status.assessment_text import HEADINGS, brief
from goldsmith.status.documents.document import Document
from goldsmith_core.commands.terminal import printable

QUOTED_CHARACTERS, LINE = 200, 100
PLAIN_WORD = re.compile(
    r"""[("“]* (?! GH-\d | [0-9a-f]{7,40}\b )
    [^\W_]+ (?: (?: [-_'’] | (?<=\d)[.,](?=\d) ) [^\W_]+ )* ['%]? [)"”.,;:?!]*""",
    re.VERBOSE | re.IGNORECASE,
)


def as_markdown(document: Document) -> str:
    return "\n\n".join(filter(None, _blocks(document))) + "\n"


def as_text(text: str) -> str:
    """One line that shows as it was typed."""
    line = " ".join(map(_word, printable(text).split()))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", line)  # or it would start a list


def _word(word: str) -> str:
    if PLAIN_WORD.fullmatch(word):
        return word
    code = word.rstrip(".,;:") or word
    ticks, space = _ticks(code, 1), " " * ("`" in code)
    return f"{ticks}{space}{code}{space}{ticks}{word.removeprefix(code)}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _blocks(document: Document) -> Iterator[str]:
    yield as_text(document.reading)
    if document.judges:
        yield "\n".join(_table(document.judges))
        yield "In brackets: what the share could be on more answers like these (95% interval)."
    yield document.passing_in_words or "No answer has a label yet." * (not document.sections)
    for section in document.sections:
        yield f"### {as_text(section['name'])}"
        yield as_text(" ".join(section["said"]))
        for judge in section["judges"]:
            yield from _judge(judge)
    if document.notices:
        yield "### How the table was read"
        yield "\n".join(f"- {as_text(notice)}" for notice in document.notices)


def _table(judges: list[dict[str, Any]]) -> Iterator[str]:
    yield f"| {' | '.join(HEADINGS)} | State |"
    yield "|---|---|--:|--:|---|"
    for judge in judges:
        cells = (judge["criterion"], judge["name"], *judge["cells"], judge["state_name"])
        yield "| " + " | ".join(as_text(cell).replace("|", r"\|") for cell in cells) + " |"


def _judge(judge: dict[str, Any]) -> Iterator[str]:
    yield f"#### {as_text(judge['name'])}" + f", version {judge['version']}" * (
        judge["version"] > 1
    )
    said = [judge["headline"], judge["scope"]]
    if judge["finding"] != judge["headline"]:
        said += ["On the answers that are not held out:" * judge["is_checked"], judge["finding"]]
    said += [*judge["ranges"], judge["flattery"], judge["not_counted"], judge["offer"]]
    yield as_text(" ".join(said))
    if judge["errors"]:
        quoted = "\n\n".join("\n".join(_error(row)) for row in judge["errors"])
        fence = _ticks(quoted, 3)
        yield f"<details><summary>Where it differs from people ({judge['listed']})</summary>"
        yield f"{fence}text\n{quoted}\n{fence}"
        yield "</details>"


def _error(row: dict[str, Any]) -> Iterator[str]:
    kind = "Passed, but bad" if row["kind"] == "false_pass" else "Failed, but good"
    parts = [
        ("Question", row["question"]),
        ("Answer", row["answer"] or "(none)"),
        ("Reviewer", next(filter(None, (label["note"] for label in row["labels"])), "")),
        ("Lead", row["gold"]["reason"]),
        ("Judge", row["judge_reason"]),
    ]
    yield f"{kind}: {printable(brief(row['case']))}"
    for who, text in parts:
        line = printable(brief(text, QUOTED_CHARACTERS))
        yield from textwrap.wrap(
            line, LINE, initial_indent=f"  {who + ':':10}", subsequent_indent=" " * 12
        )
