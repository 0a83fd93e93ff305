"""Celery's tasks. Each may be sent twice, late or never: the rows say what there is to do."""

import gc
import sys
import threading
from importlib import import_module
from types import ModuleType

from celery import Task, shared_task

from goldsmith_core.sweep import swept
from metrics.runs import workers

# Fewer than the worker has threads, so that sweeps, jobs and imports always find one.
MOST_RUN_WORKERS = 16

stopping = threading.Event()
_run_workers: set[tuple[int, int]] = set()
_joining, _importing = threading.Lock(), threading.Lock()


@shared_task(name="judge.score", bind=True)
def score(task: "Task[..., None]", run_id: int, judge_id: int) -> None:
    with _joining:
        if (
            (run_id, judge_id) in _run_workers
            or len(_run_workers) >= MOST_RUN_WORKERS
            or stopping.is_set()
        ):
            return
        _run_workers.add((run_id, judge_id))
    try:
        worker = str(task.request.hostname).partition("@")[2]
        with_deepeval("metrics.runs.run_worker").work(
            run_id, judge_id, worker, task.app.conf.judge_calls, stopping
        )
    finally:
        _run_workers.remove((run_id, judge_id))


@shared_task(name="judge.job")
def job(job_id: int) -> None:
    with_deepeval("metrics.runs.jobs.handlers").answer(job_id)


@swept
@shared_task(name="judge.sweep")
def sweep() -> None:
    workers.sweep()


def with_deepeval(name: str) -> ModuleType:
    """Import on first use, since DeepEval is slow to load. Its circular imports need the lock."""
    with _importing:
        if name not in sys.modules:
            import_module(name)
            gc.freeze()  # or each full collection walks all of DeepEval, while every call waits
        return sys.modules[name]
