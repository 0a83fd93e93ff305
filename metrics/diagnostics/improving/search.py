"""The search for a better wording, and the test of the one that it ends with. No database."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from labeling.rubrics.spec import Example
from metrics.diagnostics.improving.material import (
    GoldCase,
    Material,
    Models,
    Opinion,
    OverBudget,
    Wording,
)
from metrics.diagnostics.improving.writing import Rewrite, case_line, read_rewrite, rewrite_prompt
from metrics.judge.briefing import LONGEST_FIELD, quoted
from metrics.judge.spec import MOST_EXAMPLES
from metrics.stats.comparison import LEVEL, Candidate, beats
from metrics.stats.thresholds import Judged, Limits, choose_threshold, passes

# What the writing model reads at a time.
BAD_SHOWN, GOOD_SHOWN, FOR_CONTRAST, MOST_CHARACTERS = 6, 4, 2, 24_000
EXAMPLES_AT_ONCE = 2
MOST_DOUBTS = 20


@dataclass(frozen=True)
class Tried:
    """A wording's result on the choosing part, at the threshold that costs least there."""

    wording: Wording
    result: Candidate
    cost: float


class Search:
    def __init__(self, material: Material, models: Models, seed: int = 0) -> None:
        self.material, self.models, self.random = material, models, random.Random(seed)
        self.best = self.start = self._on_choosing_cases(material.start)
        self.tried: list[Tried] = []
        self.over_budget = False
        self.unusable_replies = 0
        self._times_shown: Counter[GoldCase] = Counter()
        self._doubts: dict[GoldCase, str] = {}
        self._rejected: list[str] = []

    def attempt(self) -> bool:
        """Have the best wording rewritten once. Returns whether another attempt could help."""
        try:
            return self._attempt()
        except OverBudget:
            self.over_budget = True
            return False

    def doubted_gold(self) -> dict[GoldCase, str]:
        """Cases whose gold the writing model doubts, with its reasons.

        Other wordings must disagree with that gold too. Empty if the best wording is no better
        than passing or failing everything.
        """
        sides = (
            [c for c in self.material.choose if c.acceptable == side] for side in (True, False)
        )
        if not self.tried or self.best.cost >= min(map(self._cost, sides)):
            return {}
        cases = list(self._doubts)[:MOST_DOUBTS]
        try:
            for each in [self.start, *self.tried[-2:], self.best]:
                cases = list(self._misjudged(each, cases))
        except OverBudget:
            return {}
        return {case: self._doubts[case] for case in cases}

    def on_test_cases(self) -> tuple[Candidate, Candidate]:
        """Test the best wording and the original, at thresholds that were chosen on other cases."""
        new, old = (
            self._judged(each.wording, self.material.test) for each in (self.best, self.start)
        )
        return (
            Candidate(new, self.best.result.threshold),
            Candidate(old, self.start.result.threshold, chosen_on_gold=True),
        )

    def _attempt(self) -> bool:
        material, parent = self.material, self.best
        self._afford(parent.wording)
        if not (shown := self._cases_to_show(parent)):
            return False
        prompt = rewrite_prompt(
            material.rubric, material.false_pass_cost, parent.wording, shown, self._rejected
        )
        rewrite = read_rewrite(self.models.write(prompt), list(shown), parent.wording)
        self.unusable_replies += not rewrite.steps
        self._doubts |= rewrite.doubts
        for wording in self._wordings(parent, rewrite, list(shown)):
            if self.best.cost == 0 and self.best is not parent:
                break
            if all(wording != each.wording for each in [self.start, *self.tried]):
                self._afford(wording)
                self.tried.append(tried := self._on_choosing_cases(wording))
                self.best = tried if self._is_better(tried) else self.best
        self._rejected = rewrite.steps if self.best is parent else []
        return True

    def _afford(self, wording: Wording) -> None:
        if not self.models.leaves_enough_to_test(wording):
            raise OverBudget

    def _wordings(
        self, parent: Tried, rewrite: Rewrite, shown: list[GoldCase]
    ) -> Iterator[Wording]:
        """The new steps alone, then with new worked examples, which make each call cost more."""
        steps, examples = rewrite.steps or parent.wording.steps, parent.wording.examples
        yield Wording(steps, examples)
        taught = {each.case for each in [*examples, *self.material.rubric.examples]}
        new = [
            Example(case=case.key, band=case.band, why=next(iter(case.notes), ""))
            for case in rewrite.examples or self._misjudged(parent, shown)
            if case.key not in taught
            and case not in self._doubts
            and len(quoted(case.content)) <= LONGEST_FIELD
        ]
        yield Wording(steps, [*examples, *new[:EXAMPLES_AT_ONCE]][:MOST_EXAMPLES])

    def _is_better(self, tried: Tried) -> bool:
        """On a tie, new steps win if they do better on the learn part. With few labels, the
        choose part often has no error to fix."""
        best = self.best
        if tried.cost != best.cost or tried.wording.examples != best.wording.examples:
            return tried.cost < best.cost
        new, old = (self._misjudged(each, self.material.learn) for each in (tried, best))
        return self._cost(list(new)) < self._cost(list(old))

    def _cases_to_show(self, parent: Tried) -> dict[GoldCase, Opinion]:
        """The wording's errors. Those not yet shown come first, led by those that have notes."""
        wrong = self._misjudged(parent, self.material.learn)
        order = [case for case in wrong if case not in self._doubts]
        if not order:
            return {}
        self.random.shuffle(order)
        order.sort(key=lambda case: (self._times_shown[case], not case.notes))
        bad = [case for case in order if not case.acceptable][:BAD_SHOWN]
        good = [case for case in order if case.acceptable][:GOOD_SHOWN]
        right = [case for case in self.material.learn if case.acceptable and case not in wrong]
        good += self.random.sample(right, max(0, min(len(right), FOR_CONTRAST - len(good))))
        mixed = sorted(bad + good, key=lambda c: (good if c.acceptable else bad).index(c))
        shown: dict[GoldCase, Opinion] = {}
        size = 0
        for case, opinion in zip(mixed, self.models.judge(parent.wording, mixed), strict=True):
            size += len(case_line(0, case, opinion))
            if size <= MOST_CHARACTERS or not shown:
                shown[case] = opinion
        self._times_shown.update(shown.keys())
        return shown

    def _misjudged(self, tried: Tried, cases: list[GoldCase]) -> dict[GoldCase, Opinion]:
        """The cases judged wrongly at the wording's threshold or at the rubric's pass line. A poor
        judge's threshold may fail everything, hiding the bad answers that it scores highly."""
        lines = [tried.result.threshold, self.material.rubric.acceptable_from / 10]
        examples = {example.case for example in tried.wording.examples}
        cases = [case for case in cases if case.key not in examples]
        return {
            case: opinion
            for case, opinion in zip(cases, self.models.judge(tried.wording, cases), strict=True)
            if opinion.score is None or (passes(opinion.score, lines) != case.acceptable).any()
        }

    def _on_choosing_cases(self, wording: Wording) -> Tried:
        judged = self._judged(wording, self.material.choose)
        any_rates = Limits(self.material.false_pass_cost, 1.0, 1.0)
        threshold = choose_threshold(judged, any_rates, self.material.rubric.acceptable_from / 10)
        result = Candidate(judged, threshold)
        return Tried(wording, result, result.cost(self.material.false_pass_cost))

    def _judged(self, wording: Wording, cases: list[GoldCase]) -> Judged:
        return Judged(
            np.array([each.score for each in self.models.judge(wording, cases)], dtype=float),
            np.array([case.acceptable for case in cases], dtype=bool),
            np.array([case.group for case in cases], dtype=np.int64),
        )

    def _cost(self, errors: list[GoldCase]) -> float:
        return sum(1 if case.acceptable else self.material.false_pass_cost for case in errors)


def level_of(test: int) -> float:
    """Each test on the same groups gets half the level of the one before, as checks do."""
    return LEVEL * 0.5 ** (test - 1)


def shows_a_gain(new: Candidate, old: Candidate, false_pass_cost: float, test: int) -> bool:
    return beats(new, old, false_pass_cost, level_of(test))
