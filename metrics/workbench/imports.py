"""Scores that were made elsewhere."""

from collections.abc import Iterable

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.plurals import counted
from accounts.refusals import Refused
from labeling.bulk import growing
from labeling.files.scores import ScoreRow
from labeling.models.rubrics import Rubric
from labeling.transfer.keys import case_ids
from labeling.transfer.outcome import Imported
from metrics.calibration.visibility import Hidden, hidden_cases
from metrics.judge.engine.reading import PLACES
from metrics.judge.judges import imported_judge
from metrics.judge.models import Judge, Score
from metrics.judge.scores import stored

NO_SCORE = "no score in the file"


@transaction.atomic
def import_scores(
    rubric: Rubric, slug: str, rows: Iterable[ScoreRow], actor: User | None = None
) -> Imported:
    """All or nothing. A row with no score is stored as unscored, which no later file changes."""
    judge = imported_judge(rubric, slug, actor)
    loader = _Loader(judge, hidden_cases(rubric))
    for chunk in growing(rows, Score):
        loader.load(chunk)
    if loader.outcome.added:
        audit.record(
            rubric.project, actor, "imported scores", f"{loader.outcome.added} for {judge}"
        )
    if loader.uncompared:
        loader.outcome.notices.append(
            f"{judge} already had {counted(loader.uncompared, 'hidden score')}, which were kept "
            "and not compared with the file's. Import changed scores under another judge id."
        )
    if loader.still_unscored:
        loader.outcome.notices.append(
            f"{judge} keeps {counted(loader.still_unscored, 'unscored case')} that this file "
            "scores: an error counts, even if a later try works. To replace the scores, import "
            "them under another judge id."
        )
    return loader.outcome


class _Loader:
    def __init__(self, judge: Judge, hidden: Hidden) -> None:
        self.judge, self.hidden = judge, hidden
        self.outcome, self.uncompared, self.still_unscored = Imported(), 0, 0
        self.in_file: dict[tuple[int, int], float | None] = {}

    def load(self, rows: list[ScoreRow]) -> None:
        ids = case_ids(self.judge.project, rows)
        known = stored(self.judge).filter(
            case__in=ids.values(), repeat__in={r.repeat for r in rows}
        )
        before = {(c, r): value for c, r, value in known.values_list("case", "repeat", "value")}
        new = [score for row in rows if (score := self._if_new(row, ids[row.case], before))]
        Score.objects.bulk_create(new)
        self.outcome.added += len(new)
        self.outcome.unchanged += len(rows) - len(new)

    def _if_new(
        self, row: ScoreRow, case_id: int, before: dict[tuple[int, int], float | None]
    ) -> Score | None:
        key = case_id, row.repeat
        value = None if row.score is None else round(row.score, PLACES)
        if key in self.in_file:
            if self.in_file[key] != value:
                raise Refused(
                    f"{row.where}: the file has another score for {row.case} above. Number a "
                    "case's scores in a column called repeat."
                )
            return None
        self.in_file[key] = value
        if key not in before:
            return Score(
                judge_id=self.judge.basis_id,
                case_id=case_id,
                repeat=row.repeat,
                value=value,
                cause=NO_SCORE if value is None else "",
                reason=row.reason,
            )
        if before[key] is None:
            self.still_unscored += value is not None
        elif case_id in self.hidden:
            # A refusal here would confirm or deny a guess at a sealed score.
            self.uncompared += 1
        elif value not in (None, before[key]):
            raise Refused(
                f"{row.where}: {self.judge} already has another score for {row.case}. Import "
                "these under another judge id, or as a further repeat."
            )
        return None
