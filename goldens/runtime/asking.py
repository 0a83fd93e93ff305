"""Asking the application and scoring its answers, as often as a run needs."""

import traceback
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from goldens.runtime.application import Application, Content, answer_of, fields_judged
from goldens.runtime.comparisons import Plan
from goldens.runtime.judging import Spent, score
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.engine.failures import FAULTS
from metrics.judge.engine.reading import passes


class ScoredAnswer(NamedTuple):
    text: str
    decision: JudgeDecision
    passed: bool | None  # none if the judge gave no score
    crashed: bool = False  # the application gave no answer, and `decision` has its error


def verdict_of(plan: Plan, decision: JudgeDecision) -> bool | None:
    if decision.score is None:
        return None
    return passes(decision.score, plan["threshold"]) and not decision.vetoed


def _crash(error: BaseException) -> ScoredAnswer:
    place = traceback.extract_tb(error.__traceback__)[-1]
    said = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}: {error}"
    return ScoredAnswer("", JudgeDecision(reason=said), passed=False, crashed=True)


class Asker:
    """Keeps one judge's verdicts on every answer of a run, by golden."""

    def __init__(
        self,
        plan: Plan,
        goldens: Mapping[str, Content],
        application: Application,
        spent: Spent,
    ) -> None:
        self.plan, self.goldens, self.application, self.spent = plan, goldens, application, spent
        if fields_judged(plan) == {"retrieval_context"}:
            # With the old passages kept, nothing of the application's would be judged.
            self.goldens = {name: g | {"retrieval_context": None} for name, g in goldens.items()}
        self.answers: dict[str, list[ScoredAnswer]] = {name: [] for name in goldens}

    def ask(self, count: int, only: Collection[str] | None = None) -> dict[str, list[bool]]:
        """Ask until each input has `count` answers. Stops early if the judge is down."""
        names = self.goldens if only is None else only
        while short := [name for name in names if len(self.answers[name]) < count]:
            if self._judge_is_down():
                break
            had = {name: len(self.answers[name]) for name in short}
            results = self.application.answers({n: self.goldens[n] for n in short}, had)
            new = {}
            for name, result in results.items():
                if isinstance(result, BaseException):
                    self.answers[name].append(_crash(result))
                else:
                    new[name] = result
            for name, decision in score(self.plan, new, self.spent).items():
                passed = verdict_of(self.plan, decision)
                self.answers[name].append(ScoredAnswer(answer_of(new[name]), decision, passed))
        return self.verdicts()

    def scored(self, name: str) -> list[ScoredAnswer]:
        return [answer for answer in self.answers[name] if answer.passed is not None]

    def verdicts(self) -> dict[str, list[bool]]:
        return {name: [bool(each.passed) for each in self.scored(name)] for name in self.answers}

    def decisions(self) -> list[tuple[str, JudgeDecision]]:
        return [(n, a.decision) for n, each in self.answers.items() for a in each if not a.crashed]

    def crashes(self) -> dict[str, str]:
        """The last error of each input that had one."""
        return {n: a.decision.reason for n, each in self.answers.items() for a in each if a.crashed}

    def _judge_is_down(self) -> bool:
        last = [answers[-1].decision for answers in self.answers.values() if answers]
        return 2 * sum(decision.cause in FAULTS for decision in last) > len(last)
