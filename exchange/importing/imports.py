"""Every kind of import, behind the one call that commands, pages, the API and the worker make."""

from dataclasses import dataclass, fields
from typing import IO

from django.db import transaction

from accounts.models import Project, User
from exchange.assess.adding import add_table
from exchange.assess.combined.table import read_combined
from exchange.assess.rubric import own_rubrics
from exchange.files.outcome import Finish, Imported
from exchange.files.scores import read_scores
from exchange.importing import case_imports
from exchange.importing.cases import import_cases
from exchange.importing.earlier_answers import recall, remember
from exchange.importing.labels import import_labels
from exchange.importing.matching import matched
from exchange.importing.rulings import import_rulings
from exchange.importing.scores import import_scores
from exchange.tables.source import Progress, Reading, Source
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.cases.batches import Use, use_in_words, use_of
from labeling.rubrics.versions import rubric_or_only

KINDS = ("cases", "labels", "rulings", "scores")
KINDS_OF_UPLOAD = (*KINDS, "table")  # a table holds cases, labels and scores at once
FOR_SOME_KINDS = {
    "values": ["labels", "cases"],
    "reviewer": ["labels"],
    "passing": ["scores"],
    "scale": ["scores"],
    "unlabelled": ["table"],
    "sessions": ["cases"],
    "span": ["cases"],
}


@dataclass
class Options(Reading):
    kind: str = "cases"
    rubric: str = ""
    judge: str = ""
    batch: str = ""
    monitor: bool = False
    experiment: bool = False

    def use(self, project: Project) -> Use:
        return use_of(project, self.batch, monitor=self.monitor, experiment=self.experiment)

    def source(self, file: IO[bytes], name: str, progress: Progress | None = None) -> Source:
        reading = {each.name: getattr(self, each.name) for each in fields(Reading)}
        return Source(file, name, progress, **reading)


def run_import(
    project: Project,
    options: Options,
    source: Source,
    actor: User | None = None,
    *,
    dry_run: bool = False,
    finish: Finish | None = None,
) -> Imported:
    """All or nothing. A dry run does all the work and then takes it back."""

    def complete(done: Imported) -> None:
        done.account_for(source)
        remember(project, source)
        if options.kind == "cases" and done.added and not dry_run:
            done.case_import = case_imports.record(project, options.batch, done.added)
        if finish:
            finish(done)
        if dry_run:
            done.label_import = None
            transaction.set_rollback(True)

    check(project, options)
    recall(project, source, options.kind, options.rubric, options.judge)
    if options.kind == "cases":
        return import_cases(
            project,
            source,
            actor,
            complete,
            batch=options.batch,
            monitor=options.monitor,
            experiment=options.experiment,
        )
    if options.kind == "table":
        where = {"rubric": options.rubric, "batch": options.batch}
        table = read_combined([source], own_rubrics(project, options.rubric), project)
        return add_table(project, table, actor, complete, **where).done
    rubric = rubric_or_only(project, options.rubric)
    if options.kind == "scores":
        rows = matched(project, read_scores(source), source)
        return import_scores(rubric, options.judge, rows, actor, complete, source)
    importer = import_labels if options.kind == "labels" else import_rulings
    return importer(rubric, source, actor, complete)


def check(project: Project, options: Options) -> None:
    use = options.use(project) if options.kind in ("cases", "table") else None
    if options.kind == "table" and use != Use.CALIBRATE:
        raise Refused(
            "A table with labels always goes into the tune split. Import monitor cases as a file "
            "of cases."
        )
    if options.kind not in ("cases", "table"):
        rubric_or_only(project, options.rubric)
        if options.batch or options.monitor or options.experiment:
            raise Refused(
                f"Only cases come in a batch. Name them as BATCH/id in the {options.kind}."
            )
    for name, kinds in FOR_SOME_KINDS.items():
        if getattr(options, name) and options.kind not in (*kinds, "table"):
            raise Refused(f"The option {name} is only for a file of {' or '.join(kinds)}.")
    if options.kind == "scores" and not options.judge:
        raise Refused("Name the judge that gave these scores, such as gpt-4o.")


def destination(project: Project, options: Options) -> str:
    """Where the file's cases go, as a sentence, if it has any."""
    if options.kind == "table":
        return "The rows join the tune split, to calibrate the judge. No watch shows them."
    return use_in_words(options.use(project), options.batch) if options.kind == "cases" else ""


def summary(kind: str, added: int, unchanged: int, verb: str = "Added") -> str:
    first = f"{verb} {counted(added, 'case' if kind == 'table' else kind.removesuffix('s'))}"
    return f"{first}; {unchanged:,} unchanged." if unchanged else f"{first}."
