"""A watch's background work: sampling and scoring new batches, renewing figures, raising alarms.

Each step is idempotent, so an interrupted update can run again.
"""

import logging
import threading
import time
from collections.abc import Callable

from django.db import transaction
from django.db.models import Sum

from accounts.projects import lock_project
from goldens.batches.sampling import open_sample
from goldens.batches.watch.alarms import raise_broken_off, renew_alarms
from goldens.batches.watch.figures import WatchedBatches
from goldens.batches.watch.switching import can_be_run, has_prices, last_release
from goldens.models import Release, Stage, Watch, WatchedBatch
from goldens.stages import stage_of
from goldsmith_core import leases
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.outages import outage_behind
from labeling.cases.batches import is_monitor_batch
from labeling.models.rounds import Round
from metrics.runs.models import Run
from metrics.runs.runs import Scope, start_run

Treatment = WatchedBatch.Treatment
POLL_SECONDS = 0.2

log = logging.getLogger(__name__)


def update_all(patience: float = 0) -> bool:
    """Returns whether a batch waits for a run to end."""
    is_waiting = False
    for watch in Watch.objects.filter(on=True).select_related("project"):
        try:
            is_waiting |= update(watch, patience=patience)
        except Exception as error:
            if outage_behind(error):
                raise
            log.exception("The watch of %s was not updated.", watch.metric)
    return is_waiting


def keep_updating(seconds: float, stopping: threading.Event) -> None:
    """Update all watches, and for this long start each waiting batch as its judge becomes free."""
    end, over = time.monotonic() + seconds, Run.objects.exclude(state=Run.State.RUNNING)
    # Counted before each update, since a run may end during it.
    seen, is_waiting = over.count(), update_all(patience=seconds)
    while is_waiting and time.monotonic() < end and not stopping.wait(POLL_SECONDS):
        if (ended := over.count()) != seen:
            seen, is_waiting = ended, update_all(patience=end - time.monotonic())


def update(watch: Watch, *, patience: float = 0, on_wait: Callable[[], None] | None = None) -> bool:
    """Returns whether a batch waits for a run to end. Skips a watch that is off.

    If another process is updating it, waits for up to `patience` seconds. `on_wait` is called
    after the first of them.
    """
    own, start = Watch.objects.filter(pk=watch.pk, on=True), time.monotonic()
    while True:
        with leases.holding(own) as lease:
            if lease:
                return _update_or_alarm(watch, lease)
        waited = time.monotonic() - start
        if waited >= patience or not own.exists():
            return False
        if on_wait and waited >= 1:
            on_wait()
            on_wait = None
        time.sleep(POLL_SECONDS)


def _update_or_alarm(watch: Watch, lease: leases.Lease) -> bool:
    """The second try is for a batch that was withdrawn during the first."""
    is_last_try = False
    while True:
        try:
            return _update(watch, lease)
        except Exception as error:
            if isinstance(error, leases.LeaseLost) or outage_behind(error):
                raise
            if is_last_try:
                raise_broken_off(watch)
                raise
            is_last_try = True


def _update(watch: Watch, lease: leases.Lease) -> bool:
    watch.refresh_from_db()
    release = last_release(watch.project, watch.metric)
    _add_rows(watch, release)
    batches, is_waiting = WatchedBatches(watch), False
    is_retired = stage_of(watch.project, watch.metric) == Stage.RETIRED
    for row in batches.rows:
        size = batches.sizes[row.batch_id]
        wanted = row.treatment != Treatment.CHARTED and not (row.batch.experiment or is_retired)
        if wanted and row.pk not in batches.growing and row.cases_taken_up != size:
            lease.check()
            is_waiting |= not _take_up(watch, row, release, size)
    batches.renew_figures()
    lease.check()
    renew_alarms(watch, release)
    return is_waiting


def _add_rows(watch: Watch, release: Release) -> None:
    """One for each monitor batch."""
    unseen = watch.project.batches.exclude(pk__in=watch.batches.values("batch"))
    for batch in filter(is_monitor_batch, unseen):
        treatment = Treatment.WATCHED if batch.pk > watch.last_old_batch else Treatment.CHARTED
        first = {"release": release, "treatment": treatment}
        watch.batches.get_or_create(batch=batch, defaults=first)
    # A batch stays with the judge that scored it, but follows that judge to a new release.
    alike = watch.batches.filter(release__judge__hash=release.judge.hash)
    alike.exclude(release=release).update(release=release)


@transaction.atomic
def _take_up(watch: Watch, row: WatchedBatch, release: Release, size: int) -> bool:
    """Sample and score a batch. Returns False if the judge is busy, so that it has to wait.

    Sampling comes first, so that its cases' scores start hidden.
    """
    lock_project(watch.project)
    row.batch.refresh_from_db(fields=["experiment"])
    if row.batch.experiment:  # a lead has just left it out
        return True
    row.release, row.trouble, is_busy = release, "", False
    if not _is_sampled(row, release):
        try:
            row.round, _ = open_sample(
                release.judge, row.batch, None, size=watch.sample, reviewers=watch.reviewers
            )
        except Refused as refusal:
            row.trouble = f"No round was opened. {refusal}"
    try:
        if can_be_run(release.judge):
            _score(watch, row)
    except Conflict:
        is_busy = True
    except Refused as refusal:
        row.trouble = f"It was not scored. {refusal}"
    row.cases_taken_up = row.cases_taken_up if is_busy else size
    row.save(update_fields=["release", "trouble", "round", "run", "cases_taken_up"])
    return not is_busy


def _is_sampled(row: WatchedBatch, release: Release) -> bool:
    rubric = release.judge.rubric.labels_version_id
    rounds = Round.objects.filter(samples__rubric=rubric, slots__case__batch=row.batch)
    if row.treatment == Treatment.DUE and not row.figures.get("sample"):
        rounds = rounds.exclude(state=Round.State.CLOSED)  # as leaving a batch out closes its round
    return rounds.exists()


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
