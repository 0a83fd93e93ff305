"""The `errors` commands about kinds of failure."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith_core.commands.output import Answer, listing, paragraphs
from labeling.rubrics.versions import find_rubric
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.gold_set import GoldSet, gold_set_for
from metrics.calibration.scored_gold import scored_gold_of
from metrics.diagnostics import failure_kinds
from metrics.judge import arguments
from metrics.judge.judges import find_case
from metrics.judge.models import Judge
from metrics.stats.figures import plain


def of_a_rubric(command: Callable[..., Answer]) -> Callable[..., None]:
    """Give a command PROJECT and --rubric, and call it with the gold under that rubric."""

    @click.option("--rubric", required=True)
    @of_a_project
    @wraps(command)
    def run(project: Project, rubric: str, **options: Any) -> Answer:
        return command(gold_set_for(find_rubric(project, rubric)), **options)

    return run


@click.command()
@click.option("--kind", default="", help="Only the cases of this kind.")
@click.option("--untagged", is_flag=True, help="Only those with no kind.")
@click.option("--most", type=click.IntRange(1, 900), default=50, show_default=True)
@of_a_rubric
def notes(gold_set: GoldSet, kind: str, untagged: bool, most: int) -> Answer:
    """The bad tune cases with their notes, and a count of each kind of failure."""
    ids = failure_kinds.bad_cases(gold_set, kind, untagged=untagged)[:most]
    rows, counts = failure_kinds.describe_bad_cases(gold_set, None, ids), _counts(gold_set)
    cases = listing(rows, "case", "notes", "kinds") if rows else ""
    return Answer({**counts.data, "results": rows}, paragraphs(counts.text, cases))


@click.command()
@click.option("--case", "key", required=True, help="The case's id.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    help="Repeat it for each kind. Leave it out to clear the case's kinds.",
)
@of_a_rubric
def tag(gold_set: GoldSet, key: str, kinds: tuple[str, ...]) -> Answer:
    """Give a bad tune case its kinds of failure."""
    failure_kinds.tag(gold_set, {find_case(gold_set.rubric.project, key).pk: kinds})
    return _counts(gold_set)


@click.command()
@click.option("--kind", required=True)
@click.option("--into", required=True, help="Another kind, or a new name.")
@of_a_rubric
def merge(gold_set: GoldSet, kind: str, into: str) -> Answer:
    """Merge one kind of failure into another, or rename it."""
    failure_kinds.merge(gold_set.rubric, kind, into)
    return _counts(gold_set)


@click.command("kinds")
@arguments.threshold
@arguments.of_a_judge
def missed(judge: Judge, threshold: float | None) -> Answer:
    """Which kinds of failure the judge misses."""
    report = failure_kinds.missed_kinds(scored_gold_of(judge), threshold_of(judge, threshold))
    rows = listing(report["kinds"], "name", "cases", "passed") if report["kinds"] else ""
    return Answer(plain(report), paragraphs(report["summary"], rows))


@click.command("draft-rubric")
@click.option("--kind", required=True)
@of_a_rubric
def draft_rubric(gold_set: GoldSet, kind: str) -> Answer:
    """Print a rubric about one kind of failure, to edit and then add."""
    draft = failure_kinds.rubric_from(gold_set, None, kind)
    return Answer(draft.as_data(), draft.as_yaml().rstrip())


def _counts(gold_set: GoldSet) -> Answer:
    report = failure_kinds.kinds_report(gold_set)
    rows = listing(report["kinds"], "name", "cases") if report["kinds"] else ""
    return Answer(report, paragraphs(report["summary"], rows))


COMMANDS = [notes, tag, merge, missed, draft_rubric]
