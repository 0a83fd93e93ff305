from celery import current_app, shared_task

from goldens.batches.watch.updating import keep_updating
from goldens.rechecks import run_schedule
from metrics.runs.tasks import stopping


@shared_task(name="goldens.schedule")
def schedule() -> None:
    run_schedule()


@shared_task(name="goldens.watch")
def watch() -> None:
    until_the_next_sweep = current_app.conf.beat_schedule["watches"]["schedule"]
    keep_updating(until_the_next_sweep, stopping)
