"""Which workers are alive, and telling them that there is work."""

from datetime import timedelta

from django.utils import timezone

from goldsmith_core.leases import unheld
from goldsmith_core.sweep import send
from metrics.runs.models import JudgeJob, Run, Worker
from metrics.runs.scores import scorers

HEARTBEAT_SECONDS = 3
# A worker that has been silent for this long is taken for dead, and its work goes to others.
SILENCE = timedelta(seconds=15)
NO_WORKER = "No worker is running. Start `goldsmith serve` or `goldsmith worker`."


def alive() -> list[str]:
    living = Worker.objects.filter(seen_at__gt=timezone.now() - SILENCE)
    return list(living.values_list("name", flat=True))


def any_alive() -> bool:
    return bool(alive())


def notice() -> str:
    return "" if any_alive() else NO_WORKER


def heartbeat(name: str) -> None:
    Worker.objects.update_or_create({"seen_at": timezone.now()}, name=name)


def retire(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def sweep() -> None:
    """Announce all unfinished work again, in case a worker died or the broker lost a message."""
    Worker.objects.filter(seen_at__lt=timezone.now() - 100 * SILENCE).delete()
    for run in Run.objects.filter(state=Run.State.RUNNING).select_related("judge").order_by("id"):
        announce_run(run)
    for job in unheld(JudgeJob.objects.filter(done=False)):
        announce_job(job)


def announce_run(run: Run) -> None:
    """Send the run to each worker's own queue, so that all of them join in.

    That includes workers that hold a lease, because the thread that took it may have died.
    """
    workers = alive()
    for judge in scorers(run.judge):
        if run.pending.filter(judge=judge).exists():
            for worker in workers:
                send("judge.score", run.pk, judge.pk, queue=worker)


def announce_job(job: JudgeJob) -> None:
    send("judge.job", job.pk)
