"""From a file of scores to an imported judge."""

from accounts.models import User
from labeling.files.scores import read_scores
from labeling.files.source import Source
from labeling.models.rubrics import Rubric
from labeling.transfer.matching import matched
from labeling.transfer.outcome import Finish, Imported
from metrics.workbench.imports import import_scores


def import_score_file(
    rubric: Rubric, judge: str, source: Source, actor: User | None, finish: Finish
) -> Imported:
    rows = matched(rubric.project, read_scores(source))
    return import_scores(rubric, judge, rows, actor, finish, source)
