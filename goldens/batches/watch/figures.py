"""Each watched batch's figures. They are stored, so that the watch's page reads no case."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from typing import Any

from django.db.models import Count
from django.utils import timezone

from goldens.batches.pass_rate import result_of
from goldens.batches.report_types import BatchFigures
from goldens.models import Watch, WatchedBatch
from goldsmith_core.chunks import chunks
from labeling.models.cases import Case, erased_cases
from labeling.models.labels import CaseReview
from labeling.models.rounds import Sample
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scores.visibility import hidden_cases
from metrics.judge.engine.hashing import digest
from metrics.runs.models import Run
from metrics.runs.scores import stored

REVIEW_STATE = ("case", "waiting", "complete", "dispute", "current_ruling", "lowest", "highest")
# A batch that the API fills counts as finished after this long with no new case. The shorter time
# applies once a later batch exists.
QUIET, QUIET_IF_FOLLOWED = timedelta(days=3), timedelta(hours=1)


class WatchedBatches:
    """A watch's batches as they are now, the oldest first."""

    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        rows = watch.batches.select_related("batch", "release__judge__rubric").order_by("batch")
        self.rows = list(rows.defer("release__archive", "release__cases"))
        cases = Case.objects.filter(batch__in=watch.batches.values("batch"))
        self.sizes = dict(cases.values_list("batch").annotate(Count("pk")))
        last = max((row.batch_id for row in self.rows if not row.batch.experiment), default=0)
        self.growing = {
            row.pk for row in self.rows if self._is_growing(row, followed=row.batch_id < last)
        }

    def renew_figures(self) -> None:
        for row, inputs, scores, final in self._states():
            if digest([inputs, scores]) != row.mark:
                row.figures = result_of(row.release.judge, row.batch).figures(final=final)
                row.mark = digest([inputs, None if row.figures["all_decided"] else scores])
                row.save(update_fields=["figures", "mark"])

    def recomputed(self) -> Iterator[tuple[WatchedBatch, BatchFigures]]:
        """The final figures afresh, of each batch whose stored ones no update would renew."""
        for row, inputs, scores, final in self._states():
            if final and digest([inputs, scores]) == row.mark:
                yield row, result_of(row.release.judge, row.batch).figures(final=final)

    def _is_growing(self, row: WatchedBatch, *, followed: bool) -> bool:
        is_due = row.treatment == WatchedBatch.Treatment.DUE and not row.cases_taken_up
        if row.batch.grown_at is None or is_due or row.cases_taken_up == self.sizes[row.batch_id]:
            return False
        return timezone.now() - row.batch.grown_at < (QUIET_IF_FOLLOWED if followed else QUIET)

    def _states(self) -> Iterator[tuple[WatchedBatch, list[Any], int | None, bool]]:
        """Each row, what its figures depend on, its number of scores, and whether it is final."""
        of_cases, threshold = self._of_cases(), cache(threshold_of)
        running = self.watch.project.runs.filter(state=Run.State.RUNNING, purpose="")
        scoring = set(running.values_list("batch", flat=True))  # None for a run over every batch
        for row in self.rows:
            size, figures = self.sizes[row.batch_id], row.figures
            is_whole = figures.get("all_decided") and figures["cases"] == size
            is_scoring = not is_whole and not scoring.isdisjoint({row.batch_id, None})
            # Counting the scores is the slow part, and a batch that has them all gets no more.
            decisions = stored(row.release.judge).filter(case__batch=row.batch)
            scores = None if is_whole or is_scoring else decisions.count()
            final = not is_scoring and row.pk not in self.growing
            inputs = [row.release_id, threshold(row.release.judge), size, final]
            yield row, [*inputs, of_cases[row.batch_id]], scores, final

    def _of_cases(self) -> dict[int, list[Any]]:
        """By batch: its cases' reviews, which are erased or hidden, and its recorded samples."""
        project, batches = self.watch.project_id, list(self.sizes)
        reviews = CaseReview.objects.filter(project=project, case__batch__in=batches)
        queries: list[Any] = [
            reviews.values_list("case__batch", *REVIEW_STATE),
            erased_cases(project).values_list("batch", "pk", "digest"),
            Sample.objects.filter(batch__in=batches).values_list("batch", "pk", "rubric"),
        ]
        for rubric in dict.fromkeys(row.release.judge.rubric for row in self.rows):
            hidden = hidden_cases(rubric)
            queries += (
                Case.objects.filter(pk__in=chunk).values_list("batch", "pk")
                for chunk in chunks(sorted(hidden.awaiting | hidden.sealed))
            )
        found = defaultdict(list)
        for query in queries:
            for batch, *state in query.order_by("pk"):
                found[batch].append(state)
        return found
