import shlex

import click

from accounts.projects import find_project
from goldsmith.cli.figures import cell, paragraphs
from goldsmith.cli.output import Answer, answers, table
from metrics.calibration import estimates
from metrics.calibration.errors import describe_scored
from metrics.calibration.tuning import tuning_of
from metrics.judge.judges import find_judge

REASON_SHOWN = 200


@click.command()
@click.argument("project")
@click.option("--judge", required=True)
@click.option("--batch", required=True)
@answers
def estimate(project: str, judge: str, batch: str) -> Answer:
    """Estimate a batch's pass rate: the judge's own, and corrected by a random sample's gold."""
    found = find_judge(find_project(project), judge)
    tuning, cases = tuning_of(found), estimates.find_batch(found, batch)
    report = estimates.estimate(tuning, cases)
    worst = list(describe_scored(tuning, None, estimates.worst_cases(tuning, cases)).values())
    rates = [[name.title(), cell(report[name], share=True)] for name in ("raw", "corrected")]
    lowest = [
        [row["case"], f"{row['score']:g}", row["judge_reason"][:REASON_SHOWN]] for row in worst
    ]
    command = ["goldsmith", "round", "open", project, "--rubric", str(found.rubric)]
    offer = shlex.join([*command, "--batch", batch, "--sample", str(estimates.SAMPLE)])
    text = paragraphs(
        report["finding"],
        table([f"At threshold {report['threshold']:g}", "Pass rate"], rates),
        table(["Worst answers", "Score", "The judge's reason"], lowest) if lowest else "",
        *report["notes"],
        f"To correct it: {offer}" if report["corrected"].get("why") == estimates.NO_SAMPLE else "",
    )
    return Answer(report | {"worst": worst}, text)
