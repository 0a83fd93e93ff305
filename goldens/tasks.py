from celery import shared_task

from goldens.rechecks import keep_schedule


@shared_task(name="goldens.schedule")
def schedule() -> None:
    keep_schedule()
