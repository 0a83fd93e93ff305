from collections.abc import Iterator
from typing import Any

import click
from rich.console import RenderableType

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith_core.commands.output import Answer, paragraphs, table
from goldsmith_core.plurals import counted
from labeling.cases.batches import batch_if_named
from labeling.rubrics.versions import find_rubric
from metrics.judge.judges import find_judge
from metrics.report.commands.figures import cell, confusion_table
from metrics.report.reviewers.agreement import EPSILON, agreement_report, scored_gold_under
from metrics.stats.figures import plain

# Each figure's heading, its key for agreement on bands, and its key for agreement on the verdict.
HUMANS = (
    ("Pairs that agree", "percent", "percent"),
    ("Alpha, ordinal", "alpha_ordinal", "alpha"),
    ("Alpha, nominal", "alpha_nominal", "alpha"),
    ("Fleiss' kappa", "fleiss_kappa", "fleiss_kappa"),
    ("Gwet's AC1", "gwet_ac1", "gwet_ac1"),
)
JUDGE = {
    "auc": "AUC",
    "spearman": "Spearman",
    "kendall": "Kendall's tau-b",
    "pearson": "Pearson",
    "spearman_by_group": "Spearman by group",
    "kendall_by_group": "Kendall by group",
}


@click.command()
@click.option("--rubric", required=True)
@click.option("--judge", help="Compare this judge with the reviewers, on the tune split.")
@click.option(
    "--epsilon",
    default=EPSILON,
    show_default=True,
    help="In the alternative annotator test, how far the judge may fall behind a reviewer.",
)
@click.option("--threshold", type=float, help="Show the judge's errors at this threshold.")
@click.option("--batch", help="Cover this batch alone, such as a monitor batch.")
@of_a_project
def agreement(project: Project, rubric: str, judge: str | None, **options: Any) -> Answer:
    """Measure reviewers against each other, and a judge against them."""
    under = find_rubric(project, rubric)
    scored_gold = None if judge is None else scored_gold_under(under, find_judge(project, judge))
    options["batch"] = batch_if_named(project, options["batch"])
    report = plain(agreement_report(under, scored_gold, **options))
    of_judge = _judge(report["judge"], "Batch" if options["batch"] else "Tune")
    return Answer(report, paragraphs(*_humans(report), *of_judge, *report["notes"]))


def _humans(report: dict[str, Any]) -> Iterator[RenderableType]:
    humans = report["humans"]
    yield (
        f"{report['rubric']}: {counted(report['cases'], 'complete case')}, "
        f"{counted(report['disputes_open'], 'blocking dispute')} open. {humans['finding']}"
    )
    if humans["percent"]["value"] is not None:
        rows = (
            [name, *(cell(f, share=key == "percent") for f in (humans[key], humans["verdict"][on]))]
            for name, key, on in HUMANS
        )
        yield table(["Reviewers", "On bands", "On the verdict"], rows)
        shares = (f"{row['band']} {row['share']:.0%}" for row in humans["prevalence"])
        yield f"Labels: {', '.join(shares)}. {humans['paradox']}"
    if report["version_change"]:
        yield report["version_change"]["finding"]


def _judge(judge: dict[str, Any] | None, split: str) -> Iterator[RenderableType]:
    if judge is None:
        return
    sentences = (judge[name] for name in ("assessment", "finding", "flattery"))
    yield f"{judge['id']}: {' '.join(filter(None, sentences))}"
    if judge["cases"]:
        yield confusion_table({split: judge["confusion"]})
        yield table(["Judge", "Figure"], ([name, cell(judge[key])] for key, name in JUDGE.items()))
        yield f"{judge['leave_one_out']['finding']} {judge['alt_test_finding']}"
