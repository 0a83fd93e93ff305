"""An improvement's model calls.

Each wording is stored as a judge and scored by an ordinary run. Judges with the same definition
share their scores, so nothing is paid for again after a crash, or once a proposal is accepted.
"""

import asyncio
import secrets
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.db import connections, transaction
from django.db.models import F, QuerySet

from accounts.projects import lock_project
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.leases import Lease, LeaseLost
from metrics.diagnostics.improving.material import GoldCase, Material, Opinion, OverBudget, Wording
from metrics.diagnostics.improving.plans import definition_of, price_of, spec_of, still_to_score
from metrics.diagnostics.improving.writing import RewriteSchema
from metrics.diagnostics.models import Improvement
from metrics.judge.definitions import DEEPEVAL
from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decide import storable
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.engine.definition import JudgeDefinition
from metrics.judge.engine.failures import FAULTS, Unscored
from metrics.judge.engine.hashing import digest
from metrics.judge.judges import add_proposal
from metrics.judge.models import Judge
from metrics.judge.pasted_keys import key_for
from metrics.runs import run_worker, runs
from metrics.runs.attempts import Attempts
from metrics.runs.leases import book_turn, is_spent
from metrics.runs.models import Run, Score
from metrics.runs.progress import described
from metrics.runs.scores import reasons_of, scores_of

POLL_SECONDS = 0.2
MOST_AT_ONCE = 32
LONGEST_REPLY = 50_000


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
    """`Models` for one improvement, whose lease this worker holds."""

    def __init__(
        self, improvement: Improvement, material: Material, lease: Lease, stopping: threading.Event
    ) -> None:
        self.own, self.material, self.lease, self.stopping = improvement, material, lease, stopping
        self._given_up: set[Judge] = set()
        self._dearest_score = self._dearest_rewrite = 0.0
        if improvement.run:  # left by the last worker
            self._see_through(improvement.run)

    def begin(self, stage: str) -> None:
        running(self.own).update(stage=stage)

    def judge(self, wording: Wording, cases: list[GoldCase]) -> list[Opinion]:
        scorer, ids = self._scorer(wording), [case.pk for case in cases]
        if scorer not in self._given_up and (needed := still_to_score(scorer, cases)):
            run = self._see_through(self._start(scorer, needed))
            if still_to_score(scorer, needed):
                self._stop_unless_the_wording_failed(run)
                self._given_up.add(scorer)  # its remaining cases count as unscored
        scores, reasons = scores_of(scorer).scored, reasons_of(scorer, ids)
        return [Opinion(scores.get(pk), reasons.get(pk, "")) for pk in ids]

    def write(self, prompt: str) -> str:
        own = self.own
        asked = digest([own.writer.as_model().model_dump(mode="json"), prompt])
        if paid := own.judge.paid_replies.filter(asked=asked).first():
            return paid.text
        self._budget_left(self._dearest_rewrite)
        reply = self._rewritten(prompt)
        self._dearest_rewrite = max(self._dearest_rewrite, reply.cost or 0)
        text = "" if reply.value is None else reply.reason
        with transaction.atomic():
            self._count(1, reply.cost or 0)
            # Store nothing after a cancellation: the reply could quote a case erased since then.
            if running(own).exists():
                own.judge.paid_replies.create(asked=asked, text=text)
        return text

    def leaves_enough_to_test(self, wording: Wording) -> bool:
        judge, material, budget = self.own.judge, self.material, self.own.budget
        if budget is None:
            return True
        test = material.test if material.can_show_a_gain else []
        needed = price_of(judge, wording, [*material.choose, *test]) or 0
        needed += price_of(judge, material.start, still_to_score(judge, test)) or 0
        return self.own.spent + needed <= budget

    def _scorer(self, wording: Wording) -> Judge:
        judge = self.own.judge
        if wording == self.material.start:
            return judge
        definition = digest(definition_of(judge, wording).model_dump(mode="json"))
        with transaction.atomic():
            lock_project(judge.project)
            self._check()
            known = judge.project.judges.filter(hash=definition, policy=judge.policy).first()
            return known or add_proposal(judge.project, spec_of(judge, wording), "trial")

    def _start(self, scorer: Judge, cases: list[GoldCase]) -> Run:
        """Waits for any other run of this judge."""
        own, budget = self.own, self._budget_left(self._dearest_score)
        chosen = own.project.cases.filter(pk__in=[case.pk for case in cases])
        scope = runs.Scope(subset=runs.Subset(f"the cases of improvement {own.number}", chosen))
        while True:
            with suppress(Conflict), transaction.atomic():
                lock_project(own.project)
                self._check()
                run = runs.start_run(scorer, scope=scope, budget=budget)
                running(own).update(run=run)
                return run
            self.stopping.wait(POLL_SECONDS)

    def _see_through(self, run: Run) -> Run:
        """Work on the run beside any other workers, and add its cost to the improvement's."""
        name = f"improvement-{secrets.token_hex(8)}"
        while run.state == Run.State.RUNNING:
            self._check()
            run_worker.work(run.pk, run.judge_id, name, MOST_AT_ONCE, self.stopping)
            run.refresh_from_db()
        self._dearest_score = max(self._dearest_score, run.dearest)
        with transaction.atomic():
            if Improvement.objects.filter(pk=self.own.pk, run=run).update(run=None):
                self._count(run.scores.count(), run.spent)
        self._check()
        return run

    def _stop_unless_the_wording_failed(self, run: Run) -> None:
        """A fault is not the wording's error, and skipping its case would bias the result."""
        if run.failed:
            raise Refused(f"The model gave no reply: {described(run.faults.latest('id'))}.")
        if is_spent(run):
            raise OverBudget
        if run.state != Run.State.STOPPED or not run.unscored or not run.judge.is_proposal:
            raise Refused(f"Its run {run.number} left cases without a score. {run.why}".strip())

    def _rewritten(self, prompt: str) -> Score:
        writer = self.own.writer
        model = writer.as_model()
        try:
            connection = Connection(model, key_for(writer, model), writer.timeout)
        except Unscored as failure:
            raise Refused(f"The model {writer.name} cannot be called: {failure}.") from None
        plain = JudgeDefinition(name="writer", model=model, fields=["input"], deepeval=DEEPEVAL)
        with asyncio.Runner() as runner, ThreadPoolExecutor(1) as database:
            loop = runner.get_loop()
            attempts = Rewriting(
                plain,
                connection,
                writer,
                lambda: loop.run_in_executor(database, book_turn, writer.pk),
            )
            call = loop.create_task(attempts.score({"input": prompt}))
            try:
                while not runner.run(asyncio.wait([call], timeout=POLL_SECONDS))[0]:
                    self._check()
            finally:
                call.cancel()
                runner.run(connection.close())
                database.submit(connections.close_all)
        fault = attempts.halt or attempts.fault
        if fault and (call.cancelled() or call.result().cause in FAULTS):
            raise Refused(f"The model {writer.name} gave no reply: {described(fault)}.")
        if call.cancelled():  # it lost the database
            raise LeaseLost
        return call.result()

    def _budget_left(self, next_call: float) -> float | None:
        own = self.own
        if own.budget is None:
            return None
        own.writer.refresh_from_db()
        if own.writer.input_price is None:
            raise Refused(f"The model {own.writer.name} has no prices now, so no budget holds.")
        if own.spent + next_call >= own.budget:
            raise OverBudget
        return own.budget - own.spent

    def _count(self, calls: int, cost: float) -> None:
        self.own.spent += cost
        row = Improvement.objects.filter(pk=self.own.pk)
        row.update(calls=F("calls") + calls, spent=F("spent") + cost)

    def _check(self) -> None:
        """Give up if it was cancelled, another worker took it, or this worker is stopping."""
        self.lease.check()
        if self.stopping.is_set() or not running(self.own).exists():
            raise LeaseLost


def running(improvement: Improvement) -> QuerySet[Improvement]:
    return Improvement.objects.filter(pk=improvement.pk, state=Run.State.RUNNING)
