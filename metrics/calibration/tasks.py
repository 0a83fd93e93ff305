from celery import shared_task

from goldsmith_core.sweep import swept
from metrics.calibration.held_out.verifying import finish_verifications


@swept
@shared_task(name="calibration.sweep")
def sweep() -> None:
    finish_verifications()
