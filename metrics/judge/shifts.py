"""One worker's part in one run: calls on an event loop, and the database on a thread beside it."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from django.db import connections, transaction

from accounts.refusals import Refused
from metrics.judge import leases, runs
from metrics.judge.attempts import Attempts, stopped_by
from metrics.judge.engine.connection import Connection
from metrics.judge.engine.failures import Unscored
from metrics.judge.engine.keys import key_in
from metrics.judge.leases import Grant, Job, Report
from metrics.judge.models import Judge, Lease, Run, Score

# Scores are written in small batches: at most this often, and at least that often.
SHORTEST_BEAT, LONGEST_BEAT = 0.25, 0.5
GRACE_SECONDS = 2

T = TypeVar("T")


def work(run_id: int, judge_id: int, worker: str, calls: int, stopping: threading.Event) -> None:
    """Score until the run has nothing left for this judge, or the worker is `stopping`."""
    judge = Judge.objects.select_related("policy").get(pk=judge_id)
    assert judge.policy
    try:
        runs.check_runnable(judge)
        key = key_in(judge.policy.key_env)
        connection = Connection(judge.definition.model, key, judge.policy.timeout)
    except Refused as refusal:
        return _stop(run_id, str(refusal))
    except Exception as error:
        cause = f"{error.cause} ({error.detail})" if isinstance(error, Unscored) else repr(error)
        return _stop(run_id, stopped_by(judge.policy, cause))
    lease = leases.open_lease(run_id, judge, worker)
    try:
        return asyncio.run(Shift(lease, connection, calls, stopping).work())
    finally:
        leases.close_lease(lease)


@transaction.atomic
def _stop(run_id: int, why: str) -> None:
    run = runs.locked(run_id)
    if run.state == Run.State.RUNNING:
        runs.end(run, Run.State.STOPPED, why)


class Shift:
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
        self.waiting: deque[Job] = deque()
        self.in_flight: dict[asyncio.Task[Score], Job] = {}
        self.decided: dict[int, Score] = {}
        self.news = asyncio.Event()
        self.database = ThreadPoolExecutor(1)

    async def work(self) -> None:
        try:
            while True:
                over = await self._exchange()
                if over and not (self.in_flight or self.decided):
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
            asyncio.get_running_loop().call_later(GRACE_SECONDS, self._abandon)
        decided, self.decided = self.decided, {}
        report = Report(
            scores=decided,
            most=0 if self.attempts.closing.is_set() else self.calls,
            using=max(self.slots, len(self.in_flight)),
            paused_until=self.attempts.paused_until,
            halt=self.attempts.halt,
        )
        grant = await self._in_database(leases.exchange, self.lease, report)
        self._take(grant)
        return grant.over

    def _take(self, grant: Grant) -> None:
        self.attempts.policy = grant.policy
        self.attempts.paused_until = max(self.attempts.paused_until, grant.policy.paused_until)
        if grant.over:
            self.attempts.closing.set()
        self.slots = grant.slots
        self.waiting.extend(grant.jobs)
        self._start_calls()

    async def _rest(self) -> None:
        await asyncio.sleep(SHORTEST_BEAT)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.news.wait(), LONGEST_BEAT - SHORTEST_BEAT)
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
                self.attempts.give_up(f"a fault in the worker ({type(fault).__name__})")
            else:
                self.decided[job.pending] = call.result()
        self.news.set()
        self._start_calls()

    def _abandon(self) -> None:
        for call in self.in_flight:
            call.cancel()

    async def _in_database(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self.database, function, *arguments)
