"""Paces one worker's calls for a run. For when a run stops, see `engine.retries_and_stops`."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from django.db import Error as DatabaseError

from labeling.cases.content import Content
from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decide import decide
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.engine.definition import JudgeDefinition
from metrics.judge.engine.failures import FAULTS, ErrorCause
from metrics.judge.engine.retries_and_stops import Tries
from metrics.judge.models import Policy
from metrics.judge.sample_case import made_up_case
from metrics.judge.tokens import usual_tokens
from metrics.runs.models import Score
from metrics.runs.progress import described, stopped_by

SLOW_SECONDS = 20


class Attempts(Tries):
    def __init__(
        self,
        definition: JudgeDefinition,
        connection: Connection,
        policy: Policy,
        book_turn: Callable[[], Awaitable[tuple[bool, datetime]]],
    ) -> None:
        super().__init__(definition, connection)
        self.policy, self.paused_until = policy, policy.paused_until.timestamp()
        self.new_pause: datetime | None = None  # which the other workers have yet to hear of
        self.why = ""  # why the run has to stop
        self._book_turn, self._booking = book_turn, asyncio.Lock()
        self._heard_at: float | None = None  # the last outcome, or else the first request
        self._explaining = False

    async def score(self, content: Content) -> Score:
        """Score one case. If the run ends first, this is cancelled and the case stays pending."""
        try:
            decision = await self.decide(content)
        finally:
            self._heard_at = time.monotonic()
            if self.halt and not (self._explaining or self.refused_setting):
                self._explaining = True
                self.why = await self._explained(self.halt)
        if decision.cause == ErrorCause.UNSUPPORTED:
            raise asyncio.CancelledError
        return self._as_score(decision, content)

    @property
    def refused_setting(self) -> str:
        """The provider's message, if it refused a request setting. `run_worker` handles it."""
        return (
            described(self.halt) if self.halt and self.halt.cause == ErrorCause.UNSUPPORTED else ""
        )

    async def pace(self) -> None:
        if self.policy.per_minute:
            await self.sleep((await self._booked()).timestamp() - time.time())
        self._heard_at = self._heard_at or time.monotonic()

    def pause(self, until: float) -> None:
        super().pause(until)
        self.new_pause = datetime.fromtimestamp(self.paused_until, UTC)

    def follow(self, policy: Policy) -> None:
        """Take over the policy as it is stored now, whose pause may have been set or lifted."""
        self.policy = policy
        self.paused_until = (self.new_pause or policy.paused_until).timestamp()

    def trouble(self) -> str:
        """What is holding the calls up, for the run's page."""
        wait = self.paused_until - time.time()
        failed = f"A call failed: {described(self.fault)}. " if self.fault else ""
        if wait > 1:
            return f"{failed}The provider asked for a wait, so calls go on in {_span(wait)}."
        silence = time.monotonic() - (self._heard_at or time.monotonic())
        if not failed and silence > SLOW_SECONDS + 60 / (self.policy.per_minute or 60):
            limit = f"A call is given up after {self.policy.timeout:g} s."
            return f"The model has not answered for {_span(silence)}. {limit}"
        return failed.strip()

    async def _booked(self) -> datetime:
        async with self._booking:
            while True:
                try:
                    booked, moment = await self._book_turn()
                except DatabaseError:
                    # The case is not at fault, so nothing is stored. The next sweep retries it.
                    self.closing.set()
                    raise asyncio.CancelledError from None
                if booked:
                    return moment
                await self.sleep(min(moment.timestamp() - time.time(), 1))

    async def _explained(self, halt: JudgeDecision) -> str:
        if halt.cause in FAULTS:
            return stopped_by(self.policy, described(halt))
        problem = (
            f"The judge gave no score for {self.in_a_row} cases in a row ({halt.cause}), so the "
            "run stopped before spending more."
        )
        advice = "Change the judge or its model, or resume the run to go on as it is."
        asked = self.definition
        if asked.prompt and halt.cause == ErrorCause.UNCLEAR:
            return f"{problem} {advice}"  # the run shows the replies that are open
        # The reply on a real case may hint at a score that is sealed.
        trial = await decide(self.definition, self.connection, made_up_case(self.definition))
        if trial.cause and (trial.calls or asked.arguments):
            return f"{problem} On a made-up case it gave {described(trial)}. {advice}"
        return f"{problem} The replies are listed with the judge's scores. {advice}"

    def _as_score(self, decision: JudgeDecision, content: Content) -> Score:
        tokens = decision.input_tokens, decision.output_tokens
        # An endpoint that reports no usage must not slip past the budget.
        unreported = decision.calls and not any(tokens)
        charged = usual_tokens(self.definition, content) if unreported else tokens
        return Score(
            value=decision.score,
            stated=decision.stated,
            vetoed=decision.vetoed,
            cause=decision.cause or "",
            reason=decision.reason,
            model=decision.model,
            input_tokens=tokens[0],
            output_tokens=tokens[1],
            cost=self.policy.price_of(*charged),
            seconds=decision.seconds,
        )


def _span(seconds: float) -> str:
    return f"{seconds:.0f} seconds" if seconds < 90 else f"{seconds / 60:.0f} minutes"
