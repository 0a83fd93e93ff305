"""Every kind of import, behind the one call that commands, pages, the API and the worker make."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import PurePath
from typing import IO, Any

from django.db import transaction

from accounts.models import Project, User
from exchange.assess.adding import add_table
from exchange.assess.combined.table import read_combined
from exchange.assess.labelling import label_now
from exchange.assess.placement import Placement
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
from exchange.sheets.reading import import_sheet, is_a_sheet
from exchange.tables.formats import format_of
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
    "replace": ["table"],
    "hold_out": ["table"],
    "sessions": ["cases"],
    "span": ["cases"],
}


@dataclass
class Options(Reading, Placement):
    kind: str = "cases"
    judge: str = ""
    monitor: bool = False
    experiment: bool = False
    # By a file's name: its own `sheet`, `header_row` or `rows`.
    places: dict[str, dict[str, Any]] = field(default_factory=dict)

    def use(self, project: Project) -> Use:
        return use_of(project, self.batch, monitor=self.monitor, experiment=self.experiment)

    def sources(
        self, files: Sequence[IO[bytes]], paths: Sequence[str], progress: Progress | None = None
    ) -> list[Source]:
        names = file_names(paths)
        return [
            Source(file, path, progress, **self._reading_of(name, names))
            for file, path, name in zip(files, paths, names, strict=True)
        ]

    def _reading_of(self, name: str, names: list[str]) -> dict[str, Any]:
        """`FILE:HEADING` is one file's column. A sheet or a list is of the files that have one."""
        reading = {each.name: getattr(self, each.name) for each in fields(Reading)}
        own, others = f"{name}:", tuple(f"{other}:" for other in names if other != name)
        by_file = sorted(self.mapping.items(), key=lambda pair: pair[0].startswith(own))
        reading["mapping"] = {
            heading.removeprefix(own): to
            for heading, to in by_file
            if not heading.startswith(others)
        }
        reading["passing"] = [v.removeprefix(own) for v in self.passing if not v.startswith(others)]
        if others:
            format = format_of(name)
            reading["sheet"] = self.sheet if format == "xlsx" else ""
            reading["rows"] = self.rows if format == "json" else ""
            reading["header_row"] = self.header_row if format in ("csv", "tsv", "xlsx") else None
        return reading | self.places.get(name, {})


def file_names(paths: Sequence[str]) -> list[str]:
    """What `FILE:HEADING` calls each file: its name, or its path where two have the same name."""
    for names in ([PurePath(path).name for path in paths], list(paths)):
        if len(set(names)) == len(names):
            return names
    twice = next(path for path in paths if paths.count(path) > 1)
    raise Refused(f"The same file is given twice: {twice}. If they are two files, rename one.")


def run_import(
    project: Project,
    options: Options,
    sources: Sequence[Source],
    actor: User | None = None,
    *,
    dry_run: bool = False,
    finish: Finish | None = None,
) -> Imported:
    """All or nothing. A dry run does all the work and then takes it back.

    Only a table can have several sources.
    """

    def complete(done: Imported) -> None:
        for each in reversed(sources):
            done.account_for(each)
            remember(project, each)
        if options.kind == "cases" and done.added and not dry_run:
            done.case_import = case_imports.record(project, options.batch, done.added)
        if options.kind == "cases" and options.to_label:
            label_now(project, options.batch, done, actor)
        if finish:
            finish(done)
        if dry_run:
            done.label_import = None
            transaction.set_rollback(True)

    check(project, options)
    if options.kind == "table":
        table = read_combined(sources, own_rubrics(project, options.rubric), project)
        return add_table(project, table, options, actor, complete).done
    [source] = sources
    if options.kind == "labels" and is_a_sheet(source):
        return import_sheet(project, source, actor, complete)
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
    rubric = rubric_or_only(project, options.rubric)
    if options.kind == "scores":
        rows = matched(project, read_scores(source), source)
        return import_scores(rubric, options.judge, rows, actor, complete, source)
    importer = import_labels if options.kind == "labels" else import_rulings
    return importer(rubric, source, actor, complete)


def check(project: Project, options: Options) -> None:
    use = options.use(project) if options.kind in ("cases", "table") else None
    if options.kind == "table" and use != Use.CALIBRATE:
        raise Refused("A table with labels cannot be a monitor batch. Import it as cases.")
    if options.kind not in ("cases", "table"):
        if options.rubric or options.kind != "labels":  # a blind sheet names its own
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
        use = (
            "New ones are held out, so that they can verify a judge."
            if options.hold_out
            else "They can measure a judge, but they cannot verify one, as the report shows them."
        )
        return f"The rows go into the project “{project.name}”. {use}"
    return use_in_words(options.use(project), options.batch) if options.kind == "cases" else ""


def summary(kind: str, added: int, unchanged: int, verb: str = "Added") -> str:
    first = f"{verb} {counted(added, 'case' if kind == 'table' else kind.removesuffix('s'))}"
    return f"{first}; {unchanged:,} unchanged." if unchanged else f"{first}."
