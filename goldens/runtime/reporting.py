"""Telling `deepeval test run` the outcome. It gets one test case, and no input or answer."""

from contextlib import suppress
from typing import Any

from deepeval import assert_test, on_test_run_end
from deepeval.metrics import BaseMetric
from deepeval.test_case import LLMTestCase
from deepeval.utils import get_is_running_deepeval

from goldens.runtime.summary import RunSummary


class ReleaseOutcome(BaseMetric):
    threshold = 1.0
    __name__ = "Release checks"

    def __init__(self, passed: bool, reason: str) -> None:
        self.passed, self.said = passed, reason

    def measure(self, test_case: Any, *args: Any, **options: Any) -> float:
        self.score, self.success, self.reason = float(self.passed), self.passed, self.said
        return self.score

    async def a_measure(self, test_case: Any, *args: Any, **options: Any) -> float:
        return self.measure(test_case)

    def is_successful(self) -> bool:
        return self.passed


def report(summary: RunSummary) -> None:
    """Also has the summary printed again, below DeepEval's own closing lines."""
    if not get_is_running_deepeval():
        return
    passed = not summary.failures
    outcome = "All checks passed." if passed else "A check failed."
    with suppress(AssertionError):  # the test says itself what failed
        case = LLMTestCase(name=summary.title, input=summary.title, actual_output=outcome)
        assert_test(case, [ReleaseOutcome(passed, outcome)], run_async=False)
    on_test_run_end(summary.show)
