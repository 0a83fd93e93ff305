from celery import shared_task

from goldens.rechecks import run_schedule


@shared_task(name="goldens.schedule")
def schedule() -> None:
    run_schedule()
