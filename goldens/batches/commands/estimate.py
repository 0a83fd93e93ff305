import shlex

import click

from goldens.batches.pass_rate import NO_SAMPLE, result_of
from goldens.batches.sampling import SAMPLE
from goldsmith_core.commands.output import Answer, paragraphs, table
from labeling.cases.batches import find_batch
from metrics.calibration.calibrations import current_calibration
from metrics.judge.arguments import of_a_judge
from metrics.judge.models import Judge
from metrics.report.commands.figures import REASON_SHOWN, cell, errors_table
from metrics.report.errors import describe_scored, missed_in_later_gold
from metrics.stats.figures import plain


@click.command()
@click.option("--batch", required=True)
@of_a_judge
def estimate(judge: Judge, batch: str) -> Answer:
    """Estimate a batch's pass rate: the judge's own, and corrected by a random sample's gold."""
    result = result_of(judge, find_batch(judge.project, batch))
    scored_gold, report = result.scored_gold, plain(result.report())
    worst = list(describe_scored(scored_gold, None, result.worst()).values())
    missed = missed_in_later_gold(current_calibration(judge), scored_gold, None)
    rates = [[name.title(), cell(report[name], share=True)] for name in ("raw", "corrected")]
    lowest = [
        [row["case"], f"{row['score']:g}", row["judge_reason"][:REASON_SHOWN]] for row in worst
    ]
    command = ["goldsmith", "round", "open", judge.project.slug, "--rubric", str(judge.rubric)]
    offer = shlex.join([*command, "--batch", batch, "--sample", str(SAMPLE)])
    text = paragraphs(
        report["finding"],
        table([f"At threshold {report['threshold']:g}", "Pass rate"], rates),
        errors_table(missed),
        table(["Worst answers", "Score", "The judge's reason"], lowest) if lowest else "",
        *report["notes"],
        f"To correct it: {offer}" if result.corrected.why == NO_SAMPLE else "",
    )
    return Answer(report | {"worst": worst, "missed": missed}, text)
