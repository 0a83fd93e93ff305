"""The checks that call the judge: of the application's new answers, and of the judge itself."""

import os
from collections.abc import Collection, Sequence
from contextlib import closing

from goldens.runtime.application import Application, input_key
from goldens.runtime.asking import Asker, verdict_of
from goldens.runtime.baseline import BASELINE_ANSWERS, against, record, recorded
from goldens.runtime.comparisons import (
    Plan,
    chance_of_so_many,
    compare,
    could_alarm,
    drift,
    errs_as_calibrated,
    regression_tries,
)
from goldens.runtime.criteria import Criterion
from goldens.runtime.judging import Spent, score
from goldens.runtime.power import drop_in_words, in_points, smallest_drop
from goldens.runtime.summary import (
    RunSummary,
    answer_in_words,
    cost_in_words,
    fallen,
    listed,
    one_line,
)
from goldens.runtime.timeout import seconds_allowed
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.engine.failures import FAULTS

NEEDS_A_RECORD = 0.0001  # the p-value at which the application is clearly better than the goldens
FEWEST_JUDGED = 0.9  # the share of a baseline's answers that the judge must have scored
HEADINGS = ["Judge", "Result", "Answers that pass", "Baseline", "p", "This run catches a fall of"]


def check_application(
    criteria: Sequence[Criterion], summary: RunSummary, *, merge: bool, in_ci: bool
) -> None:
    """Every judge passes a stage before any begins the next, so a failure records no baseline."""
    application = Application.named(os.environ["GOLDSMITH_APPLICATION"], seconds_allowed())
    spent = Spent()
    judges = [JudgeChecks(each, application, spent, summary, merge=merge) for each in criteria]
    tries = regression_tries(sum(len(judge.marked("regression")) for judge in judges))
    with closing(application):
        for judge in judges:
            judge.check_answers(tries)
        for judge in judges:
            if not merge or (judge.lacking and not in_ci and not summary.failures):
                judge.check_drift()
        for judge in [] if summary.failures else judges:
            if judge.lacking:
                (judge.ask_for_baseline if in_ci else judge.record_baseline)(judge.lacking)
    for judge in [] if summary.failures else judges:
        judge.check_that_a_drop_would_show()
    if len(judges) > 1:
        summary.table = [HEADINGS, *(judge.row() for judge in judges)]
    crashes = {
        input_key(judge.goldens[name]): one_line(f"{name}: {error}")
        for judge in judges
        for name, error in judge.asker.crashes().items()
    }
    if crashes:
        lines = listed(list(crashes.values()))
        summary.warnings.append(f"THE APPLICATION CRASHED, which counts as a failed answer:{lines}")
    summary.findings.append(cost_in_words(sum(map(len, application.replies.values())), spent))


class JudgeChecks:
    def __init__(
        self,
        criterion: Criterion,
        application: Application,
        spent: Spent,
        summary: RunSummary,
        *,
        merge: bool,
    ) -> None:
        self.criterion, self.summary, self.spent = criterion, summary, spent
        self.plan, self.goldens = plan, goldens = criterion.plan, criterion.goldens
        self.asked = {q["golden"]: q for q in plan["questions"] if q["merge_gate"] or not merge}
        self.file = criterion.folder / "baseline.json"
        is_measured = plan["stated_baseline"] is None
        self.own = recorded(self.file, plan) if is_measured else {}
        # A baseline of one answer an input is from an earlier release's test.
        self.lacking = [n for n in self.asked if is_measured and self.own.get(n, (0, 0))[1] <= 1]
        self.judge_works = True  # false after errors that only `on_judge_error: open` lets pass
        self.has_failed = False
        self.figures: list[str] = []
        self.asker = Asker(plan, {name: goldens[name] for name in self.asked}, application, spent)

    def fail(self, message: str) -> None:
        self.has_failed = True
        self.summary.failures.append(self.criterion.says(message))

    def warn(self, message: str) -> None:
        self.summary.warnings.append(self.criterion.says(message))

    def note(self, *findings: str) -> None:
        """With several judges, the table takes their place."""
        if not self.criterion.name:
            self.summary.findings += findings

    def row(self) -> list[str]:
        return [self.criterion.name, "FAILED" if self.has_failed else "passed", *self.figures]

    def check_answers(self, tries: int) -> None:
        self._check_pass_rate()
        self._check_regression_goldens(tries)
        self._check_first_answers()
        self._check_scores(self.asker.decisions(), self.marked("must_pass", "regression"))

    def _baseline(self) -> Plan:
        return against(self.plan, self.own, self.asked)

    def marked(self, *marks: str) -> set[str]:
        return {name for name, question in self.asked.items() if any(map(question.get, marks))}

    def _scored(self) -> set[str]:
        return {name for name, verdicts in self.asker.verdicts().items() if verdicts}

    def _check_pass_rate(self) -> None:
        baseline = self._baseline()
        found = compare(baseline, self.asker.ask)
        drop = smallest_drop(baseline, self._scored())
        self.note(found.sentence, f"A run like this one {drop_in_words(drop)}.")
        catches = "unreliable" if drop is None else in_points(drop)
        self.figures = [found.passed, found.baseline, f"{found.chance:.2g}", catches]
        if found.alarm:
            self.fail(f"QUALITY DROPPED.\n{fallen(baseline, self.asker)}{found.sentence}")

    def _check_regression_goldens(self, tries: int) -> None:
        """After the pass rate, which these further answers to failing inputs would bias."""
        failing = sorted(self.marked("regression"))
        for count in range(1, tries + 1):
            verdicts = self.asker.ask(count, failing)
            failing = [name for name in failing if not any(verdicts[name])]
        for name in failing:
            if not (answers := self.asker.scored(name)):
                continue
            case, (passed, of) = self.asked[name]["regression"], self.own.get(name, (0, 0))
            said = f"on all {len(answers)} tries, {answer_in_words(case['name'], answers[0])}"
            # A judge that fails the good answer to this input might fail any.
            if case["misjudged"] == "false_fail" and 2 * passed <= of:
                self.warn(f"NOT GUARDED, since the judge fails its good answer too: {said}")
            else:
                self.fail(f"REGRESSION: {said}")

    def _check_first_answers(self) -> None:
        for name, question in self.asked.items():
            for first in self.asker.scored(name)[:1]:
                if question["must_pass"] and not first.passed:
                    self.fail(f"MUST PASS, but {answer_in_words(name, first)}")
                if first.decision.vetoed:
                    self.fail(f"VETOED: {answer_in_words(name, first)}")

    def _check_scores(
        self, decisions: list[tuple[str, JudgeDecision]], needed: Collection[str] = ()
    ) -> None:
        """Fail on judge errors, except rare ones: those would fail nearly every large run."""
        errors = [(name, decision) for name, decision in decisions if decision.cause]
        if not errors:
            return
        scored = {name for name, decision in decisions if not decision.cause}
        are_usual = (
            FAULTS.isdisjoint(decision.cause for _, decision in errors)
            and all(name in scored or name not in needed for name, _ in errors)
            and errs_as_calibrated(self.plan, len(errors), len(decisions))
        )
        self.judge_works &= are_usual
        lines = listed([one_line(f"{name}: {d.cause} ({d.reason})") for name, d in errors])
        say = self.warn if are_usual or self.plan["on_judge_error"] == "open" else self.fail
        say(f"JUDGE ERROR, not a failure of quality: {len(errors):,} unscored.{lines}")

    def check_drift(self) -> None:
        tune = {each["golden"]: self.goldens[each["golden"]] for each in self.plan["tune"]}
        rescored = score(self.plan, tune, self.spent)
        self._check_scores(list(rescored.items()))
        found = drift(self.plan, {n: verdict_of(self.plan, each) for n, each in rescored.items()})
        if found.alarm:
            self.fail(f"THE JUDGE DRIFTED. {found.sentence} Calibrate a new version.")
        else:
            self.note(f"On the goldens' own answers: {found.sentence}")

    def ask_for_baseline(self, lacking: list[str]) -> None:
        """In CI, where the file would be lost."""
        rest = {name: each for name, each in self.asker.verdicts().items() if name not in self.own}
        advice = f"Run this test once outside CI, and commit {self.file.name}."
        if chance_of_so_many(self.plan, rest) <= NEEDS_A_RECORD:
            self.fail(
                "BASELINE TOO LOW. The application does far better than the goldens' answers, "
                f"so a drop would go unseen. {advice}"
            )
        else:
            self.warn(
                f"NO BASELINE for {len(lacking):,} inputs, so a drop is hard to see. {advice}"
            )

    def record_baseline(self, lacking: list[str]) -> None:
        verdicts = self.asker.ask(BASELINE_ANSWERS if self.judge_works else 1, lacking)
        answers = [answer for name in lacking for answer in self.asker.answers[name]]
        judged = sum(answer.passed is not None and not answer.crashed for answer in answers)
        wanted = max(len(answers), BASELINE_ANSWERS * len(lacking))
        if not self.judge_works or judged < FEWEST_JUDGED * wanted:
            self.warn("NO BASELINE was recorded, because too many answers got no score.")
            return
        new = self.own | {name: (sum(verdicts[name]), len(verdicts[name])) for name in lacking}
        baseline = against(self.plan, new, self.asked)
        if baseline is self.plan:
            self.warn("NO BASELINE was recorded, because too few answers passed to show a drop.")
            return
        self.own = new
        if self._a_drop_would_show():
            record(self.file, self.plan, new)
            self.warn(
                f"BASELINE RECORDED for {len(lacking):,} inputs. Commit {self.file}. With it, a "
                f"run {drop_in_words(smallest_drop(baseline, self.asked))}."
            )

    def _a_drop_would_show(self) -> bool:
        """By the pass rate, or because each input fails the test on its own."""
        scored, must_pass = self._scored(), self.marked("must_pass")
        one_by_one = self.marked("must_pass", "regression") == self.asked.keys()
        return could_alarm(self._baseline(), scored) or (
            one_by_one and bool(must_pass) and must_pass <= scored
        )

    def check_that_a_drop_would_show(self) -> None:
        if self._a_drop_would_show():
            return
        why = "Too few answers got a score."
        if not could_alarm(self._baseline(), self.asked):
            why = (
                "Too few inputs pass at the baseline. Check the judge's threshold, or release "
                f"more goldens. Then delete {self.file.name}, if there is one."
            )
        self.fail(f"CANNOT SEE A DROP: this run would pass even if every answer failed. {why}")
