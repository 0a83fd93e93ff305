from celery import shared_task

from goldens.batches.watch.updating import keep_updating
from goldens.rechecks import run_schedule
from goldsmith_core.sweep import SWEEP_SECONDS, swept
from metrics.runs.tasks import stopping


@swept
@shared_task(name="goldens.schedule")
def schedule() -> None:
    run_schedule()


@swept
@shared_task(name="goldens.watch")
def watch() -> None:
    keep_updating(SWEEP_SECONDS, stopping)
