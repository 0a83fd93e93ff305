"""Commands that start and steer runs."""

import signal
import time
from contextlib import ExitStack, suppress
from typing import Any

import click
from django.db import transaction
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith.server.worker import running_worker
from goldsmith_core.commands.output import Answer, listing, say
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Split
from metrics.calibration.scores.run_plans import RunPlan, plan_run, scope_for, usage
from metrics.calibration.scores.unclear_replies import unclear_replies
from metrics.diagnostics.spending import full_report
from metrics.judge import arguments
from metrics.judge.judges import find_judge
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
@click.option(
    "--judge",
    "references",
    required=True,
    multiple=True,
    help="J, or J@2 for an earlier version. Repeat it to run several.",
)
@of_a_project
def run_judge(
    project: Project,
    references: tuple[str, ...],
    split: str | None,
    dry_run: bool,
    budget: float | None,
    wait: bool,
    **which: Any,
) -> Answer:
    """Score the cases that each judge has not scored yet. Several judges share a budget equally."""
    judges = list(dict.fromkeys(find_judge(project, reference) for reference in references))
    scopes = {judge: scope_for(judge, split=split or "", **which) for judge in judges}
    plans = {judge: plan_run(judge, scope) for judge, scope in scopes.items()}
    for warning in dict.fromkeys(each for plan in plans.values() for each in plan["warnings"]):
        say(f"Warning: {warning}")
    planned = (
        _in_all(plans) if len(judges) > 1 else Answer(plans[judges[0]], plans[judges[0]]["summary"])
    )
    if dry_run:
        return planned
    say(str(planned.text))
    share = budget and budget / len(judges)
    with transaction.atomic():
        started = [runs.start_run(judge, scope=scopes[judge], budget=share) for judge in judges]
    if len(started) == 1:
        return followed(started[0], wait)
    if wait:
        _wait_for(started, owned=True)
    answers = [followed(run, wait) for run in started]
    reports = [answer.data for answer in answers]
    totals = {key: sum(each[key] for each in reports) for key in ("scored", "unscored", "cached")}
    text = "\n".join(str(answer.text) for answer in answers)
    return Answer(totals | {"runs": reports}, text, all(answer.ok for answer in answers))


def _in_all(plans: dict[Judge, RunPlan]) -> Answer:
    each = plans.values()
    costs = [plan["cost"] for plan in each]
    cost = None if None in costs else round(sum(cost or 0 for cost in costs), 6)
    calls = sum(plan["calls"] for plan in each)
    used = usage(sum(p["input_tokens"] for p in each), sum(p["output_tokens"] for p in each), cost)
    lines = [f"{judge}: {plan['summary']}" for judge, plan in plans.items()]
    lines.append(f"In all, {counted(calls, 'call')}: about {used}.")
    named = {str(judge): plan for judge, plan in plans.items()}
    return Answer({"calls": calls, "cost": cost, "judges": named}, "\n".join(lines))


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
        _wait_for([run], owned)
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
    if unclear := unclear_replies(None, run):
        lines += ["These replies state no clear verdict:"] if unclear["replies"] else []
        lines += [f"  {each['case']}: {each['reply']!r}" for each in unclear["replies"]]
        lines += [unclear["advice"], f"  {unclear['sentence']}"]
    data = {**report, "unclear": unclear} if unclear else report
    return Answer(data, "\n".join(filter(None, lines)), not stopped)


def _wait_for(started: list[Run], owned: bool) -> None:
    # Set even if a shell has told its background jobs to ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with ExitStack() as stack:
        try:
            has_worker = False
            for run in started:
                has_worker = _watch(run, stack, has_worker)
        except KeyboardInterrupt:
            if not owned:
                raise
            again = []
            for run in started:
                with suppress(Conflict):
                    runs.cancel_run(run)
                    again.append(f"goldsmith judge resume {run.project.slug} {run.number} --wait")
            advice = f" Go on with: {'; '.join(again)}" if again else ""
            raise Refused(f"Cancelled.{advice}") from None


def _watch(run: Run, stack: ExitStack, has_worker: bool) -> bool:
    """Follow a run to its end. Returns whether this command has started a worker."""
    console, said = Console(stderr=True), 0.0
    run.refresh_from_db()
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
    return has_worker


COMMANDS = [run_judge, list_runs, status, cancel, resume, retry]
