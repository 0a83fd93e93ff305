"""Commands that show where a judge is unreliable, on cases that are not sealed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import click
from rich.console import RenderableType

from accounts.arguments import of_a_project
from accounts.models import Project
from exchange.importing.pairs import import_pairs
from exchange.tables.source import Source
from goldsmith_core.commands.output import Answer, listing, open_file, paragraphs, say
from labeling.rubrics.versions import find_rubric
from metrics.calibration.scores import decisions
from metrics.calibration.scores.showing import revealed
from metrics.diagnostics import comparison, pairs, probes, stability
from metrics.diagnostics.length import length_report
from metrics.judge import arguments
from metrics.judge.describing import other_judge
from metrics.judge.judges import find_case
from metrics.judge.models import Judge
from metrics.report.commands.figures import cell
from metrics.runs.commands import followed
from metrics.runs.models import Run
from metrics.stats.figures import plain

ROWS_PRINTED = 20
run_first = click.option(
    "--run", is_flag=True, help="First score the test answers, and wait for the run."
)


@click.command()
@click.option("--case", "key", help="List every decision on this case.")
@arguments.of_a_judge
def scores(judge: Judge, key: str | None) -> Answer:
    """List the scores that are not hidden, with reasons: errors first, then the lowest."""
    if key is not None:
        one = decisions.decisions_on(None, judge, find_case(judge.project, key))
        columns = ["judge", "repeat", "score", "cause", "reason"]
        return Answer(one, _listing(one["withheld"] or key, one["decisions"], columns))
    report = decisions.coverage(judge)
    rows = decisions.with_reasons(None, judge, decisions.open_decisions(judge))
    summary = f"{report['summary']} {report['withheld']}"
    text = _listing(summary, rows, ["case", "score", "cause", "reason"])
    return Answer(plain({**report, "results": rows}), text)


@click.command("stability")
@click.option("--open-round", is_flag=True, help="Send the unstable cases to a round.")
@click.option("--reviewers", default=2, show_default=True, help="For that round.")
@click.option("--again", is_flag=True, help="Also send cases that are already labelled.")
@arguments.threshold
@arguments.of_a_judge
def show_stability(judge: Judge, open_round: bool, threshold: float | None, **how: Any) -> Answer:
    """Show how often repeats change the verdict, after `judge run --repeats K`."""
    if open_round:
        opened = stability.send_unstable_to_round(judge, threshold=threshold, **how)
        return Answer(opened, opened["summary"])
    report, rows = stability.stability(judge, threshold)
    rows = revealed(None, judge, rows)
    text = _listing(report["summary"], rows, ["case", "scores", "spread", "unstable"])
    return Answer(plain({**report, "results": rows}), text)


@click.command()
@run_first
@click.option("--sample", default=probes.USUAL_SAMPLE, show_default=True, help="Cases to copy.")
@arguments.budget
@arguments.threshold
@arguments.of_a_judge
def bias(
    judge: Judge, run: bool, sample: int, budget: float | None, threshold: float | None
) -> Answer:
    """Show how padding, formatting, order, prompt injection and length move the score."""
    finished = True
    if run:
        say(probes.plan_probes(judge, sample)["summary"])
        finished = _finishes(probes.start_probes(judge, sample=sample, budget=budget))
    report = plain({**probes.probe_report(judge, threshold), "length": length_report(judge)})
    summary = f"{report['summary']}\n{report['length']['summary']}"
    rows = [
        row | {"shift": cell(row["shift"]), "fail_to_pass": cell(row["fail_to_pass"], share=True)}
        for row in report["probes"]
        if row["measured"]
    ]
    return Answer(report, _listing(summary, rows, ["name", "shift", "fail_to_pass"]), finished)


@click.command("import-pairs")
@click.option("--rubric", required=True)
@of_a_project
@click.argument("file", type=click.Path())
def add_pairs(project: Project, file: str, rubric: str) -> Answer:
    """Import good and bad versions of answers: columns input, good, bad, differs."""
    found = find_rubric(project, rubric)
    with open_file(file) as stream:
        done = import_pairs(found, Source(stream, file))
    counts = f"Pairs: {done.added:,} added, {done.unchanged:,} unchanged."
    return Answer(asdict(done), " ".join([counts, *done.notices]))


@click.command("pairs")
@run_first
@arguments.budget
@arguments.threshold
@arguments.of_a_judge
def show_pairs(judge: Judge, run: bool, budget: float | None, threshold: float | None) -> Answer:
    """Show how often the judge scores the good version of an answer above the bad."""
    finished = True
    if run:
        say(pairs.plan_pairs(judge)["summary"])
        finished = _finishes(pairs.start_pairs(judge, budget=budget))
    report, rows = pairs.pair_report(judge, threshold)
    text = _listing(report["summary"], rows, ["pair", "differs", "good", "bad"])
    return Answer(plain({**report, "results": rows}), text, finished)


@click.command()
@arguments.against
@arguments.threshold
@arguments.of_a_judge
def compare(judge: Judge, against: str, threshold: float | None) -> Answer:
    """Say which of two judges is better against gold, and list the cases that flipped."""
    old = other_judge(judge, against)
    report, rows = comparison.compare(judge, old, threshold)
    rows = comparison.revealed_to(None, judge, old, rows)
    text = _listing(report["summary"], rows, ["case", "old", "new", "acceptable"])
    return Answer(plain({**report, "results": rows}), text)


def _finishes(run: Run) -> bool:
    answer = followed(run, wait=True)
    say(str(answer.text))
    return answer.ok


def _listing(summary: str, rows: Sequence[Mapping[str, Any]], columns: list[str]) -> RenderableType:
    if not rows:
        return summary
    more = len(rows) - ROWS_PRINTED
    rest = f"And {more:,} more, which --json lists." if more > 0 else ""
    return paragraphs(summary, listing(rows[:ROWS_PRINTED], *columns), rest)


COMMANDS = [scores, show_stability, bias, add_pairs, show_pairs, compare]
