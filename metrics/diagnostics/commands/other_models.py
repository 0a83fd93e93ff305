"""`goldsmith judge try`: one judge on several models."""

import shlex
import signal
import time
from contextlib import ExitStack, suppress

import click
from django.db import transaction

from goldsmith.server.worker import running_worker
from goldsmith_core.commands.output import Answer, paragraphs, say, table
from goldsmith_core.errors import Conflict, Refused
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scores.run_plans import plan_run
from metrics.diagnostics.other_models import trials
from metrics.diagnostics.other_models.results import ModelRow, models_report
from metrics.judge import arguments
from metrics.judge.describing import name_judge
from metrics.judge.models import Judge
from metrics.runs import runs, workers
from metrics.runs.commands import SECONDS_BETWEEN_LINES
from metrics.runs.models import Run
from metrics.runs.progress import count_run, trouble_of
from metrics.stats import phrases
from metrics.stats.figures import plain

COLUMNS = ["Policy", "Bad passed", "Good failed", "$/1,000", "Seconds"]


@click.command("try")
@click.option(
    "--policy",
    "policies",
    multiple=True,
    help="A model to try. Repeat it; a lone one is compared with the judge's own.",
)
@click.option("--take", metavar="POLICY", help="Save the judge's next version, with this model.")
@click.option("--budget", type=float, help="Stop each model at this many dollars.")
@click.option("--dry-run", is_flag=True, help="Say what it would cost; call nothing.")
@click.option("--wait", is_flag=True, hidden=True, expose_value=False)  # it always does
@arguments.of_a_judge
def try_models(
    judge: Judge, policies: tuple[str, ...], take: str | None, budget: float | None, dry_run: bool
) -> Answer:
    """Compare models on the labelled tune cases.

    It starts a worker if none runs. With no --policy, it shows the models tried so far.
    """
    trials.check_can_try(judge)
    if take is not None:
        if policies or dry_run:
            raise click.UsageError("Give --take alone, after you have tried the models.")
        taken = trials.take(judge, take)
        said = f"{taken} uses {take}, at threshold {threshold_of(taken):g}."
        return Answer(name_judge(taken), said)
    if not policies:
        return _shown(judge, None)
    with transaction.atomic():  # a refusal or a dry run leaves no proposal behind
        on = trials.on_models(judge, policies)
        plans = {name: plan_run(each, trials.scope_of(each)) for name, each in on.items()}
        for warning in dict.fromkeys(w for plan in plans.values() for w in plan["warnings"]):
            say(f"Warning: {warning}")
        costs = "\n".join(f"{name}: {plan['summary']}" for name, plan in plans.items())
        if dry_run:
            transaction.set_rollback(True)
            return Answer({"plans": plans}, costs)
        started = trials.start(on.values(), budget=budget)
    say(costs)
    try:
        _wait_for(started)
    except KeyboardInterrupt:
        for run in started:
            with suppress(Conflict):
                runs.cancel_run(run)
        raise Refused("Cancelled. The same command goes on from here.") from None
    return _shown(judge, on)._replace(ok=all(run.state == Run.State.DONE for run in started))


def _wait_for(started: list[Run]) -> None:
    # Set even if a shell has told its background jobs to ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    has_worker, said = False, 0.0
    with ExitStack() as stack:
        while running := [run for run in started if run.state == Run.State.RUNNING]:
            if time.monotonic() - said > SECONDS_BETWEEN_LINES:
                said = time.monotonic()
                if not (has_worker or workers.any_alive()):
                    stack.enter_context(running_worker())
                    has_worker = True
                for run in running:
                    workers.announce_run(run)  # in case no beat is running
                    say(f"{count_run(run)['summary']} {trouble_of(run)}".strip())
            time.sleep(0.2)
            for run in running:
                run.refresh_from_db()


def _shown(judge: Judge, on: dict[str, Judge] | None) -> Answer:
    report = models_report(judge, on)
    rows = report["rows"]
    thresholds = ", ".join(f"{row['policy']} {row['threshold']:g}" for row in rows)
    notes = [
        f"Each is at its own threshold: {thresholds}.",
        "In brackets: what the share could be on more answers like these. Seconds are for a case.",
        *(
            f"{row['policy']}: {row['left_out']} {row['stopped']}".strip()
            for row in rows
            if row["left_out"]
        ),
    ]
    this = f"goldsmith judge try {judge.project.slug} --judge {judge.slug}"
    take = f"{judge} is unchanged. To take a model:\n  {this} --take "
    step = take + shlex.quote(report["better"] or "POLICY")
    if len(rows) < 2:
        step = f"Try one:\n  {this} --policy POLICY"
    elif report["better"] and rows[0]["in_use"]:
        step = f"{judge} uses {report['better']} already."
    text = paragraphs(report["summary"], table(COLUMNS, map(_cells, rows)), "\n".join(notes), step)
    return Answer(plain(report), text)


def _cells(row: ModelRow) -> list[str]:
    return [
        row["policy"] + " (in use)" * row["in_use"],
        phrases.errors(row["false_pass"], row["true_fail"], row["false_pass_rate"]),
        phrases.errors(row["false_fail"], row["true_pass"], row["false_fail_rate"]),
        phrases.amount(row["dollars_per_1000"]),
        phrases.amount(row["seconds_per_case"]),
    ]


COMMANDS = [try_models]
