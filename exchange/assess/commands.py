"""`goldsmith assess`: from one table of labelled answers to a report."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import click
from django.db import transaction

from accounts.models import Project
from accounts.projects import create_project
from exchange.assess.adding import AddedCriterion, AddedTable, MayBeNewer, add_table, check_table
from exchange.assess.combined.table import read_combined
from exchange.assess.holding_out import STATEMENT
from exchange.assess.judging import run_first_judge
from exchange.assess.placement import Placement
from exchange.assess.projects import earlier_project, new_project
from exchange.assess.rubric import own_rubrics
from exchange.commands import reading
from exchange.importing.imports import Options, summary
from exchange.tables.source import Source
from goldsmith.status import assessment_text
from goldsmith.status.assessment import Assessment, assessments, judges_of, passing_all
from goldsmith.status.commands import next_in_words
from goldsmith.status.documents import WRITERS
from goldsmith.status.documents.document import Document
from goldsmith_core.commands.output import Answer, answers, definition_in, replacing, say
from goldsmith_core.errors import Refused
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import add_rubric, find_rubric, read_rubric
from metrics.calibration.gold_set import gold_set_for
from metrics.judge.judges import policy_or_only
from metrics.judge.models import Judge, Policy
from metrics.runs.commands import followed
from metrics.stats.figures import plain


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@click.option(
    "--project", default="", help="The project to use or create.  [default: the file's name]"
)
@reading.passing
@click.option("--unlabelled", multiple=True, metavar="VALUE", help="A value that is no label.")
@click.option(
    "--replace/--no-replace",
    default=None,
    help="Whether the file is a newer version of an earlier one.  [default: ask]",
)
@click.option("--hold-out", is_flag=True, help=f"Hold new rows out, and state: {STATEMENT}")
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
@click.option("--out", metavar="REPORT", help="Also write the report, as .html or .md.")
@answers
def assess(files: tuple[str, ...], out: str | None, **given: Any) -> Answer:
    """Report how a judge does against people's labels.

    Each row has a question, an answer and a person's label, and perhaps a judge's verdict. Several
    files are joined by id, or else by identical text.
    """
    if out is None:
        data, document = assess_files(files, **given)
        return Answer(data, "\n".join(_lines(document)))
    write = WRITERS.get(Path(out).suffix.lower().removeprefix("."))
    if write is None:
        raise Refused(f"--out writes a file that ends in .html or .md, and {out!r} does not.")
    with replacing(Path(out)) as file:  # opened first, so that a refusal stores nothing
        data, document = assess_files(files, **given)
        file.write(write(document).encode())
    say(f"Wrote the report to {out}.\n")
    return Answer(data, "\n".join(_lines(document)))


def assess_files(
    files: Sequence[str],
    *,
    project: str = "",
    rubric_file: str | None = None,
    criteria: str = "",
    policy: str = "",
    replace: bool | None = None,
    hold_out: bool = False,
    how_to_answer: Callable[[list[reading.Question]], str] | None = None,
    **given: Any,
) -> tuple[dict[str, Any], Document]:
    """Store the files. The report comes back as JSON has it, and as a reader gets it."""
    if criteria:
        policy_or_only(policy)
    spec = read_rubric(definition_in(rubric_file), rubric_file) if rubric_file else None

    def add(options: Options, sources: Callable[[], list[Source]]) -> tuple[AddedTable, str]:
        known = Project.objects.filter(slug=project).first()
        if not project:
            known = earlier_project(sources, None, rubric=spec, replace=bool(replace))
        check_table(table := read_combined(sources(), own_rubrics(known, given=spec), known))
        if criteria and table.rated[1:]:
            raise Refused("--criteria writes one judge, so map one column alone to label.")

        @transaction.atomic  # a refused file leaves no project behind
        def store(into: Project | None, replace: bool | None) -> AddedTable:
            into = into or (create_project(project) if project else new_project(files[0], None))
            placement = Placement(
                rubric=str(add_rubric(into, spec)) if spec else "",
                batch=options.batch,
                origin="chosen" if project else "found",
                replace=replace,
                hold_out=hold_out,
            )
            return add_table(into, table, placement)

        try:
            return store(known, replace), table.reading.line
        except MayBeNewer as question:
            answer = _newer_or_not(question, may_stand_apart=not project)
        into = None if answer == "apart" else known
        return store(into, answer == "replace"), table.reading.line

    (added, line), sources = reading.read_all_asking("table", files, given, add, how_to_answer)
    done, first = added.done, added.criteria[0]
    for source in reversed(sources):
        done.account_for(source)
    done.notices = [notice for notice in dict.fromkeys(done.notices) if notice != line]
    for notice in done.notices:
        say(notice)
    outcome = summary("table", done.added, done.unchanged)
    say(f"{outcome.removesuffix('.')} in the project {first.rubric.project.slug}.\n")
    is_one = len(added.criteria) == 1
    every = [_with_a_judge(first, criteria, policy)] if is_one else added.criteria
    shown = added.cases or None  # if all its rows are held out, the report is on the earlier ones
    (judges, names), gold_under = _judges(every), cache(gold_set_for)
    found = assessments(judges, None, gold_under, shown, names)
    reports = {each.rubric.slug: each.report for each in found}
    report = reports[first.rubric.slug]
    data = {name: getattr(done, name) for name in ("added", "unchanged", "skipped", "notices")}
    data |= {"reading": line, "columns": _columns(sources)}
    data |= {"criteria": plain(reports)}
    passing = None if is_one else passing_all(list(judges), shown, gold_under)
    document = Document(first.rubric.project.name, line, found, passing, done.notices)
    if is_one:
        return plain(report) | data, document
    data["pass_all"] = passing
    data |= {"project": report["project"], "cases": report["cases"], "next": plain(report["next"])}
    return data, document


def _lines(document: Document) -> list[str]:
    reports = {each.rubric.slug: each.report for each in document.criteria}
    first = document.criteria[0].report
    if document.passing is None:
        return [document.reading, *assessment_text.one_criterion(first), *_next(first)]
    table = assessment_text.several_criteria(reports, document.passing)
    return [document.reading, *table, "", next_in_words(first["next"])]


def _newer_or_not(question: MayBeNewer, *, may_stand_apart: bool) -> str:
    if not reading.is_a_terminal():
        again = shlex.join(reading.this_command())
        apart = "\nTo keep the two apart, name a new project with --project." * may_stand_apart
        raise Refused(
            f"{question}\nIf it is, let it take the earlier one's place:\n  {again} --replace\n"
            f"To add its rows and labels to the earlier one's, give --no-replace.{apart}"
        )
    say(str(question))
    apart = ", or keep it apart in a new project" * may_stand_apart
    choices = click.Choice(["replace", "add", *["apart"] * may_stand_apart])
    return str(click.prompt(f"Replace the earlier one, add to it{apart}", type=choices, err=True))


def _with_a_judge(added: AddedCriterion, criteria: str, policy: str) -> AddedCriterion:
    rubric = added.rubric
    if not (criteria or judges_of(rubric)) and Policy.objects.exists() and reading.is_a_terminal():
        question = "To run a judge on them, say in a sentence what makes an answer good"
        criteria = click.prompt(f"{question} (Enter skips it)", "", show_default=False, err=True)
    if not criteria.strip():
        return added
    run = followed(run_first_judge(rubric, criteria, policy), wait=True)
    if not run.ok:
        raise Refused(str(run.text))
    return AddedCriterion(find_rubric(rubric.project, rubric.slug), added.judges)


def _judges(every: list[AddedCriterion]) -> tuple[dict[Rubric, list[Judge]], dict[str, str]]:
    """The file's judges go by their names in it, unless one of the project's others has that id."""
    judges, names = {}, dict[str, str]()
    for added in every:
        own = list(added.judges.values())
        others = [judge for judge in judges_of(added.rubric) if judge not in own]
        taken = {judge.slug for judge in others}
        names |= {judge.slug: name for name, judge in added.judges.items() if name not in taken}
        judges[added.rubric] = [*own, *others]
    return judges, names


def _columns(sources: list[Source]) -> dict[str, str]:
    return {
        f"{PurePath(source.name).name}:{heading}" if sources[1:] else heading: holds
        for source in sources
        for heading, holds in source.found.columns.items()
    }


def _next(report: Assessment) -> Iterator[str]:
    step = report["next"]
    if step["step"] == "judge" and not report["judges"]:
        words = [word for word in reading.this_command() if word != "--json"]
        again = shlex.join([*words, "--criteria", "WHAT MAKES AN ANSWER GOOD"])
        first = "" if Policy.objects.exists() else f"{step['command']}\n  "
        step = step | {"command": first + again}
    yield from (f"\n{sentence}" for sentence in report["reach"] if sentence not in step["why"])
    yield f"\n{next_in_words(step)}"
