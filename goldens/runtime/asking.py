"""Asking the application and scoring its answers, as often as a run needs."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from goldens.runtime.application import Content, answer_of, answered
from goldens.runtime.comparisons import Plan
from goldens.runtime.judging import Spent, score
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.engine.failures import FAULTS
from metrics.judge.engine.reading import passes


class ScoredAnswer(NamedTuple):
    text: str
    decision: JudgeDecision
    passed: bool | None  # none if the judge gave no score


def verdict_of(plan: Plan, decision: JudgeDecision) -> bool | None:
    if decision.score is None:
        return None
    return passes(decision.score, plan["threshold"]) and not decision.vetoed


class Asker:
    """Keeps every answer of a run, by golden.

    It asks in one event loop, because an async client belongs to the loop in which it was first
    used.
    """

    def __init__(
        self,
        plan: Plan,
        goldens: Mapping[str, Content],
        application: Callable[[Any], Any],
        spent: Spent,
    ) -> None:
        self.plan, self.goldens, self.application, self.spent = plan, goldens, application, spent
        self.answers: dict[str, list[ScoredAnswer]] = {name: [] for name in goldens}
        self.runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    def ask(self, count: int, only: Collection[str] | None = None) -> dict[str, list[bool]]:
        """Ask until each input has `count` answers. Stops early if the judge is down."""
        names = self.goldens if only is None else only
        while short := [name for name in names if len(self.answers[name]) < count]:
            if self._judge_is_down():
                break
            new = {n: answered(self.application, self.goldens[n], self.runner.run) for n in short}
            for name, decision in score(self.plan, new, self.spent).items():
                passed = verdict_of(self.plan, decision)
                self.answers[name].append(ScoredAnswer(answer_of(new[name]), decision, passed))
        return self.verdicts()

    def verdicts(self) -> dict[str, list[bool]]:
        return {
            name: [answer.passed for answer in answers if answer.passed is not None]
            for name, answers in self.answers.items()
        }

    def decisions(self) -> list[tuple[str, JudgeDecision]]:
        return [(name, each.decision) for name, all_ in self.answers.items() for each in all_]

    def _judge_is_down(self) -> bool:
        last = [answers[-1].decision for answers in self.answers.values() if answers]
        return 2 * sum(decision.cause in FAULTS for decision in last) > len(last)
