"""Every kind of import, behind the one call that commands, pages, the API and the worker make."""

from dataclasses import dataclass, field
from typing import IO

from django.db import transaction

from accounts.models import Project, User
from goldsmith.exchange.choices import rubric_or_only
from goldsmith.exchange.rulings import import_rulings
from goldsmith.exchange.scores import import_score_file
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.tables.source import Progress, Source
from labeling.cases.importing import import_cases
from labeling.files.outcome import Finish, Imported
from labeling.review.importing import import_labels

KINDS = ("cases", "labels", "rulings", "scores")


@dataclass(frozen=True)
class Options:
    kind: str = "cases"
    rubric: str = ""
    judge: str = ""
    batch: str = ""
    monitor: bool = False
    # How to read the file; see `Source`.
    mapping: dict[str, str] = field(default_factory=dict)
    sheet: str = ""
    header_row: int | None = None
    values: dict[str, str] = field(default_factory=dict)

    def source(self, file: IO[bytes], name: str, progress: Progress | None = None) -> Source:
        return Source(file, name, self.mapping, progress, self.sheet, self.header_row, self.values)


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
    rubric = rubric_or_only(project, options.rubric)
    if options.kind == "scores":
        return import_score_file(rubric, options.judge, source, actor, complete)
    importer = import_labels if options.kind == "labels" else import_rulings
    return importer(rubric, source, actor, complete)


def check(project: Project, options: Options) -> None:
    if options.kind != "cases":
        rubric_or_only(project, options.rubric)
        if options.batch or options.monitor:
            raise Refused(
                f"Only cases come in a batch. Name them as BATCH/id in the {options.kind}."
            )
    if options.values and options.kind != "labels":
        raise Refused("Only labels have values to give a band.")
    if options.kind == "scores" and not options.judge:
        raise Refused("Name the judge that gave these scores, such as gpt-4o.")


def summary(kind: str, added: int, unchanged: int, verb: str = "Added") -> str:
    first = f"{verb} {counted(added, kind.removesuffix('s'))}"
    return f"{first}; {unchanged:,} unchanged." if unchanged else f"{first}."
