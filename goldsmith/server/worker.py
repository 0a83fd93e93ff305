"""A Celery worker: in this process, or as a child of `serve` and of commands that wait."""

import logging
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from celery import beat, signals
from celery.exceptions import SecurityWarning
from django import db
from django.conf import settings

from goldsmith.celery import app
from goldsmith_core.database import LATER, finish_forgetting, is_from_a_later_version
from metrics.runs import tasks, workers

THREADS = 2 * tasks.MOST_RUN_WORKERS
USUAL_CALLS = 128
SECONDS_TO_STOP = 8

log = logging.getLogger(__name__)


def work(calls: int = USUAL_CALLS, *, embedded: bool = False) -> None:
    """Run a worker until stopped. An embedded one also runs beat, and ends with its parent."""
    name = f"worker-{os.getpid()}-{secrets.token_hex(4)}"
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    # Celery warns root about pickle, which this app never accepts.
    warnings.simplefilter("ignore", SecurityWarning)
    app.conf.judge_calls = calls
    signals.worker_shutting_down.connect(lambda **_: tasks.stopping.set(), weak=False)
    heartbeat = threading.Thread(target=_send_heartbeats, args=[name], daemon=True)
    heartbeat.start()
    if embedded:
        threading.Thread(target=_end_with_parent, daemon=True).start()
        scheduler = beat.Service(app, scheduler_cls=app.conf.beat_scheduler)
        threading.Thread(target=scheduler.start, daemon=True).start()
    try:
        app.Worker(
            hostname=f"goldsmith@{name}",
            queues=["celery", name],
            pool_cls="threads",
            concurrency=THREADS,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
    finally:
        tasks.stopping.set()
        heartbeat.join()


def keep_beat() -> None:
    signals.after_task_publish.connect(lambda **_: _touch_health_file(), weak=False)
    app.Beat(quiet=True, redirect_stdouts=False).run()


@contextmanager
def running_worker() -> Iterator[None]:
    """A child process, started again if it dies."""
    done = threading.Event()
    keeper = threading.Thread(target=_keep_child, args=[done], daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()


def _keep_child(done: threading.Event) -> None:
    # With this process's import path. Celery puts the current folder first, where a team's
    # metrics.py would hide Goldsmith's, so it is moved to the end.
    paths = sorted(sys.path, key=lambda path: Path(path).resolve() == Path.cwd())
    command = [sys.executable, "-P", "-m", "goldsmith", "worker", "--embedded"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    while not done.is_set():
        # In a session of its own, so that Ctrl-C reaches it once: by its input closing.
        with subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        ) as child:
            while child.poll() is None and not done.wait(0.2):
                pass
        if not done.is_set():
            log.warning("The worker ended with status %s. Starting another.", child.returncode)
            done.wait(2)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(SECONDS_TO_STOP)
    os._exit(1)


def _touch_health_file() -> None:
    """Touch the file whose age a container's health check reads."""
    (settings.HOME / "heartbeat").touch()


def _send_heartbeats(name: str) -> None:
    """Says that this worker is alive. It sweeps at the start and when the database comes back, to
    get the work that was waiting."""
    swept = False
    while not tasks.stopping.is_set():
        try:
            if is_from_a_later_version():
                log.error("%s", LATER)
                signal.raise_signal(signal.SIGTERM)
                return
            workers.heartbeat(name)
            finish_forgetting()
            _touch_health_file()
            if not swept:
                workers.sweep()
                swept = True
        except db.Error as error:
            log.warning("The database cannot be reached: %s", error)
            db.connection.close()
            swept = False
        tasks.stopping.wait(workers.HEARTBEAT_SECONDS)
    with suppress(db.Error):
        workers.retire(name)
