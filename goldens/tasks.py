from celery import shared_task

from goldens.rechecks import run_schedule
from goldens.watch.updating import update_all


@shared_task(name="goldens.schedule")
def schedule() -> None:
    run_schedule()


@shared_task(name="goldens.watch")
def watch() -> None:
    update_all()
