"""The report as a terminal shows it."""

from collections.abc import Iterator, Mapping

from goldsmith.status.assessment import AssessedJudge, Assessment, PassingAll
from labeling.cases.content import question_and_answer
from metrics.stats import phrases
from metrics.stats.figures import Figure

SHOWN_CHARACTERS = 72
HEADINGS = ("Criterion", "Judge", "Bad answers it passes", "Good answers it fails")


def one_criterion(report: Assessment) -> Iterator[str]:
    yield from report["labels"]
    if report["ranking"]:
        yield from ["", *report["ranking"]]
    for name, judge in report["judges"].items():
        yield f'\nThe judge "{name}":'
        yield from (f"  {sentence}" for sentence in judge["findings"])
        yield from _differences(report["project"], judge)


def several_criteria(reports: Mapping[str, Assessment], passing: PassingAll) -> Iterator[str]:
    rows = [HEADINGS]
    for criterion, report in reports.items():
        rows += [
            (criterion, name, *error_cells(judge)) for name, judge in report["judges"].items()
        ] or [(criterion, "(none)", "", "")]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    yield ""
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    if any(report["judges"] for report in reports.values()):
        yield "In brackets: what the share could be on more answers like these."
    yield f"\n{passing_in_words(passing)}"
    for criterion, report in reports.items():
        yield f"\n{criterion}:"
        yield from (f"  {sentence}" for sentence in [*report["labels"], *report["ranking"]])
        for name, judge in report["judges"].items():
            if judge["state"] != "measured" or judge["unscored"] or any(judge["left_out"].values()):
                yield f"  {name}: {' '.join(judge['findings'])}"
            if judge["differences"]:
                command = f"goldsmith errors list {report['project']} --judge {judge['judge']}"
                yield f"  The errors of {name}: {command}"


def passing_in_words(passing: PassingAll) -> str:
    if not passing["of"]:
        return "No answer has people's verdict on every criterion."
    return (
        f"People pass {passing['passed']:,} of {passing['of']:,} answers on every criterion. "
        "That counts the answers with a verdict on each."
    )


def could_be(rate: Figure) -> str:
    return "" if rate.value is None else f"({phrases.interval(rate, share=True)})"


def error_cells(judge: AssessedJudge) -> tuple[str, str]:
    """The bad answers that it passes, and the good ones that it fails."""
    return (
        phrases.errors(judge["false_pass"], judge["true_fail"], judge["false_pass_rate"]),
        phrases.errors(judge["false_fail"], judge["true_pass"], judge["false_fail_rate"]),
    )


def _differences(project: str, judge: AssessedJudge) -> Iterator[str]:
    rows = judge["differences"]
    if rows:
        yield "  Where it differs from people:"
    for row in rows:
        kind, said = row["kind"].replace("_", " "), question_and_answer(row["content"])
        yield f"    {kind}  {row['case']}  {brief(said['question'])}"
        yield f"{'':16}Answer: {brief(said['answer']) or '(none)'}"
        if note := next(filter(None, (label["note"] for label in row["labels"])), ""):
            yield f"{'':16}Reviewer: {brief(note)}"
    if (more := judge["false_pass"] + judge["false_fail"] - len(rows)) > 0:
        yield f"    {more:,} more: goldsmith errors list {project} --judge {judge['judge']}"


def brief(text: str, most: int = SHOWN_CHARACTERS) -> str:
    words = " ".join(text.split())
    return words if len(words) <= most else f"{words[: most - 1]}…"
