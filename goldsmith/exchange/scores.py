"""From a file of scores to an imported judge."""

from accounts.models import User
from goldsmith_core.tables.source import Source
from labeling.cases.matching import matched
from labeling.files.outcome import Finish, Imported
from labeling.files.scores import read_scores
from labeling.models.rubrics import Rubric
from metrics.calibration.scores.importing import import_scores


def import_score_file(
    rubric: Rubric, judge: str, source: Source, actor: User | None, finish: Finish
) -> Imported:
    rows = matched(rubric.project, read_scores(source), source)
    return import_scores(rubric, judge, rows, actor, finish, source)
