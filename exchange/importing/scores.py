"""Scores that were made elsewhere."""

from collections.abc import Iterable, Iterator
from io import BytesIO

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from exchange.files.outcome import Finish, Imported
from exchange.files.scores import ScoreRow
from exchange.importing.lookup import by_case, reported
from exchange.tables.source import Source
from goldsmith_core import bulk
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.rubrics import Rubric
from labeling.review.exposure import expose_to_cases
from metrics.calibration.scores.visibility import Hidden, hidden_cases
from metrics.judge.engine.reading import PLACES
from metrics.judge.judges import imported_judge
from metrics.judge.models import Judge
from metrics.runs.models import Score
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
    with transaction.atomic():  # refuses a bad id before a long file is read
        imported_judge(rubric, slug)
        transaction.set_rollback(True)
    source = source or Source(BytesIO(), "scores")
    grouped = by_case(rubric.project, rows, source, "scores")
    with transaction.atomic():
        lock_project(rubric.project)
        judge = imported_judge(rubric, slug, actor)
        loader = _Loader(judge, hidden_cases(rubric))
        for chunk in reported(grouped, source.checking):
            loader.add({case_id: grouped[case_id] for case_id in chunk})
        expose_to_cases(actor, rubric, grouped)
        if loader.added:
            audit.record(rubric.project, actor, "imported scores", f"{loader.added} for {judge}")
        done = Imported(loader.added, loader.unchanged, list(loader.notices()))
        if finish:
            finish(done)
    bulk.note_growth(done.added, Score)
    return done


class _Loader:
    def __init__(self, judge: Judge, hidden: Hidden) -> None:
        self.judge, self.hidden = judge, hidden
        self.added = self.unchanged = self.uncompared = self.still_unscored = 0

    def add(self, rows: dict[int, list[ScoreRow]]) -> None:
        repeats = {row.repeat for its in rows.values() for row in its}
        known = stored(self.judge).filter(case__in=rows, repeat__in=repeats)
        before = {(c, r): value for c, r, value in known.values_list("case", "repeat", "value")}
        new = []
        for case_id, its in rows.items():
            for row, value in _without_repeats(its):
                if (case_id, row.repeat) in before:
                    self._compare(row, case_id, value, before[case_id, row.repeat])
                else:
                    cause = NO_SCORE if value is None else ""
                    new.append((case_id, row.repeat, value, cause, row.reason))
        columns = ("judge", "case", "repeat", "value", "cause", "reason")
        bulk.insert(Score, columns, ((self.judge.scores_version_id, *score) for score in new))
        self.added += len(new)
        self.unchanged += sum(map(len, rows.values())) - len(new)

    def notices(self) -> Iterator[str]:
        if self.uncompared:
            yield (
                f"{self.judge} already had {counted(self.uncompared, 'hidden score')}, which "
                "were kept and not compared with the file's. Import changed scores under another "
                "judge id."
            )
        if self.still_unscored:
            yield (
                f"{self.judge} keeps {counted(self.still_unscored, 'unscored case')} that this "
                "file scores: an error counts, even if a later try works. To replace the scores, "
                "import them under another judge id."
            )

    def _compare(self, row: ScoreRow, case_id: int, value: float | None, old: float | None) -> None:
        if old is None:
            self.still_unscored += value is not None
        elif case_id in self.hidden:
            # Refusing a different value would let someone test guesses at a sealed score.
            self.uncompared += 1
        elif value not in (None, old):
            raise Refused(
                f"{row.where}: {self.judge} already has another score for {row.case}. Import "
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
