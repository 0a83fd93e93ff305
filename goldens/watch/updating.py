"""A watch's background work: sampling and scoring new batches, renewing figures, raising alarms.

Each step is idempotent, so an interrupted update can run again.
"""

import time
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone

from goldens.models import Release, Stage, Watch, WatchedBatch
from goldens.stages import stage_of
from goldens.watch.alarms import renew_alarms
from goldens.watch.figures import renew_figures
from goldens.watch.switching import can_be_run, has_prices, is_monitor_batch, last_release
from goldsmith_core.errors import Conflict, Refused
from labeling.models.cases import Batch, Case
from labeling.models.rounds import Round
from metrics.calibration.estimates import open_sample
from metrics.judge.models import Run
from metrics.runs.runs import Scope, start_run

Treatment = WatchedBatch.Treatment
LEASE = timedelta(minutes=10)
# A batch that the API fills counts as finished after this long with no new case. The shorter time
# applies once a later batch exists.
QUIET, QUIET_IF_FOLLOWED = timedelta(days=3), timedelta(hours=1)


def update_all() -> None:
    for watch in Watch.objects.filter(on=True).select_related("project"):
        update(watch)


def update(watch: Watch, *, patient: bool = False) -> None:
    """Skips a watch that is off. If another process is updating it, waits only if `patient`."""
    own = Watch.objects.filter(pk=watch.pk)
    while not own.filter(on=True, held_until__lte=timezone.now()).update(
        held_until=timezone.now() + LEASE
    ):
        if not patient or not own.filter(on=True).exists():
            return
        time.sleep(0.2)
    try:
        watch.refresh_from_db()
        _update(watch)
    finally:
        own.update(held_until=timezone.now())


def _update(watch: Watch) -> None:
    release = last_release(watch.project, watch.metric)
    rows = _rows(watch, release)
    cases = Case.objects.filter(batch__in=watch.batches.values("batch"))
    sizes = dict(cases.values_list("batch").annotate(Count("pk")))
    growing = {row.pk for row in rows if _is_growing(row, followed=row is not rows[-1])}
    is_retired = stage_of(watch.project, watch.metric) == Stage.RETIRED
    for row in rows:
        wanted = row.treatment in (Treatment.WATCHED, Treatment.DUE) and not is_retired
        if wanted and row.pk not in growing and row.cases_taken_up != sizes[row.batch_id]:
            _take_up(watch, row, release, sizes[row.batch_id])
    if renew_figures(rows, sizes, growing):
        renew_alarms(watch, release)


def _rows(watch: Watch, release: Release) -> list[WatchedBatch]:
    """One for each monitor batch, the oldest first."""
    unseen = watch.project.batches.exclude(pk__in=watch.batches.values("batch"))
    for batch in filter(is_monitor_batch, unseen):
        treatment = Treatment.WATCHED if batch.pk > watch.last_old_batch else Treatment.CHARTED
        first = {"release": release, "treatment": treatment}
        watch.batches.get_or_create(batch=batch, defaults=first)
    # A batch stays with the judge that scored it, but follows that judge to a new threshold.
    alike = watch.batches.filter(release__judge__hash=release.judge.hash)
    alike.exclude(release=release).update(release=release)
    rows = watch.batches.select_related("batch", "release__judge__rubric").order_by("batch")
    return list(rows.defer("release__archive", "release__cases"))


def _is_growing(row: WatchedBatch, *, followed: bool) -> bool:
    if row.batch.grown_at is None or (row.treatment == Treatment.DUE and not row.cases_taken_up):
        return False
    if row.cases_taken_up and row.cases_taken_up == row.batch.cases.count():
        return False
    return timezone.now() - row.batch.grown_at < (QUIET_IF_FOLLOWED if followed else QUIET)


def _take_up(watch: Watch, row: WatchedBatch, release: Release, size: int) -> None:
    """Sample and score a batch. Sampling comes first, so that its cases' scores start hidden."""
    row.release, row.trouble = release, ""
    try:
        if not _is_sampled(row.batch, release):
            try:
                row.round, _ = open_sample(
                    release.judge, row.batch, None, size=watch.sample, reviewers=watch.reviewers
                )
            except Refused as refusal:
                row.trouble = f"No round was opened. {refusal}"
            row.save(update_fields=["round"])
        if can_be_run(release.judge):
            _score(watch, row)
    except Conflict:
        return  # the judge is busy with another batch, so this one is tried again
    except Refused as refusal:
        row.trouble = f"It was not scored. {refusal}"
    row.cases_taken_up = size
    row.save(update_fields=["release", "trouble", "run", "cases_taken_up"])


def _is_sampled(batch: Batch, release: Release) -> bool:
    rubric = release.judge.rubric.labels_version_id
    return Round.objects.filter(samples__rubric=rubric, slots__case__batch=batch).exists()


@transaction.atomic
def _score(watch: Watch, row: WatchedBatch) -> None:
    judge, left = row.release.judge, watch.budget
    runs = watch.project.runs.filter(batch=row.batch, judge__slug=watch.metric)
    if runs.filter(state=Run.State.RUNNING).exists():
        raise Conflict("The batch is being scored.")
    if left is None and has_prices(judge):
        raise Refused("The judge has prices now, so the watch needs a budget.")
    if left is not None:
        left -= runs.aggregate(spent=Sum("spent"))["spent"] or 0
        if left <= 0:
            raise Refused("Its budget is spent.")
    row.run = start_run(judge, scope=Scope(batch=row.batch.name), budget=left)
