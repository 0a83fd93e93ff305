from typing import Any

import click

from goldsmith_core.commands.output import Answer, paragraphs, table
from goldsmith_core.plurals import counted
from labeling.cases.batches import batch_if_named
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scored_gold import scored_gold_of, within_batch
from metrics.diagnostics.commands import failure_kinds
from metrics.judge import arguments
from metrics.judge.models import Judge
from metrics.report import fresh_review
from metrics.report.commands.figures import cell, errors_table
from metrics.report.errors import describe_errors
from metrics.report.result import JudgeResult
from metrics.report.slices import RATES, slice_report
from metrics.stats.figures import plain


@click.group(commands=failure_kinds.COMMANDS)
def errors() -> None:
    """See where a judge fails on the tune split."""


@errors.command("list")
@arguments.threshold
@click.option("--most", type=click.IntRange(1, 900), default=50, show_default=True)
@click.option("--batch", help="Those in this batch, such as a monitor batch, in place of tune.")
@arguments.of_a_judge
def list_errors(judge: Judge, threshold: float | None, most: int, batch: str | None) -> Answer:
    """False passes, then false fails, with the judge's reason and the reviewers'."""
    scored_gold = within_batch(scored_gold_of(judge), batch_if_named(judge.project, batch))
    result = JudgeResult(scored_gold, threshold)
    rows = describe_errors(scored_gold, None, result.errors[:most])
    aimed = result.aimed_errors
    also = f"The list ends with {counted(aimed, 'error')} on cases picked by a score." * bool(aimed)
    text = paragraphs(result.finding, result.not_counted, result.offer, also, errors_table(rows))
    data = {"threshold": result.threshold, "count": len(result.errors), "aimed": aimed}
    return Answer(data | {"left_out": result.left_out, "errors": rows}, text)


@errors.command()
@arguments.threshold
@arguments.of_a_judge
def slices(judge: Judge, threshold: float | None) -> Answer:
    """Both error rates in every slice, the worst first."""
    report = plain(slice_report(scored_gold_of(judge), threshold_of(judge, threshold)))
    cells = (
        [f"{row['slice']} = {row['value']}", row["cases"], *(_marked(row[name]) for name in RATES)]
        for row in report["rows"]
    )
    rates = table(["Slice", "Cases", "False passes", "False fails"], cells)
    return Answer(report, paragraphs(report["finding"], rates if report["rows"] else ""))


def _marked(side: dict[str, Any]) -> str:
    mark = "alarm: " if side["alarm"] else "too small to tell: " if side["too_small"] else ""
    return mark + cell(side["rate"], share=True)


@errors.command()
@arguments.threshold
@click.option("--cases", default=fresh_review.CASES, show_default=True, help="Errors to send.")
@click.option("--reviewers", default=2, show_default=True, help="Fresh labels for each case.")
@arguments.of_a_judge
def review(judge: Judge, threshold: float | None, cases: int, reviewers: int) -> Answer:
    """Send errors, mixed with as many cases that the judge got right, to fresh review."""
    scored_gold, at = scored_gold_of(judge), threshold_of(judge, threshold)
    round, sent = fresh_review.send_to_fresh_review(
        scored_gold, at, None, cases=cases, reviewers=reviewers
    )
    data = {"id": round.number, "cases": sent}
    return Answer(data, f"Opened round {round.number} over {counted(sent, 'case')}.")
