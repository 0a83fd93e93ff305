"""A run's summary, for its log and as Markdown. Answers and reasons are escaped in both."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldens.runtime.application import question_of
from goldens.runtime.comparisons import Plan

if TYPE_CHECKING:  # they import DeepEval, which the folder's own checks must do without
    from goldens.runtime.asking import Asker, ScoredAnswer
    from goldens.runtime.judging import Spent

LISTED, LONGEST = 50, 400
FILE = "last-run.md"


def one_line(text: object) -> str:
    """Shortened, and with nothing that a terminal or GitHub's runner would take as a command."""
    words = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return (words if len(words) <= LONGEST else f"{words[:LONGEST]}…").replace("##[", "## [")


def listed(entries: Sequence[str]) -> str:
    rest = [f"… and {len(entries) - LISTED:,} more"] if len(entries) > LISTED else []
    return "".join(f"\n- {entry}" for entry in [*entries[:LISTED], *rest])


def fallen(baseline: Plan, asker: "Asker") -> str:
    """The inputs that mostly passed at the baseline and fail now, the largest fall first.

    Then those that fail now and have no baseline of their own.
    """
    verdicts, rows = asker.verdicts(), dict[bool, list[tuple[float, str]]]({True: [], False: []})
    for question in baseline["questions"]:
        now = verdicts.get(question["golden"])
        if not now or all(now):
            continue
        has_own = bool(question["of"])
        then = question["passed"] / question["of"] if has_own else 1
        rate = sum(now) / len(now)
        if then > 0.5 and rate < then and (has_own or rate <= 0.5):
            rows[has_own].append((rate - then, _entry(question, asker, now)))
    headings = {
        True: "Passed at the baseline, and fail now",
        False: "Fail now, with no baseline of their own",
    }
    return "".join(
        f"{headings[key]} ({len(each):,}):{listed([entry for _, entry in sorted(each)])}\n"
        for key, each in rows.items()
        if each
    )


def _entry(question: Mapping[str, Any], asker: "Asker", now: Sequence[bool]) -> str:
    name = question["golden"]
    failed = next(answer for answer in asker.answers[name] if answer.passed is False)
    asked = question_of(asker.goldens[name])
    if isinstance(asked, list):
        asked = asked[-1]["content"] if asked else ""
    then = f"{question['passed']} of {question['of']} passed then, " if question["of"] else ""
    return (
        f"{one_line(name)} ({then}{sum(now)} of {len(now)} pass now)\n"
        f"    Input:  {one_line(asked)}\n"
        f"{_answer_and_reason(failed)}"
    )


def answer_in_words(name: str, answer: "ScoredAnswer") -> str:
    return f"{one_line(name)} failed.\n{_answer_and_reason(answer)}"


def _answer_and_reason(answer: "ScoredAnswer") -> str:
    reason = one_line(answer.decision.reason)
    if answer.crashed:
        return f"    Crash:  {reason}"
    return f"    Answer: {one_line(answer.text)}\n    Judge:  {answer.decision.score:g}, {reason}"


def cost_in_words(answers: int, spent: "Spent") -> str:
    dollars = "" if spent.dollars is None else f", ${spent.dollars:,.3f}"
    return (
        f"This run took {answers:,} answers from the application and {spent.calls:,} calls to the "
        f"judge ({spent.tokens:,} tokens{dollars})."
    )


class RunSummary:
    """`failures` may quote users' text. `findings` and `warnings` come after them."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.failures: list[str] = []
        self.warnings: list[str] = []
        self.findings: list[str] = []
        self.table: list[list[str]] = []  # with several judges: the headings, and a row for each

    def show(self) -> None:
        """Gives each failure's first line, because pytest prints them in full."""
        headlines = [said.splitlines()[0] for said in self.failures]
        lines = dict.fromkeys(
            [self._heading(), *headlines, *self.warnings, *self._table(), *self.findings]
        )
        # With `-n`, pytest discards what a worker writes to its standard output.
        log = sys.stderr if "PYTEST_XDIST_WORKER" in os.environ else sys.stdout
        text, encoding = "\n".join(["", *lines, ""]), log.encoding or "utf-8"
        log.write(text.encode(encoding, "replace").decode(encoding))

    def markdown(self) -> str:
        quoted = map(_fenced, (*self.failures, *self.warnings))
        return (
            "\n\n".join([f"## {self._heading()}", *quoted, *self._table(), *self.findings]) + "\n"
        )

    def write(self, folder: Path) -> None:
        with suppress(OSError):  # the folder may be read-only
            (folder / FILE).write_text(self.markdown(), encoding="utf-8")
        if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with Path(step_summary).open("a", encoding="utf-8") as file:
                file.write(f"{self.markdown()}\n")

    def _table(self) -> list[str]:
        """As Markdown that is lined up for the log too."""
        if not self.table:
            return []
        widths = [max(3, *map(len, column)) for column in zip(*self.table, strict=True)]
        rows = [self.table[0], ["-" * width for width in widths], *self.table[1:]]
        return ["\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)]

    def _heading(self) -> str:
        return f"{self.title}: {'FAILED' if self.failures else 'passed'}"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text.strip()}\n{fence}"
