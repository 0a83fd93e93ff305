"""The periodic sweep, which takes up work whose worker died or whose message was lost.

To join it, put `@swept` above a task without arguments in an app's `tasks.py`. Each task is sent
apart, so a slow or failing one holds up no other. Two sweeps may overlap: see `leases`.
"""

import logging
from typing import TYPE_CHECKING

from celery import current_app, shared_task
from kombu.exceptions import KombuError

if TYPE_CHECKING:
    from celery import Task

SWEEP_SECONDS = 5

log = logging.getLogger(__name__)
_tasks: list["Task[[], None]"] = []


def swept(task: "Task[[], None]") -> "Task[[], None]":
    _tasks.append(task)
    return task


@shared_task(name="sweep")
def sweep() -> None:
    for task in _tasks:
        send(task.name)


def send(task: str, *arguments: int, queue: str = "celery") -> None:
    """Never waits for a broker that is down."""
    try:
        current_app.send_task(task, arguments, queue=queue, retry=False, ignore_result=True)
    except (KombuError, OSError) as error:
        log.warning("The broker took no message (%s). The next sweep sends it again.", error)
