"""Celery's tasks for improvements. Each may be sent twice, late or never."""

from celery import shared_task
from django.utils import timezone

from metrics.diagnostics.models import Improvement
from metrics.judge.models import Run
from metrics.runs import workers
from metrics.runs.tasks import stopping, with_deepeval


@shared_task(name="judge.improve")
def improve(improvement_id: int) -> None:
    with_deepeval("metrics.diagnostics.improving.worker").work(improvement_id, stopping)


@shared_task(name="judge.sweep-improvements")
def sweep() -> None:
    """Queue each improvement that no worker holds: its worker died, or a message was lost."""
    unheld = Improvement.objects.filter(state=Run.State.RUNNING, held_until__lte=timezone.now())
    for improvement in unheld.only("pk"):
        announce(improvement)


def announce(improvement: Improvement) -> None:
    workers.send("judge.improve", [improvement.pk], "celery")
