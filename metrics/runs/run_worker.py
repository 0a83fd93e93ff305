"""One worker's part in one run: calls on an event loop, and the database on a thread beside it."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from django.db import connections, transaction

from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from metrics.judge.definitions import folder_of
from metrics.judge.engine.connection import Connection
from metrics.judge.engine.failures import Unscored
from metrics.judge.models import Judge
from metrics.judge.pasted_keys import key_for
from metrics.runs import leases, runs
from metrics.runs.attempts import Attempts
from metrics.runs.jobs.policy_tests import try_policy
from metrics.runs.leases import Allocation, PendingCall, WorkerReport
from metrics.runs.models import Lease, Run, Score
from metrics.runs.progress import stopped_by
from metrics.runs.renewal import can_be_renewed

# Scores are written in small batches: at most this often, and at least that often.
MIN_SYNC_SECONDS, MAX_SYNC_SECONDS = 0.25, 0.5
GRACE_SECONDS = 2

T = TypeVar("T")


def work(run_id: int, judge_id: int, worker: str, calls: int, stopping: threading.Event) -> None:
    """Score until the run has nothing left for this judge, or the worker is `stopping`."""
    while _one_run_worker(run_id, judge_id, worker, calls, stopping) and not stopping.is_set():
        pass


def _one_run_worker(
    run_id: int, judge_id: int, worker: str, calls: int, stopping: threading.Event
) -> bool:
    """Whether it lost its lease while the run goes on."""
    judge = Judge.objects.select_related("policy").get(pk=judge_id)
    assert judge.policy
    try:
        runs.check_runnable(judge)
        key = key_for(judge.policy, judge.definition.model)
        connection = Connection(judge.definition.model, key, judge.policy.timeout, folder_of(judge))
    except Refused as refusal:
        _stop(run_id, str(refusal))
        return False
    except Exception as error:
        cause = f"{error.cause} ({error.detail})" if isinstance(error, Unscored) else repr(error)
        _stop(run_id, stopped_by(judge.policy, cause))
        return False
    lease = leases.open_lease(run_id, judge, worker)
    run_worker = RunWorker(lease, connection, calls, stopping)
    try:
        asyncio.run(run_worker.work())
    finally:
        leases.close_lease(lease)
    if refused := run_worker.attempts.refused_setting:
        _go_on_without_setting(run_id, judge, refused)
    return run_worker.rejoin


def _go_on_without_setting(run_id: int, judge: Judge, refusal: str) -> None:
    """A judge that has no score yet moves to requests that the endpoint takes. Any other stops."""
    assert judge.policy
    if not judge.has_scored():
        with suppress(Refused):
            try_policy(judge.policy)
    with transaction.atomic():
        lock_project(judge.project)
        run = runs.locked(run_id)
        if run.state != Run.State.RUNNING:
            return
        runs.end(run, Run.State.STOPPED, stopped_by(judge.policy, refusal))
        if can_be_renewed(run.judge):
            with suppress(Refused):
                renewed = runs.resume_run(run).judge
                why = f"{refusal}. Calls now leave that out, and {renewed} takes over."
                Run.objects.filter(pk=run_id).update(why=f"The provider answered: {why}")


@transaction.atomic
def _stop(run_id: int, why: str) -> None:
    run = runs.locked(run_id)
    if run.state == Run.State.RUNNING:
        runs.end(run, Run.State.STOPPED, why)


class RunWorker:
    def __init__(
        self, lease: Lease, connection: Connection, calls: int, stopping: threading.Event
    ) -> None:
        self.lease, self.connection, self.calls, self.stopping = lease, connection, calls, stopping
        self.attempts = Attempts(
            lease.judge.definition,
            connection,
            lease.policy,
            lambda: self._in_database(leases.book_turn, lease.policy_id),
        )
        self.slots = 0
        self.rejoin = False
        self.waiting: deque[PendingCall] = deque()
        self.in_flight: dict[asyncio.Task[Score], PendingCall] = {}
        self.decided: dict[int, Score] = {}
        self.news = asyncio.Event()
        self.database = ThreadPoolExecutor(1)

    async def work(self) -> None:
        try:
            while True:
                told = self.attempts.why
                over = await self._exchange()
                if over and not (self.in_flight or self.decided) and told == self.attempts.why:
                    return
                await self._rest()
        finally:
            self.attempts.closing.set()
            self._abandon()
            await asyncio.gather(*self.in_flight, return_exceptions=True)
            await self.connection.close()
            await self._in_database(connections.close_all)
            self.database.shutdown()

    async def _exchange(self) -> bool:
        if self.stopping.is_set():
            self.attempts.closing.set()
            self._abandon_soon()
        decided, self.decided = self.decided, {}
        new_pause, self.attempts.new_pause = self.attempts.new_pause, None
        report = WorkerReport(
            scores=decided,
            most=0 if self.attempts.closing.is_set() else self.calls,
            using=max(self.slots, len(self.in_flight)),
            paused_until=new_pause,
            halt=self.attempts.why,
            trouble=self.attempts.trouble() if self.in_flight else "",
        )
        allocation = await self._in_database(leases.exchange, self.lease, report)
        self._take(allocation)
        return allocation.over

    def _take(self, allocation: Allocation) -> None:
        self.attempts.follow(allocation.policy)
        if allocation.over:
            self.attempts.closing.set()
        self.rejoin = allocation.rejoin
        if allocation.abandon:
            self._abandon_soon()
        self.slots = allocation.slots
        self.waiting.extend(allocation.jobs)
        self._start_calls()

    async def _rest(self) -> None:
        await asyncio.sleep(MIN_SYNC_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.news.wait(), MAX_SYNC_SECONDS - MIN_SYNC_SECONDS)
        self.news.clear()

    def _start_calls(self) -> None:
        while self.waiting and len(self.in_flight) < self.slots:
            if self.attempts.closing.is_set():
                return
            job = self.waiting.popleft()
            call = asyncio.create_task(self.attempts.score(job.content))
            self.in_flight[call] = job
            call.add_done_callback(self._landed)

    def _landed(self, call: asyncio.Task[Score]) -> None:
        job = self.in_flight.pop(call)
        if not call.cancelled():
            if fault := call.exception():
                cause = f"a fault in the worker ({type(fault).__name__})"
                self.attempts.why = stopped_by(self.attempts.policy, cause)
                self.attempts.closing.set()
            else:
                self.decided[job.pending] = call.result()
        self.news.set()
        self._start_calls()

    def _abandon_soon(self) -> None:
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._abandon)

    def _abandon(self) -> None:
        for call in self.in_flight:
            call.cancel()

    async def _in_database(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self.database, function, *arguments)
