import math
import time
from contextlib import nullcontext
from typing import Any

import click
from rich.console import RenderableType

from goldens.batches import comparison, regressions, sampling
from goldens.batches.report_types import BatchRow, ChangedInput
from goldens.batches.watch import switching, treating
from goldens.batches.watch.reports import LEFT_OUT, watch_report
from goldens.batches.watch.updating import update
from goldens.models import Watch
from goldsmith.server.worker import running_worker
from goldsmith_core.commands.output import Answer, paragraphs, say, table
from goldsmith_core.plurals import counted
from labeling.cases.batches import batch_if_named, find_batch
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scored_gold import scored_gold_of
from metrics.judge import arguments
from metrics.judge.arguments import of_a_judge
from metrics.judge.models import Judge
from metrics.report.commands.figures import REASON_SHOWN, cell, errors_table
from metrics.report.errors import MISSED_SHOWN
from metrics.runs import workers
from metrics.runs.models import Run
from metrics.stats.figures import StoredFigure, plain

RATES = ("raw", "corrected", "false_pass_rate", "false_fail_rate")
reviewers = click.option("--reviewers", type=int, help="[default: 2, or 1 in a team of one]")


@click.group()
def watch() -> None:
    """Have a released judge score each new monitor batch, and people label a sample of it."""


@watch.command()
@click.option(
    "--budget",
    type=float,
    help="The most to spend on each batch, in dollars. Needed if the judge has prices.",
)
@click.option(
    "--sample", type=int, help="Cases to label in each batch.  [default: as before, or 30]"
)
@reviewers
@of_a_judge
def on(judge: Judge, **settings: Any) -> Answer:
    """Switch the watch on, or change it. It spends nothing on the batches that are there."""
    found = switching.switch_on(judge.project, judge.slug, None, **settings)
    budget = "" if found.budget is None else f" for up to ${found.budget:g}"
    scored = f"is scored{budget}, and " if switching.can_be_run(judge) else ""
    text = f"Each new monitor batch {scored}gets a round of {counted(found.sample, 'case')}."
    return Answer(watch_report(found), text)


@watch.command()
@of_a_judge
def off(judge: Judge) -> Answer:
    """Switch the watch off."""
    report = watch_report(switching.switch_off(judge.project, judge.slug, None))
    return Answer(report, report["finding"])


@watch.command()
@arguments.wait
@of_a_judge
def show(judge: Judge, wait: bool) -> Answer:
    """Bring the watch up to date, and print each batch's figures and any alarm."""
    found = switching.find_watch(judge.project, judge.slug)
    is_waiting = _update(found)
    if wait and (is_waiting or _is_scoring(found)):
        with nullcontext() if workers.any_alive() else running_worker():
            while True:
                was_scoring = _is_scoring(found)
                is_waiting = _update(found)  # which starts on the next batch
                if not (was_scoring or is_waiting or _is_scoring(found)):
                    break
                time.sleep(0.5)
    found.refresh_from_db()
    report = watch_report(found)
    batches: list[Any] = report["batches"]
    rows = [[_named(row), row["cases"], *(_short(row[n]) for n in RATES)] for row in batches]
    headings = ["Batch", "Cases", "Judge passes", "Corrected", "False passes", "False fails"]
    text = paragraphs(
        *(alarm["sentence"] for alarm in report["alarms"]),
        report["finding"],
        table(headings, rows) if rows else "",
        *(f"{row['batch']}: {row['trouble']}" for row in batches if row["trouble"]),
    )
    return Answer(report, text)


def _is_scoring(found: Watch) -> bool:
    return found.project.runs.filter(state=Run.State.RUNNING, judge__slug=found.metric).exists()


def _update(found: Watch) -> bool:
    return update(
        found,
        patience=math.inf,
        on_wait=lambda: say("Waiting for another process's update of this watch."),
    )


def _named(row: BatchRow) -> str:
    return row["batch"] + " (left out)" * (row["treatment"] == LEFT_OUT)


def _short(figure: StoredFigure) -> str:
    return "" if figure["value"] is None else cell(figure, share=True)


@watch.command()
@click.option("--batch", required=True)
@click.option(
    "--leave-out",
    is_flag=True,
    help="It is an experiment: keep it out of the charts, alarms and refutations.",
)
@of_a_judge
def add(judge: Judge, batch: str, leave_out: bool) -> Answer:
    """Score and sample a batch now: an older one, or one that the API is still filling."""
    named = find_batch(judge.project, batch)
    if leave_out:
        text = treating.leave_out(named, None)
        if not judge.project.watches.filter(metric=judge.slug).exists():
            return Answer({"batch": batch, "treatment": LEFT_OUT}, text)
    found = switching.find_watch(judge.project, judge.slug)
    if not leave_out:
        treating.watch_now(found, named, None)
        text = f"{batch} is watched."
    _update(found)
    return Answer(watch_report(found), text)


@watch.command()
@click.option("--batch")
@of_a_judge
def missed(judge: Judge, batch: str | None) -> Answer:
    """List the labelled monitor cases that the last release's judge gets wrong."""
    release = switching.last_release(judge.project, judge.slug)
    scored_gold = scored_gold_of(release.judge)
    wrong = regressions.missed_cases(scored_gold, batch_if_named(judge.project, batch))
    rows = regressions.describe_missed(scored_gold, None, wrong[:MISSED_SHOWN])
    text = paragraphs(f"{counted(len(wrong), 'case')} missed.", errors_table(rows))
    return Answer({"count": len(wrong), "cases": rows}, text)


@watch.command()
@click.option("--case", "key", required=True, metavar="ID")
@click.option("--remove", is_flag=True, help="Take it out again.")
@of_a_judge
def keep(judge: Judge, key: str, remove: bool) -> Answer:
    """Make a labelled monitor case a regression golden, which CI asks at each merge."""
    release = switching.last_release(judge.project, judge.slug)
    regressions.set_regression_golden(release, key, None, keep=not remove)
    text = f"{key} is {'no' if remove else 'a'} regression golden from the next release on."
    case, threshold = judge.project.cases.get(key=key), threshold_of(release.judge)
    if not remove and regressions.misjudged(scored_gold_of(release.judge), threshold, case.pk):
        text += " This judge gets it wrong, so it cannot guard it. A later one may."
    return Answer({"case": key, "regression_golden": not remove}, text)


@click.command()
@click.option("--batch", "names", multiple=True, required=True, help="Twice: A, then B.")
@click.option("--sample", type=int, metavar="N", help="Open one round over N random cases of each.")
@reviewers
@of_a_judge
def compare(
    judge: Judge, names: tuple[str, ...], sample: int | None, reviewers: int | None
) -> Answer:
    """B's pass rate less A's: by the judge, and corrected once a sample of both has gold."""
    if len(names) != 2:
        raise click.UsageError("Give --batch twice: A, then B.")
    batches, opened = comparison.two_batches(judge, *names), None
    if sample is not None:
        opened, _ = sampling.sample_both(judge, batches, None, size=sample, reviewers=reviewers)
    both = comparison.TwoBatches(judge, batches)
    report, changed = plain(both.report()), both.changed_inputs(None)
    sides = (
        [f"{name.upper()}: {side['batch']}", side["cases"], *(_short(side[n]) for n in RATES[:2])]
        for name, side in (("a", report["a"]), ("b", report["b"]))
    )
    lists = [_changed("worse", changed["worse"]), _changed("better", changed["better"])]
    is_unsampled = report["corrected_difference"].get("why") == comparison.UNSAMPLED
    text = paragraphs(
        f"Opened round {opened.number}." if opened else "",
        report["finding"],
        table(["Batch", "Cases", "Judge passes", "Corrected"], sides),
        *lists,
        *report["notes"],
        f"Add --sample {sampling.SAMPLE_OF_EACH} to open that round." if is_unsampled else "",
    )
    return Answer(report | changed | {"round": opened.number if opened else None}, text)


def _changed(way: str, rows: list[ChangedInput]) -> RenderableType:
    cells = (
        [r["input"], r["a"]["score"], r["b"]["score"], r["b"]["judge_reason"][:REASON_SHOWN]]
        for r in rows
    )
    return table([f"Got {way}", "A", "B", "The judge's reason for B"], cells) if rows else ""
