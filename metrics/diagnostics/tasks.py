"""Celery's tasks for improvements. Each may be sent twice, late or never."""

from celery import shared_task

from goldsmith_core.leases import unheld
from goldsmith_core.sweep import send, swept
from metrics.diagnostics.models import Improvement
from metrics.runs.models import Run
from metrics.runs.tasks import stopping, with_deepeval


@shared_task(name="judge.improve")
def improve(improvement_id: int) -> None:
    with_deepeval("metrics.diagnostics.improving.worker").work(improvement_id, stopping)


@swept
@shared_task(name="judge.sweep-improvements")
def sweep() -> None:
    """Queue each improvement that no worker holds: its worker died, or a message was lost."""
    for improvement in unheld(Improvement.objects.filter(state=Run.State.RUNNING)).only("pk"):
        announce(improvement)


def announce(improvement: Improvement) -> None:
    send("judge.improve", improvement.pk)
