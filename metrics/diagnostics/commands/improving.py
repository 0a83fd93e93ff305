"""Commands that compare a judge's versions, and have a model propose a better one."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress

import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith.server.worker import running_worker
from goldsmith_core.commands.output import Answer, paragraphs, say, table
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.plurals import counted
from metrics.calibration.calibrations import threshold_of
from metrics.diagnostics.improving import improvements, reports
from metrics.diagnostics.models import Improvement
from metrics.diagnostics.tasks import announce
from metrics.diagnostics.versions import VersionRow, versions_report
from metrics.judge import arguments
from metrics.judge.commands import diff_text
from metrics.judge.describing import name_judge
from metrics.judge.models import Judge
from metrics.report.commands.figures import cell
from metrics.runs import workers
from metrics.runs.commands import SECONDS_BETWEEN_LINES
from metrics.runs.models import Run
from metrics.stats.figures import plain


@click.command()
@arguments.of_a_judge
def versions(judge: Judge) -> Answer:
    """List each version's errors and cost on tune, and what it fixed and broke."""
    report = versions_report(judge)
    columns = ["Version", "Threshold", "False passes", "False fails", "Error cost", "$/1,000"]
    rows = table([*columns, "Fixed", "Broke"], map(_version_cells, report["versions"]))
    notes = [f"{row['version']}: {row['left_out']}" for row in report["versions"][1:]]
    return Answer(plain(report), paragraphs(report["summary"], rows, "\n".join(notes)))


@click.command()
@click.option(
    "--writer",
    default="",
    help="The policy whose model rewrites the steps.  [default: the judge's]",
)
@click.option("--attempts", default=improvements.USUAL_ATTEMPTS, show_default=True)
@click.option("--dry-run", is_flag=True, help="Say what it could cost; call nothing.")
@arguments.budget
@arguments.wait
@arguments.of_a_judge
def improve(
    judge: Judge, writer: str, attempts: int, dry_run: bool, budget: float | None, wait: bool
) -> Answer:
    """Have a model propose better steps and examples, from the errors on tune."""
    plan = improvements.plan_improvement(judge, writer=writer, attempts=attempts)
    if dry_run:
        return Answer(plan, plan["summary"])
    say(plan["summary"])
    started = improvements.start_improvement(judge, writer=writer, attempts=attempts, budget=budget)
    try:
        return _followed(started, wait)
    except KeyboardInterrupt:
        with suppress(Conflict):
            improvements.cancel(started)
        raise Refused("Cancelled. The same command goes on from here.") from None


@click.command("improvement")
@click.option("--cancel", is_flag=True, help="Stop it.")
@click.option("--reject", is_flag=True, help="Turn its proposal down.")
@click.option(
    "--review", is_flag=True, help="Have reviewers relabel the cases that the model doubts."
)
@click.option("--reviewers", default=2, show_default=True, help="For that review.")
@arguments.wait
@of_a_project
@click.argument("number", type=int)
def show_improvement(
    project: Project,
    number: int,
    cancel: bool,
    reject: bool,
    review: bool,
    reviewers: int,
    wait: bool,
) -> Answer:
    """Show an improvement's progress, or what it found."""
    improvement = improvements.find_improvement(project, number)
    if review:
        round, cases = improvements.review_doubts(improvement, reviewers=reviewers)
        opened = f"Opened round {round.number} over {counted(cases, 'case')}."
        return Answer({"id": round.number, "cases": cases}, opened)
    if cancel:
        improvements.cancel(improvement)
    if reject:
        improvements.reject(improvement)
    return _followed(improvement, wait and not cancel)


@click.command()
@click.option("--replace", default="", help="A later version whose changes may be dropped.")
@of_a_project
@click.argument("number", type=int)
def accept(project: Project, number: int, replace: str) -> Answer:
    """Save an improvement's proposal as the judge's next version."""
    added = improvements.accept(improvements.find_improvement(project, number), replace=replace)
    saved = f"Saved as {added}, at threshold {threshold_of(added):g}."
    run = f"goldsmith judge run {project.slug} --judge {added} --labelled --wait"
    return Answer(name_judge(added), f"{saved} Score the other cases: {run}")


def _version_cells(row: VersionRow) -> list[object]:
    counts, step, dollars = row["errors"], row["step"], row["dollars_per_1000"]
    if counts is None:
        return [row["version"], "not tried"]
    return [
        row["version"],
        f"{row['threshold']:g}",
        f"{counts.false_pass:,} of {counts.bad:,}",
        f"{counts.false_fail:,} of {counts.good:,}",
        cell(plain(row["error_cost"])),
        "" if dollars is None else f"{dollars:,.2f}",
        *([f"{n:,} of {step['cases']:,}" for n in (step["fixed"], step["broke"])] if step else []),
    ]


def _followed(improvement: Improvement, wait: bool) -> Answer:
    if wait:
        _wait_for(improvement)
    elif improvement.state == Run.State.RUNNING and not workers.any_alive():
        say(workers.NO_WORKER)
    report = reports.describe_improvement(improvement, None)
    text = paragraphs(
        f"Improvement {report['number']} of {report['judge']}: {report['summary']}",
        reports.spending(report),
        diff_text(report["diff"]),
        "\n".join(
            f"The rewriting model, which may be mistaken, doubts people's verdict on {d['case']}. "
            f"It wrote: “{d['why']}”"
            for d in report["doubts"]
        ),
        "\n".join(_next_steps(improvement, report)),
    )
    ended_early = [Run.State.STOPPED, *([Run.State.CANCELLED] if wait else [])]
    return Answer(plain(report), text, improvement.state not in ended_early)


def _next_steps(improvement: Improvement, report: reports.ImprovementReport) -> Iterator[str]:
    project, judge = improvement.project.slug, improvement.judge
    this = f"{project} {improvement.number}"
    if improvement.state == Run.State.RUNNING:
        yield f"Follow it: goldsmith judge improvement {this} --wait"
    if report["accepted_as"]:
        yield f"It was accepted as {report['accepted_as']}."
    elif report["rejected"]:
        yield "Its proposal was rejected."
    elif report["proposed"]:
        yield f"Accept {report['proposed']}: goldsmith judge accept {this}"
    if report["doubts"]:
        yield f"Have people look again: goldsmith judge improvement {this} --review"
    if report["needs_labels"]:
        yield "To find more bad answers to learn from, score the tune cases and aim a round:"
        yield f"  goldsmith judge run {project} --judge {judge} --split tune --wait"
        yield f"  goldsmith round open {project} --rubric {judge.rubric} --aim {judge} --split tune"


def _wait_for(improvement: Improvement) -> None:
    # Set even if a shell has told its background jobs to ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stage, has_worker, said = "", False, 0.0
    with ExitStack() as stack:
        while improvement.state == Run.State.RUNNING:
            if improvement.stage != stage or time.monotonic() - said > SECONDS_BETWEEN_LINES:
                stage, said = improvement.stage, time.monotonic()
                if not (has_worker or workers.any_alive()):
                    stack.enter_context(running_worker())
                    has_worker = True
                announce(improvement)  # in case no beat is running
                if stage:
                    say(f"{stage} {reports.spending(reports.name_improvement(improvement))}")
            time.sleep(0.2)
            improvement.refresh_from_db()


COMMANDS = [versions, improve, show_improvement, accept]
