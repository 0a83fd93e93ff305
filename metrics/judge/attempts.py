"""One decision, tried again only where the fault was the network's or the endpoint's.

A broken or out-of-range reply is not asked for again: a calibration has to count it, or a judge
that often fails would look as sound as one that never does.
"""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.db import Error as DatabaseError
from django.utils import timezone

from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decide import decide
from metrics.judge.engine.decision import Decision, is_silent
from metrics.judge.engine.definition import Definition
from metrics.judge.engine.failures import FATAL, Cause
from metrics.judge.models import Policy, Score
from metrics.judge.tokens import usual_tokens

TRIES = {
    Cause.TIMEOUT: 3,
    Cause.SERVER_ERROR: 3,
    Cause.CONNECTION_LOST: 3,
    Cause.UNREACHABLE: 3,
    Cause.RATE_LIMITED: 8,
}
FIRST_BACKOFF = 0.5
LONGEST_PAUSE = 900
FAILURES_IN_A_ROW = 200


class Attempts:
    """The calls of one worker for one run: their pace, their retries, and when to give up."""

    def __init__(
        self,
        definition: Definition,
        connection: Connection,
        policy: Policy,
        book_turn: Callable[[], Awaitable[tuple[bool, datetime]]],
    ) -> None:
        self.definition, self.connection, self.policy = definition, connection, policy
        self.paused_until = policy.paused_until
        self.halt = ""
        self.closing = asyncio.Event()
        self._book_turn, self._booking = book_turn, asyncio.Lock()
        self._failures = 0

    async def score(self, content: dict[str, Any]) -> Score:
        """Is cancelled, leaving the case for later, if the run ends before it has an outcome."""
        tries: list[Decision] = []
        while True:
            decision, seconds = await self._once(content)
            tries.append(decision)
            if decision.retry_after is not None or decision.cause == Cause.RATE_LIMITED:
                self._pause(decision, len(tries))
            if decision.cause is None or len(tries) >= TRIES.get(decision.cause, 1):
                break
            if decision.retry_after is None:
                await self._sleep(_backoff(len(tries)))
        if decision.cause in FATAL:
            self.give_up(f"{decision.cause} ({decision.reason})")
            raise asyncio.CancelledError
        self._count(decision)
        return self._as_score(tries, content, seconds)

    async def _once(self, content: dict[str, Any]) -> tuple[Decision, float]:
        waits = []

        async def turn() -> None:
            start = time.monotonic()
            try:
                await self._turn()
            except DatabaseError:
                # No fault of the case, so it must not be stored as one. The sweep starts afresh.
                self.closing.set()
                raise asyncio.CancelledError from None
            waits.append(time.monotonic() - start)

        decision = await decide(self.definition, self.connection, content, turn)
        return decision, decision.seconds - sum(waits)

    async def _turn(self) -> None:
        while True:
            await self._sleep_until(self.paused_until)
            if self.policy.per_minute:
                await self._sleep_until(await self._booked())
            if self.paused_until <= timezone.now():
                return

    async def _booked(self) -> datetime:
        async with self._booking:
            while True:
                booked, moment = await self._book_turn()
                if booked:
                    return moment
                await self._sleep_until(moment)

    async def _sleep_until(self, moment: datetime) -> None:
        await self._sleep((moment - timezone.now()).total_seconds())

    async def _sleep(self, seconds: float) -> None:
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.closing.wait(), seconds)
        if self.closing.is_set():
            raise asyncio.CancelledError

    def _pause(self, decision: Decision, tries: int) -> None:
        """For every call under the policy: the others would only be refused too."""
        seconds = _backoff(tries) if decision.retry_after is None else decision.retry_after
        if seconds > LONGEST_PAUSE:
            self.give_up(f"{decision.cause} (it asks for a wait of {seconds / 60:,.0f} minutes)")
            raise asyncio.CancelledError
        self.paused_until = max(self.paused_until, timezone.now() + timedelta(seconds=seconds))

    def _count(self, decision: Decision) -> None:
        if decision.cause in (*TRIES, Cause.REJECTED):
            self._failures += 1
        elif decision.model:
            self._failures = 0
        if self._failures >= FAILURES_IN_A_ROW:
            self.give_up(f"{decision.cause} ({self._failures} cases in a row got no reply)")

    def give_up(self, cause: str) -> None:
        self.halt = self.halt or stopped_by(self.policy, cause)
        self.closing.set()

    def _as_score(self, tries: list[Decision], content: dict[str, Any], seconds: float) -> Score:
        last = tries[-1]
        tokens = sum(t.input_tokens for t in tries), sum(t.output_tokens for t in tries)
        # An endpoint that reports no usage must not slip past the budget.
        free = last.vetoed or is_silent(self.definition.fields, content)
        unreported = not any(tokens) and last.score is not None and not free
        charged = usual_tokens(self.definition, content) if unreported else tokens
        return Score(
            value=last.score,
            stated=last.stated,
            vetoed=last.vetoed,
            cause=last.cause or "",
            reason=last.reason,
            model=last.model,
            input_tokens=tokens[0],
            output_tokens=tokens[1],
            cost=self.policy.price_of(*charged),
            seconds=seconds,
        )


def stopped_by(policy: Policy, cause: str) -> str:
    return f"Under the policy {policy.name}: {cause}. Put that right, then resume the run."


def _backoff(tries: int) -> float:
    return FIRST_BACKOFF * 2 ** (tries - 1) * random.uniform(1, 1.5)
