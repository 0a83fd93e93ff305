"""From a file of scores to an imported judge."""

from collections.abc import Iterable, Iterator

from accounts.models import User
from labeling.chunks import chunks
from labeling.exposure import expose
from labeling.files.scores import ScoreRow, read_scores
from labeling.files.source import Source
from labeling.models.rubrics import Rubric
from labeling.transfer.keys import case_ids
from labeling.transfer.matching import matched
from labeling.transfer.outcome import Imported
from metrics.workbench.imports import import_scores


def import_score_file(
    rubric: Rubric, judge: str, source: Source, actor: User | None = None
) -> Imported:
    rows = matched(rubric.project, read_scores(source))
    return import_scores(rubric, judge, _exposing(rows, rubric, actor) if actor else rows, actor)


def _exposing(rows: Iterable[ScoreRow], rubric: Rubric, actor: User) -> Iterator[ScoreRow]:
    """Whoever uploads scores has read them."""
    for chunk in chunks(rows):
        expose(actor, rubric, case_ids(rubric.project, chunk).values())
        yield from chunk
