"""`goldsmith assess`: from one table of labelled answers to a report."""

import shlex
from collections.abc import Iterator
from typing import Any

import click
from django.db import transaction

from accounts.models import Project
from accounts.projects import create_project
from exchange.assess.adding import AddedTable, add_table
from exchange.assess.judging import run_first_judge
from exchange.assess.projects import project_named_after
from exchange.commands import reading
from exchange.importing.imports import Options, summary
from exchange.tables.source import Source
from goldsmith.status.assessment import AssessedJudge, Assessment, assessment, judges_of
from goldsmith.status.commands import next_in_words
from goldsmith_core.commands.output import Answer, answers, definition_in, say
from goldsmith_core.errors import Refused
from labeling.cases.content import question_and_answer
from labeling.rubrics.versions import add_rubric, find_rubric, read_rubric
from metrics.judge.judges import policy_or_only
from metrics.judge.models import Policy
from metrics.runs.commands import followed
from metrics.stats.figures import plain

SHOWN_CHARACTERS = 72


@click.command()
@click.argument("file", type=click.Path())
@click.option(
    "--project", default="", help="The project to use or create.  [default: the file's name]"
)
@reading.passing
@click.option("--criteria", default="", help="Run a judge that is written from this sentence.")
@click.option(
    "--policy", default="", help="The policy (model) for that judge.  [default: the only one]"
)
@click.option("--rubric", "rubric_file", metavar="FILE", help="[default: pass or fail]")
@reading.reads_a_file
@reading.reviewer
@reading.band_values
@reading.scale
@click.option("--batch", default="", help="Name the batch; its ids become BATCH/id.")
@answers
def assess(
    file: str, project: str, rubric_file: str | None, criteria: str, policy: str, **given: Any
) -> Answer:
    """Report how a judge does against people's labels, from one table that has both.

    Each row has a question, an answer and a person's label, and perhaps a judge's verdict.
    """
    if criteria:
        policy_or_only(policy)

    @transaction.atomic  # a refused file leaves no project behind
    def add(options: Options, source: Source) -> AddedTable:
        into = _project(project, file)
        spec = read_rubric(definition_in(rubric_file), rubric_file) if rubric_file else None
        rubric = str(add_rubric(into, spec)) if spec else ""
        return add_table(into, source, rubric=rubric, batch=options.batch)

    added, source = reading.read_asking("table", file, given, add)
    done, rubric = added.done.account_for(source), added.rubric
    for notice in done.notices:
        say(notice)
    outcome = summary("table", done.added, done.unchanged)
    say(f"{outcome.removesuffix('.')} in the project {rubric.project.slug}.\n")
    if not (criteria or judges_of(rubric)) and Policy.objects.exists() and reading.is_a_terminal():
        question = "To run a judge on them, say in a sentence what makes an answer good"
        criteria = click.prompt(f"{question} (Enter skips it)", "", show_default=False, err=True)
    if criteria.strip():
        run = followed(run_first_judge(rubric, criteria, policy), wait=True)
        if not run.ok:
            raise Refused(str(run.text))
        rubric = find_rubric(rubric.project, rubric.slug)
    others = [judge for judge in judges_of(rubric) if judge not in added.judges]
    report = assessment(rubric, [*added.judges, *others], None, added.cases)
    facts = {name: getattr(done, name) for name in ("added", "unchanged", "skipped", "notices")}
    data = plain(report) | facts | {"columns": source.found.columns}
    return Answer(data, "\n".join(_lines(report)))


def _project(slug: str, file: str) -> Project:
    if not slug:
        return project_named_after(file, None)
    return Project.objects.filter(slug=slug).first() or create_project(slug)


def _lines(report: Assessment) -> Iterator[str]:
    yield from report["labels"]
    for name, judge in report["judges"].items():
        yield f'\nThe judge "{name}":'
        yield from (f"  {sentence}" for sentence in judge["findings"])
        yield from _differences(report["project"], judge)
    step = report["next"]
    if step["step"] == "judge" and not report["judges"]:
        words = [word for word in reading.this_command() if word != "--json"]
        again = shlex.join([*words, "--criteria", "WHAT MAKES AN ANSWER GOOD"])
        first = "" if Policy.objects.exists() else f"{step['command']}\n  "
        step = step | {"command": first + again}
    yield from (f"\n{sentence}" for sentence in report["reach"] if sentence not in step["why"])
    yield f"\n{next_in_words(step)}"


def _differences(project: str, judge: AssessedJudge) -> Iterator[str]:
    rows = judge["differences"]
    if rows:
        yield "  Where it differs from people:"
    for row in rows:
        kind, said = row["kind"].replace("_", " "), question_and_answer(row["content"])
        yield f"    {kind}  {row['case']}  {_brief(said['question'])}"
        yield f"{'':16}Answer: {_brief(said['answer']) or '(none)'}"
        if note := next(filter(None, (label["note"] for label in row["labels"])), ""):
            yield f"{'':16}Reviewer: {_brief(note)}"
    if (more := judge["false_pass"] + judge["false_fail"] - len(rows)) > 0:
        yield f"    {more:,} more: goldsmith errors list {project} --judge {judge['judge']}"


def _brief(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= SHOWN_CHARACTERS else f"{words[: SHOWN_CHARACTERS - 1]}…"
