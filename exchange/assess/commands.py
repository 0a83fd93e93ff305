"""`goldsmith assess`: from one table of labelled answers to a report."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import click

from exchange.assess.adding import AddedCriterion
from exchange.assess.command_labelling import both_ways, label_files, wants_to_label
from exchange.assess.command_storing import Unlabelled, store_table
from exchange.assess.holding_out import STATEMENT
from exchange.assess.judging import run_first_judge
from exchange.commands import reading
from exchange.importing.imports import summary
from exchange.tables.source import Source
from goldsmith.status import assessment_text
from goldsmith.status.assessment import Assessment, assessments, judges_of, passing_all
from goldsmith.status.commands import next_in_words
from goldsmith.status.documents import WRITERS
from goldsmith.status.documents.document import Document
from goldsmith_core.commands.output import Answer, answers, definition_in, replacing, say
from goldsmith_core.errors import Refused
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import find_rubric, read_rubric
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
@click.option(
    "--label", "to_label", is_flag=True, help="Nobody has labelled the answers: label them now."
)
@click.option("--span", multiple=True, metavar="NAME", help="Of traces: the span that is the case.")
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
    files are joined by id, or else by identical text. For answers with no labels, and for traces,
    it offers to label them.
    """
    needs_labels = out or given["criteria"] or given["hold_out"]
    if not given.pop("to_label"):
        try:
            return _report(files, out, given)
        except Unlabelled as found:
            if needs_labels or not wants_to_label(found):
                raise Refused(f"{found}\n{both_ways(found)}") from None
    if needs_labels:
        raise Refused("--out, --criteria and --hold-out need labels, so leave them out of --label.")
    return label_files(files, given)


def _report(files: tuple[str, ...], out: str | None, given: dict[str, Any]) -> Answer:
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
    added, line, sources = store_table(
        files,
        given,
        project,
        spec,
        replace=replace,
        hold_out=hold_out,
        for_one_judge=bool(criteria),
        how_to_answer=how_to_answer,
    )
    done, first = added.done, added.criteria[0]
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
    judges = {}
    names: dict[str, str] = {}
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
