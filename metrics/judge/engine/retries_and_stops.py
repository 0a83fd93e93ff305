"""When to retry a call, and when to stop a run. Runs and a release's test share these rules.

Only a fault of the network or the provider is tried again. A broken or out-of-range reply is not:
a calibration has to count it, or a judge that often fails would look as sound as one that never
does.
"""

import asyncio
import dataclasses
import random
import time
from collections.abc import Mapping
from contextlib import suppress

from .connection import Connection
from .decide import decide
from .decision import JudgeDecision
from .definition import JudgeDefinition
from .failures import FATAL, FAULTS, ErrorCause

TRIES = {
    ErrorCause.TIMEOUT: 3,
    ErrorCause.SERVER_ERROR: 3,
    ErrorCause.CONNECTION_LOST: 3,
    ErrorCause.UNREACHABLE: 3,
    ErrorCause.RATE_LIMITED: 8,  # its seven waits add up to over a minute
}
FIRST_BACKOFF = 0.5
LONGEST_PAUSE = 900
# A run stops after this many cases in a row get no score. Cases that are refused or too long often
# come together, so more of those are allowed.
IN_A_ROW = 20
HARD_CASES_IN_A_ROW = 100
HARD_CASES = {ErrorCause.REFUSAL, ErrorCause.TOO_LONG}
NO_CALL = {ErrorCause.MISSING_FIELD, ErrorCause.SLOW_PATTERN}


class Tries:
    """One judge's calls from one process. A subclass keeps to the policy's rate in `pace`."""

    def __init__(self, definition: JudgeDefinition, connection: Connection) -> None:
        self.definition, self.connection = definition, connection
        self.paused_until = 0.0  # as time.time() counts
        self.fault: JudgeDecision | None = None  # the latest, until the model answers again
        self.halt: JudgeDecision | None = None  # why no further case is tried
        self.in_a_row = 0
        self.closing = asyncio.Event()

    async def decide(self, content: Mapping[str, object]) -> JudgeDecision:
        """The last try's decision, with the tokens of all tries. Setting `closing` cancels it."""
        tries: list[JudgeDecision] = []
        while True:
            tries.append(last := await self._once(content))
            if last.cause in FAULTS or last.calls:
                self.fault = last if last.cause in FAULTS else None
            is_last = last.cause is None or len(tries) >= TRIES.get(last.cause, 1)
            if last.retry_after is not None or (
                last.cause == ErrorCause.RATE_LIMITED and not is_last
            ):
                self._hold_back(last, len(tries))
            elif not is_last:
                await self.sleep(_backoff(len(tries)))
            if is_last:
                break
        self._count(last)
        return dataclasses.replace(
            last,
            input_tokens=sum(each.input_tokens for each in tries),
            output_tokens=sum(each.output_tokens for each in tries),
        )

    async def pace(self) -> None:
        """Returns when the next request may go."""

    def pause(self, until: float) -> None:
        self.paused_until = max(self.paused_until, until)

    def give_up(self, why: JudgeDecision) -> None:
        self.halt = self.halt or why
        self.closing.set()

    async def sleep(self, seconds: float) -> None:
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.closing.wait(), seconds)
        if self.closing.is_set():
            raise asyncio.CancelledError

    async def _once(self, content: Mapping[str, object]) -> JudgeDecision:
        waits = []

        async def turn() -> None:
            start = time.monotonic()
            await self._turn()
            waits.append(time.monotonic() - start)

        decision = await decide(self.definition, self.connection, content, turn)
        return dataclasses.replace(decision, seconds=decision.seconds - sum(waits))

    async def _turn(self) -> None:
        while True:
            # A second at a time, because the pause may be lifted.
            await self.sleep(min(self.paused_until - time.time(), 1))
            if self.paused_until <= time.time():
                await self.pace()
            if self.paused_until <= time.time():
                return

    def _hold_back(self, decision: JudgeDecision, tries: int) -> None:
        """Every call waits, since the others would only be refused too."""
        seconds = _backoff(tries) if decision.retry_after is None else decision.retry_after
        if seconds > LONGEST_PAUSE:
            wait = f"it asks for a wait of {seconds / 60:,.0f} minutes"
            self.give_up(dataclasses.replace(decision, reason=wait))
            raise asyncio.CancelledError
        self.pause(time.time() + seconds)

    def _count(self, decision: JudgeDecision) -> None:
        if decision.cause in FATAL:
            self.give_up(decision)
        elif decision.cause and decision.cause not in NO_CALL:
            self.in_a_row += 1
            if self.in_a_row >= (HARD_CASES_IN_A_ROW if decision.cause in HARD_CASES else IN_A_ROW):
                self.give_up(decision)
        elif decision.score is not None and decision.calls:
            self.in_a_row = 0


def _backoff(tries: int) -> float:
    return float(FIRST_BACKOFF * 2 ** (tries - 1) * random.uniform(1, 1.5))
