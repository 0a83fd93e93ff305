"""Scores that were made elsewhere."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO

from django.db import transaction

from accounts import audit
from accounts.models import User
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.tables.source import Source
from labeling.cases.lookup import by_case, reported
from labeling.files.outcome import Finish, Imported
from labeling.files.scores import ScoreRow
from labeling.models.rubrics import Rubric
from labeling.review.staged_reviews import StagedExposures
from labeling.staging import Staging, in_two_steps
from metrics.calibration.scores.visibility import Hidden, hidden_cases
from metrics.judge.engine.reading import PLACES
from metrics.judge.judges import imported_judge
from metrics.judge.models import Judge, Score
from metrics.runs.scores import stored

NO_SCORE = "no score in the file"


def import_scores(
    rubric: Rubric,
    slug: str,
    rows: Iterable[ScoreRow],
    actor: User | None = None,
    finish: Finish | None = None,
    source: Source | None = None,
) -> Imported:
    """All or nothing. A row with no score is stored as unscored, which no later file changes."""
    _judge_if_it_exists(rubric, slug)  # refuses a bad id before a long file is read
    source = source or Source(BytesIO(), "scores")
    grouped = by_case(rubric.project, rows, source)

    def prepare(staging: Staging) -> Callable[[], Imported]:
        loader = _Loader(*_judge_if_it_exists(rubric, slug), hidden_cases(rubric), staging)
        for chunk in reported(grouped, source.checking):
            loader.stage({case_id: grouped[case_id] for case_id in chunk})
        exposures = StagedExposures(staging, actor, grouped)

        def commit() -> Imported:
            judge, added = imported_judge(rubric, slug, actor), loader.staged.rows
            loader.staged.copy({"judge": judge.scores_version_id})
            exposures.commit(rubric.labels_version_id)
            if added:
                audit.record(rubric.project, actor, "imported scores", f"{added} for {judge}")
            return Imported(added, loader.unchanged, list(loader.notices()))

        return commit

    return in_two_steps(rubric.project, prepare, finish)


@transaction.atomic
def _judge_if_it_exists(rubric: Rubric, slug: str) -> tuple[str, Judge | None]:
    """Return the judge's name, and the judge if it exists already. Nothing is saved."""
    known = set(rubric.project.judges.values_list("pk", flat=True))
    judge = imported_judge(rubric, slug)
    name, exists = str(judge), judge.scores_version_id in known
    transaction.set_rollback(True)
    return name, judge if exists else None


class _Loader:
    def __init__(self, name: str, judge: Judge | None, hidden: Hidden, staging: Staging) -> None:
        self.name, self.hidden = name, hidden
        self.stored = stored(judge) if judge else Score.objects.none()
        self.staged = staging.table(Score, "case", "repeat", "value", "cause", "reason")
        self.unchanged = self.uncompared = self.still_unscored = 0

    def stage(self, rows: dict[int, list[ScoreRow]]) -> None:
        repeats = {row.repeat for its in rows.values() for row in its}
        known = self.stored.filter(case__in=rows, repeat__in=repeats)
        before = {(c, r): value for c, r, value in known.values_list("case", "repeat", "value")}
        new = []
        for case_id, its in rows.items():
            for row, value in _without_repeats(its):
                if (case_id, row.repeat) in before:
                    self._compare(row, case_id, value, before[case_id, row.repeat])
                else:
                    cause = NO_SCORE if value is None else ""
                    new.append((case_id, row.repeat, value, cause, row.reason))
        self.staged.add(new)
        self.unchanged += sum(map(len, rows.values())) - len(new)

    def notices(self) -> Iterator[str]:
        if self.uncompared:
            yield (
                f"{self.name} already had {counted(self.uncompared, 'hidden score')}, which were "
                "kept and not compared with the file's. Import changed scores under another "
                "judge id."
            )
        if self.still_unscored:
            yield (
                f"{self.name} keeps {counted(self.still_unscored, 'unscored case')} that this file "
                "scores: an error counts, even if a later try works. To replace the scores, import "
                "them under another judge id."
            )

    def _compare(self, row: ScoreRow, case_id: int, value: float | None, old: float | None) -> None:
        if old is None:
            self.still_unscored += value is not None
        elif case_id in self.hidden:
            # Refusing a different value would let someone test guesses at a sealed score.
            self.uncompared += 1
        elif value not in (None, old):
            raise Refused(
                f"{row.where}: {self.name} already has another score for {row.case}. Import "
                "these under another judge id, or as a further repeat."
            )


def _without_repeats(rows: list[ScoreRow]) -> Iterator[tuple[ScoreRow, float | None]]:
    """One case's first row for each repeat, with its score rounded as it will be stored."""
    seen: dict[int, float | None] = {}
    for row in rows:
        value = None if row.score is None else round(row.score, PLACES)
        if row.repeat not in seen:
            yield row, value
        if seen.setdefault(row.repeat, value) != value:
            raise Refused(
                f"{row.where}: the file has another score for {row.case} above. Number a "
                "case's scores in a column called repeat."
            )
