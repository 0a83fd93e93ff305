from celery import shared_task

from metrics.calibration.held_out.verifying import finish_verifications


@shared_task(name="calibration.sweep")
def sweep() -> None:
    finish_verifications()
