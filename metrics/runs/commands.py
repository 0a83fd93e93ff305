"""Commands that start and steer runs."""

import signal
import time
from contextlib import ExitStack, suppress
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith.server.worker import running_worker
from goldsmith_core.commands.output import Answer, listing, say
from goldsmith_core.errors import Conflict, Refused
from labeling.models.cases import Split
from metrics.calibration.scores.run_plans import plan_run, scope_for
from metrics.diagnostics.spending import full_report
from metrics.judge import arguments
from metrics.judge.models import Judge
from metrics.runs import runs, workers
from metrics.runs.models import Run
from metrics.runs.progress import count_run, trouble_of

SECONDS_BETWEEN_LINES = 10


@click.command("run")
@click.option(
    "--repeats",
    default=1,
    show_default=True,
    help="How often to score each case. Use 2 or more to measure stability.",
)
@click.option("--batch", help="Only this batch.")
@click.option("--split", type=click.Choice(Split.values), help="Only this.")
@click.option("--labelled", is_flag=True, help="Only cases with a label under its rubric.")
@click.option(
    "--sample", type=int, help="Score only this many cases, the same ones for every judge."
)
@click.option("--dry-run", is_flag=True, help="Say what it would cost; call nothing.")
@arguments.budget
@arguments.wait
@arguments.of_a_judge
def run_judge(
    judge: Judge, split: str | None, dry_run: bool, budget: float | None, wait: bool, **which: Any
) -> Answer:
    """Score the cases that this judge has not scored yet."""
    scope = scope_for(judge, split=split or "", **which)
    plan = plan_run(judge, scope)
    for warning in plan["warnings"]:
        say(f"Warning: {warning}")
    if dry_run:
        return Answer(plan, plan["summary"])
    say(plan["summary"])
    return followed(runs.start_run(judge, scope=scope, budget=budget), wait)


@click.command("runs")
@of_a_project
def list_runs(project: Project) -> Answer:
    """List a project's runs."""
    found = project.runs.select_related("judge").order_by("number")
    rows = list(map(count_run, found))
    shown = [row | {"run": row["number"], "reused": row["cached"]} for row in rows]
    columns = ["run", "judge", "purpose", "state", "scored", "unscored", "reused", "total"]
    return Answer(rows, listing(shown, *columns))


@click.command()
@arguments.wait
@of_a_project
@click.argument("number", type=int)
def status(project: Project, number: int, wait: bool) -> Answer:
    """Show a run's progress, errors and cost."""
    return followed(runs.find_run(project, number), wait, owned=False)


@click.command()
@of_a_project
@click.argument("number", type=int)
def cancel(project: Project, number: int) -> Answer:
    """Stop a run. Its scores are kept."""
    return followed(runs.cancel_run(runs.find_run(project, number)), wait=False)


@click.command()
@arguments.budget
@click.option("--no-budget", is_flag=True, help="Remove the run's budget.")
@arguments.wait
@of_a_project
@click.argument("number", type=int)
def resume(
    project: Project, number: int, budget: float | None, no_budget: bool, wait: bool
) -> Answer:
    """Go on with a run that was cancelled or that stopped."""
    run = runs.find_run(project, number)
    return followed(runs.resume_run(run, budget=budget, no_budget=no_budget), wait)


@click.command()
@arguments.wait
@of_a_project
@click.argument("number", type=int)
def retry(project: Project, number: int, wait: bool) -> Answer:
    """Ask again where the provider gave no reply. The judge's own errors stay."""
    return followed(runs.retry_run(runs.find_run(project, number)), wait)


def followed(run: Run, wait: bool, *, owned: bool = True) -> Answer:
    """Ctrl-C cancels a run that this command started, so that it does not go on spending."""
    if wait and run.state == Run.State.RUNNING:
        _wait_for(run, owned)
    elif run.state == Run.State.RUNNING and not workers.any_alive():
        say(f"{workers.NO_WORKER} The run waits until then.")
    run.refresh_from_db()
    if wait and run.successor:
        say(run.why)
        return followed(run.successor, wait, owned=owned)
    report = full_report(run)
    causes = [f"  {count:,} × {cause}" for cause, count in report["causes"].items()]
    causes += [f"  {n:,} × {cause}, to be tried again" for cause, n in report["faults"].items()]
    stopped = run.state == Run.State.STOPPED or (wait and run.state == Run.State.CANCELLED)
    if stopped:
        say(run.why or "The run was cancelled.")
    counts = report["summary"].removesuffix(run.why).strip()
    lines = [counts, *causes, report["trouble"], report["spending"]]
    return Answer(report, "\n".join(filter(None, lines)), not stopped)


def _wait_for(run: Run, owned: bool) -> None:
    # Set even if a shell has told its background jobs to ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with ExitStack() as stack:
        try:
            _watch(run, stack)
        except KeyboardInterrupt:
            if not owned:
                raise
            with suppress(Conflict):
                runs.cancel_run(run)
            again = f"goldsmith judge resume {run.project.slug} {run.number} --wait"
            raise Refused(f"Cancelled. Go on with: {again}") from None


def _watch(run: Run, stack: ExitStack) -> None:
    console, has_worker, said = Console(stderr=True), False, 0.0
    troubled = False
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        bar = progress.add_task(str(run.judge), total=run.total)
        while run.state == Run.State.RUNNING:
            if time.monotonic() - said > SECONDS_BETWEEN_LINES:
                said = time.monotonic()
                if not (has_worker or workers.any_alive()):
                    stack.enter_context(running_worker())
                    has_worker = True
                workers.announce_run(run)  # in case no beat is running
                if not console.is_terminal:
                    say(f"{count_run(run)['summary']} {trouble_of(run)}".strip())
            trouble = trouble_of(run)
            if trouble and not troubled:
                console.print(trouble, markup=False, highlight=False, soft_wrap=True)
            troubled = bool(trouble)
            time.sleep(0.2)
            run.refresh_from_db()
            progress.update(bar, completed=run.cached + run.scored + run.unscored)


COMMANDS = [run_judge, list_runs, status, cancel, resume, retry]
