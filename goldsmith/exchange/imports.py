"""Every kind of import, behind the one call that commands, pages, the API and the worker make."""

from dataclasses import dataclass, fields
from typing import IO

from django.db import transaction

from accounts.models import Project, User
from goldsmith.assess.adding import add_table
from goldsmith.exchange.choices import rubric_or_only
from goldsmith.exchange.rulings import import_rulings
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.tables.source import Progress, Reading, Source
from labeling.cases.importing import import_cases
from labeling.cases.matching import matched
from labeling.files.outcome import Finish, Imported
from labeling.files.scores import read_scores
from labeling.review.importing import import_labels
from metrics.calibration.scores.importing import import_scores

KINDS = ("cases", "labels", "rulings", "scores")
KINDS_OF_UPLOAD = (*KINDS, "table")  # a table holds cases, labels and scores at once
FOR_SOME_KINDS = {
    "values": ["labels", "cases"],
    "reviewer": ["labels"],
    "passing": ["scores"],
    "scale": ["scores"],
    "sessions": ["cases"],
}


@dataclass
class Options(Reading):
    kind: str = "cases"
    rubric: str = ""
    judge: str = ""
    batch: str = ""
    monitor: bool = False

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
        if finish:
            finish(done)
        if dry_run:
            done.label_import = None
            transaction.set_rollback(True)

    check(project, options)
    if options.kind == "cases":
        return import_cases(
            project, source, actor, complete, batch=options.batch, monitor=options.monitor
        )
    if options.kind == "table":
        where = {"rubric": options.rubric, "batch": options.batch}
        return add_table(project, source, actor, complete, **where).done
    rubric = rubric_or_only(project, options.rubric)
    if options.kind == "scores":
        rows = matched(project, read_scores(source), source)
        return import_scores(rubric, options.judge, rows, actor, complete, source)
    importer = import_labels if options.kind == "labels" else import_rulings
    return importer(rubric, source, actor, complete)


def check(project: Project, options: Options) -> None:
    if options.kind == "table" and options.monitor:
        raise Refused(
            "A table with labels always goes into the tune split. Import monitor cases as a file "
            "of cases."
        )
    if options.kind not in ("cases", "table"):
        rubric_or_only(project, options.rubric)
        if options.batch or options.monitor:
            raise Refused(
                f"Only cases come in a batch. Name them as BATCH/id in the {options.kind}."
            )
    for name, kinds in FOR_SOME_KINDS.items():
        if getattr(options, name) and options.kind not in (*kinds, "table"):
            raise Refused(f"The option {name} is only for a file of {' or '.join(kinds)}.")
    if options.kind == "scores" and not options.judge:
        raise Refused("Name the judge that gave these scores, such as gpt-4o.")


def summary(kind: str, added: int, unchanged: int, verb: str = "Added") -> str:
    first = f"{verb} {counted(added, 'case' if kind == 'table' else kind.removesuffix('s'))}"
    return f"{first}; {unchanged:,} unchanged." if unchanged else f"{first}."
