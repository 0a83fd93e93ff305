"""The checks that call the judge: of the application's new answers, and of the judge itself."""

import json
import os
import pkgutil
from collections.abc import Collection
from pathlib import Path

from goldens.runtime.asking import Asker, verdict_of
from goldens.runtime.baseline import BASELINE_ANSWERS, against, record, recorded
from goldens.runtime.comparisons import (
    MOST_ANSWERS,
    Plan,
    chance_of_so_many,
    compare,
    could_alarm,
    drift,
    errs_as_calibrated,
)
from goldens.runtime.judging import Spent, score
from goldens.runtime.power import drop_in_words, smallest_drop
from goldens.runtime.summary import (
    RunSummary,
    answer_in_words,
    cost_in_words,
    fallen,
    listed,
    one_line,
)
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.engine.failures import FAULTS

NEEDS_A_RECORD = 0.0001  # the p-value at which the application is clearly better than the goldens
FEWEST_JUDGED = 0.9  # the share of a baseline's answers that the judge must have scored


class JudgedChecks:
    def __init__(
        self, folder: Path, plan: Plan, summary: RunSummary, *, merge: bool, in_ci: bool
    ) -> None:
        self.plan, self.summary, self.merge, self.in_ci = plan, summary, merge, in_ci
        self.fail, self.warn = summary.failures.append, summary.warnings.append
        self.goldens = {g["name"]: g for g in json.loads((folder / "goldens.json").read_bytes())}
        self.asked = {q["golden"]: q for q in plan["questions"] if q["merge_gate"] or not merge}
        self.file = folder / "baseline.json"
        self.own = recorded(self.file, plan) if plan["stated_baseline"] is None else {}
        self.spent = Spent()
        self.judge_works = True  # false after errors that only `on_judge_error: open` lets pass
        application = pkgutil.resolve_name(os.environ["GOLDSMITH_APPLICATION"])
        goldens = {name: self.goldens[name] for name in self.asked}
        self.asker = Asker(plan, goldens, application, self.spent)

    def run(self) -> None:
        # A baseline of one answer an input is from an earlier release's test.
        lacking = [name for name in self.asked if self.own.get(name, (0, 0))[1] <= 1]
        lacking = lacking if self.plan["stated_baseline"] is None else []
        with self.asker.runner:
            self._check_pass_rate()
            self._check_regression_goldens()
            self._check_first_answers()
            self._check_scores(self.asker.decisions(), self._marked("must_pass", "regression"))
            may_record = bool(lacking) and not self.in_ci
            if not self.merge or (may_record and not self.summary.failures):
                self._check_drift()
            if lacking and not self.summary.failures:
                (self._record_baseline if may_record else self._ask_for_baseline)(lacking)
        if not self.summary.failures:
            self._check_that_a_drop_would_show()
        if crashes := self.asker.crashes():
            lines = listed([one_line(f"{name}: {error}") for name, error in crashes.items()])
            self.warn(f"THE APPLICATION CRASHED, which counts as a failed answer:{lines}")
        answers = sum(map(len, self.asker.answers.values()))
        self.summary.findings.append(cost_in_words(answers, self.spent))

    def _baseline(self) -> Plan:
        return against(self.plan, self.own, self.asked)

    def _marked(self, *marks: str) -> set[str]:
        return {name for name, question in self.asked.items() if any(map(question.get, marks))}

    def _scored(self) -> set[str]:
        return {name for name, verdicts in self.asker.verdicts().items() if verdicts}

    def _check_pass_rate(self) -> None:
        baseline = self._baseline()
        found = compare(baseline, self.asker.ask)
        power = drop_in_words(smallest_drop(baseline, self._scored()))
        self.summary.findings += [found.sentence, f"A run like this one {power}."]
        if found.alarm:
            self.fail(f"QUALITY DROPPED.\n{fallen(baseline, self.asker)}{found.sentence}")

    def _check_regression_goldens(self) -> None:
        """After the pass rate, which these further answers to failing inputs would bias."""
        failing = sorted(self._marked("regression"))
        for count in range(1, MOST_ANSWERS + 1):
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

    def _check_drift(self) -> None:
        tune = {each["golden"]: self.goldens[each["golden"]] for each in self.plan["tune"]}
        rescored = score(self.plan, tune, self.spent)
        self._check_scores(list(rescored.items()))
        found = drift(self.plan, {n: verdict_of(self.plan, each) for n, each in rescored.items()})
        if found.alarm:
            self.fail(f"THE JUDGE DRIFTED. {found.sentence} Calibrate a new version.")
        else:
            self.summary.findings.append(f"On the goldens' own answers: {found.sentence}")

    def _ask_for_baseline(self, lacking: list[str]) -> None:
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

    def _record_baseline(self, lacking: list[str]) -> None:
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
        scored, must_pass = self._scored(), self._marked("must_pass")
        one_by_one = self._marked("must_pass", "regression") == self.asked.keys()
        return could_alarm(self._baseline(), scored) or (
            one_by_one and bool(must_pass) and must_pass <= scored
        )

    def _check_that_a_drop_would_show(self) -> None:
        if self._a_drop_would_show():
            return
        why = "Too few answers got a score."
        if not could_alarm(self._baseline(), self.asked):
            why = (
                "Too few inputs pass at the baseline. Check the judge's threshold, or release "
                f"more goldens. Then delete {self.file.name}, if there is one."
            )
        self.fail(f"CANNOT SEE A DROP: this run would pass even if every answer failed. {why}")
