"""An import's answers are kept with the project, for the next file of its kind and headings."""

from accounts.models import Project
from exchange.assess.combined.earlier_answers import add_earlier, answers_of
from exchange.files import case_columns, labels, rulings, scores
from exchange.kept_readings import keep
from exchange.reading.places import first_look, recall_place
from exchange.tables.columns import Columns, letters
from exchange.tables.reader import Unwrap
from exchange.tables.source import Source
from exchange.tools import argilla, label_studio
from labeling.cases.identity import digest_of
from labeling.rubrics.versions import rubric_or_only

_READERS: dict[str, tuple[Columns, list[Unwrap]]] = {
    "cases": (case_columns.COLUMNS, [label_studio.cases, argilla.cases]),
    "labels": (labels.COLUMNS, [label_studio.labels, argilla.labels]),
    "rulings": (rulings.COLUMNS, []),
    "scores": (scores.COLUMNS, []),
}


def recall(project: Project, source: Source, kind: str, rubric: str, judge: str) -> None:
    """Answers about one rubric's bands or one judge's scale say nothing of another's."""
    columns, unwrap = _READERS[kind]
    about = [kind]
    if kind != "cases":
        under = rubric_or_only(project, rubric)
        about += [under.slug, *(band.name for band in under.spec.bands), judge]
    kept = project.kept_readings.values_list("shape", "answers")
    earlier = {shape: answers for shape, answers in kept if answers.get("about") == about}
    recall_place(source, columns, earlier.values())
    if not (earlier or answers_of(source)):
        return
    headings = list(first_look(source, columns, *unwrap).columns)
    shape = digest_of({"import": [about, sorted(map(letters, headings))]})
    if headings and add_earlier(source, earlier.get(shape, {}), headings):
        source.found.remark("Used the project's earlier answers about these headings.")
    if answers := answers_of(source):
        source.answers = {shape: answers | {"about": about}}


def remember(project: Project, source: Source) -> None:
    """In traces, a mapping names fields of spans, and is kept by their shape."""
    for shape, answers in () if source.found.are_traces else source.answers.items():
        keep(project, shape, answers)
