"""An improvement's model calls. They keep to the budget and rate limits, and are cached."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from django.db import connections, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from goldsmith_core.errors import Refused
from labeling.cases.content import Content
from labeling.models.cases import Case
from metrics.diagnostics.improving.material import GoldCase, Material, Opinion, OverBudget, Wording
from metrics.diagnostics.improving.plans import definition_of, price_of, still_to_score
from metrics.diagnostics.improving.writing import RewriteSchema
from metrics.diagnostics.models import Improvement, PaidReply
from metrics.judge.definitions import DEEPEVAL
from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decide import storable
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.engine.definition import JudgeDefinition
from metrics.judge.engine.failures import FAULTS, ErrorCause, Unscored
from metrics.judge.engine.hashing import digest
from metrics.judge.models import Policy, Run, Score
from metrics.judge.pasted_keys import key_for
from metrics.runs import leases
from metrics.runs.attempts import Attempts
from metrics.runs.progress import described
from metrics.runs.scores import reasons_of, scores_of
from metrics.runs.workers import SILENCE

SYNC_SECONDS = 0.5
MOST_AT_ONCE = 32
LONGEST_REPLY = 50_000


class NoLongerHeld(Exception):
    """The improvement was cancelled, another worker took it, or this worker is stopping."""


class Rewriting(Attempts):
    """Calls the writing model with a judge's retries. Its reply is the decision's `reason`."""

    async def _once(self, content: Mapping[str, object]) -> JudgeDecision:
        await self._turn()
        try:
            reply = await self.connection.ask(str(content["input"]), RewriteSchema)
        except Unscored as failure:
            detail = storable(self.connection, failure.detail)
            return JudgeDecision(
                cause=failure.cause, reason=detail, retry_after=failure.retry_after
            )
        text = self.connection.without_key(reply.text)[:LONGEST_REPLY].replace("\0", "")
        return JudgeDecision(
            score=1.0,
            reason=text.encode(errors="replace").decode(),
            calls=1,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
        )


class PaidModels:
    """`Models` for one improvement. The event loop runs only between visits to the database."""

    def __init__(
        self, improvement: Improvement, material: Material, stopping: threading.Event
    ) -> None:
        self.improvement, self.material, self.stopping = improvement, material, stopping
        self.stage = ""
        self._known: dict[str, dict[int | None, Opinion]] = {}
        self._connections: dict[str, Connection] = {}
        self._dearest: dict[str, float] = {}

    def __enter__(self) -> "PaidModels":
        self._exit = ExitStack()
        self._loop = self._exit.enter_context(asyncio.Runner())
        self._bookings = self._exit.enter_context(ThreadPoolExecutor(1))
        return self

    def __exit__(self, *error: object) -> None:
        with self._exit:
            for connection in self._connections.values():
                self._loop.run(connection.close())
            self._bookings.submit(connections.close_all).result()

    def judge(self, wording: Wording, cases: list[GoldCase]) -> list[Opinion]:
        judge = self.improvement.judge
        assert judge.policy
        definition = definition_of(judge, wording)
        asked = digest(definition.model_dump(mode="json"))
        known = self._replies(asked, is_the_judges_own=wording == self.material.start)
        if needed := [case.pk for case in cases if case.pk not in known]:
            contents = Case.objects.values_list("content", flat=True)
            attempts = self._attempts(Attempts, definition, judge.policy)
            self._call(attempts, asked, deque(needed), lambda pk: contents.get(pk=pk))
            if attempts.halt and wording == self.material.start:
                raise Refused(f"{judge} gave no score many times in a row ({attempts.halt.cause}).")
        # After many errors in a row the calls stop, and the remaining cases count as unscored.
        return [known.setdefault(case.pk, Opinion(None)) for case in cases]

    def write(self, prompt: str) -> str:
        writer = self.improvement.writer
        model = writer.as_model()
        asked = digest([model.model_dump(mode="json"), prompt])
        if None not in (known := self._replies(asked)):
            plain = JudgeDefinition(name="writer", model=model, fields=["input"], deepeval=DEEPEVAL)
            attempts = self._attempts(Rewriting, plain, writer)
            self._call(attempts, asked, deque([None]), lambda _: {"input": prompt})
        return "" if known[None].score is None else known[None].reason

    def leaves_enough_to_test(self, wording: Wording) -> bool:
        judge, material, budget = self.improvement.judge, self.material, self.improvement.budget
        if budget is None:
            return True
        test = material.test if material.can_show_a_gain else []
        needed = price_of(judge, wording, [*material.choose, *test]) or 0
        needed += price_of(judge, material.start, still_to_score(judge, test)) or 0
        return self.improvement.spent + needed <= budget

    def _replies(self, asked: str, is_the_judges_own: bool = False) -> dict[int | None, Opinion]:
        if asked not in self._known:
            rows = self.improvement.judge.paid_replies.filter(asked=asked)
            known = {pk: Opinion(s, t) for pk, s, t in rows.values_list("case", "score", "text")}
            self._known[asked] = known | (self._stored_scores() if is_the_judges_own else {})
        return self._known[asked]

    def _stored_scores(self) -> dict[int | None, Opinion]:
        judge, material = self.improvement.judge, self.material
        scores, reasons = scores_of(judge), reasons_of(judge, [c.pk for c in material.learn])
        return {
            case.pk: Opinion(scores.scored.get(case.pk), reasons.get(case.pk, ""))
            for case in (*material.learn, *material.choose, *material.test)
            if case.pk in scores.scored or case.pk in scores.unscored
        }

    def _attempts(self, kind: type[Attempts], asks: JudgeDefinition, policy: Policy) -> Attempts:
        if kind.__name__ not in self._connections:
            try:
                made = Connection(asks.model, key_for(policy, asks.model), policy.timeout)
            except Unscored as failure:
                raise Refused(f"Under the policy {policy.name}: {failure}.") from None
            self._connections[kind.__name__] = made
        loop = self._loop.get_loop()
        return kind(
            asks,
            self._connections[kind.__name__],
            policy,
            lambda: loop.run_in_executor(self._bookings, leases.book_turn, policy.pk),
        )

    def _call(
        self,
        attempts: Attempts,
        asked: str,
        waiting: deque[int | None],
        content_of: Callable[[Any], Content],
    ) -> None:
        in_flight: dict[asyncio.Task[Score], int | None] = {}
        decided: dict[int | None, Score] = {}
        slots, synced, kind = 0, 0.0, type(attempts).__name__
        try:
            while in_flight or (waiting and not attempts.closing.is_set()):
                if time.monotonic() - synced >= SYNC_SECONDS:
                    self._store(attempts, asked, decided)
                    slots = self._slots(attempts, len(waiting), len(in_flight))
                    synced = time.monotonic()
                while waiting and len(in_flight) < slots and not attempts.closing.is_set():
                    if not self._fits_the_budget(kind, len(in_flight)):
                        if in_flight:
                            break
                        raise OverBudget
                    call = attempts.score(content_of(pk := waiting.popleft()))
                    in_flight[self._loop.get_loop().create_task(call)] = pk
                for task in self._loop.run(_first_done(list(in_flight))):
                    pk = in_flight.pop(task)
                    if not task.cancelled():
                        self._take(attempts, pk, task.result(), decided)
        finally:
            for task in in_flight:
                task.cancel()
            self._loop.run(_all_done(list(in_flight)))
            leases.release_slots(self.improvement.holder)
            self._store(attempts, asked, decided)
        if attempts.halt and attempts.halt.cause in FAULTS:
            raise Refused(f"Under the policy {attempts.policy.name}: {described(attempts.halt)}.")
        if attempts.closing.is_set() and not attempts.halt:  # it lost the database
            raise NoLongerHeld

    def _take(
        self, attempts: Attempts, pk: int | None, score: Score, decided: dict[int | None, Score]
    ) -> None:
        kind, cost = type(attempts).__name__, score.cost or 0
        self.improvement.spent += cost
        self._dearest[kind] = max(self._dearest.get(kind, 0), cost)
        if score.cause in FAULTS:
            # Stop: a fault is not the wording's error, and skipping the case would bias the result.
            attempts.give_up(attempts.fault or JudgeDecision(cause=ErrorCause(score.cause)))
        else:
            decided[pk] = score

    def _fits_the_budget(self, kind: str, in_flight: int) -> bool:
        """Assumes each call costs the most seen so far. The first call of a kind goes alone."""
        budget, spent = self.improvement.budget, self.improvement.spent
        if budget is None:
            return True
        if kind not in self._dearest:
            return not in_flight and spent < budget
        return spent + (in_flight + 1) * self._dearest[kind] <= budget

    def _slots(self, attempts: Attempts, waiting: int, using: int) -> int:
        pause, attempts.new_pause = attempts.new_pause, None
        most = min(MOST_AT_ONCE, waiting + using)
        report = leases.WorkerReport(most=most, using=using, paused_until=pause)
        own = self.improvement
        allocation = leases.hold_slots(attempts.policy.pk, own.judge, own.holder, report)
        attempts.follow(allocation.policy)
        if own.budget is not None and allocation.policy.input_price is None:
            raise Refused(
                f"The policy {attempts.policy.name} has no prices now, so no budget holds."
            )
        return allocation.slots

    def _store(self, attempts: Attempts, asked: str, decided: dict[int | None, Score]) -> None:
        """Store the new replies, renew this worker's lease, and record the progress."""
        own, replies = (
            self.improvement,
            {pk: Opinion(s.value, s.reason) for pk, s in decided.items()},
        )
        decided.clear()
        with transaction.atomic():
            is_held = held(own).update(
                calls=F("calls") + len(replies),
                spent=own.spent,
                stage=f"{self.stage} {attempts.trouble()}".strip(),
                held_until=timezone.now() + SILENCE,
            )
            # Store nothing after a cancellation: the replies could quote a case erased since then.
            PaidReply.objects.bulk_create(
                PaidReply(judge=own.judge, asked=asked, case_id=pk, score=r.score, text=r.reason)
                for pk, r in replies.items()
                if is_held
            )
        self._known[asked] |= replies
        if not is_held or self.stopping.is_set():
            raise NoLongerHeld


def held(improvement: Improvement) -> QuerySet[Improvement]:
    """Its row, as long as it is running and this worker holds it."""
    return Improvement.objects.filter(
        pk=improvement.pk, state=Run.State.RUNNING, holder=improvement.holder
    )


async def _first_done(tasks: list[asyncio.Task[Score]]) -> set[asyncio.Task[Score]]:
    if not tasks:
        await asyncio.sleep(SYNC_SECONDS)
        return set()
    done, _ = await asyncio.wait(tasks, timeout=SYNC_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    return done


async def _all_done(tasks: list[asyncio.Task[Score]]) -> None:
    await asyncio.gather(*tasks, return_exceptions=True)
