"""Checks an application, and the judge that checks it, against this release.

    GOLDSMITH_APPLICATION=my_app:answer deepeval test run THIS_FILE

README.md says more. Goldsmith wrote this folder, and this test fails if any of it is edited.
"""

import hashlib
import importlib
import json
import os
import pkgutil
import sys
import types
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import pytest

HERE = Path(__file__).resolve().parent
PLAN = json.loads((HERE / "judge.json").read_bytes())
GOLDENS = {golden["name"]: golden for golden in json.loads((HERE / "goldens.json").read_bytes())}
SCOPE = os.environ.get("GOLDSMITH_SCOPE", "all")
ASKED = [question for question in PLAN["questions"] if SCOPE != "merge" or question["merge_gate"]]
NAMES = dict.fromkeys(question["golden"] for question in ASKED)
MUST_PASS = [question["golden"] for question in ASKED if question["must_pass"]]
HAS_VETOES = any(member["definition"]["vetoes"] for member in PLAN["members"])
RECORD = HERE / "baseline.json"
NEEDS_A_RECORD = 0.0001  # the p-value at which the application is clearly better than the goldens

# The application, and a team's own metric, are imported from where the test is run.
sys.path.insert(0, str(Path.cwd()))

pytestmark = pytest.mark.skipif(
    not PLAN["members"], reason="This judge's scores were made elsewhere, so it cannot be run."
)


def part(name: str) -> Any:
    """Import from this folder's goldsmith_judge, so that one run can test several releases."""
    package = types.ModuleType(f"goldsmith_{hashlib.sha256(bytes(HERE)).hexdigest()[:12]}")
    package.__path__ = [str(HERE / "goldsmith_judge")]
    sys.modules.setdefault(package.__name__, package)
    return importlib.import_module(f"{package.__name__}.{name}")


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false")


class ThisRun:
    """What the tests share: the summary, the cost, and the application's answers."""

    def __init__(self) -> None:
        self.summary = part("summary").RunSummary(PLAN["release"]["title"])
        self.spent = part("judging").Spent()
        self.asker: Any = None

    def fail(self, message: str) -> NoReturn:
        self.summary.failures.append(message)
        pytest.fail(message, pytrace=False)

    def warn(self, message: str) -> None:
        """Also adds it to the summary, because `deepeval test run` hides warnings."""
        self.summary.warnings.append(message)
        warnings.warn(message, stacklevel=2)

    def require_scores(self, decisions: list[tuple[str, Any]]) -> None:
        """Fail on judge errors, except rare ones: those would fail nearly every large run."""
        errors = [(name, decision) for name, decision in decisions if decision.cause]
        if not errors:
            return
        lines = [part("summary").one_line(f"{n}: {d.cause} ({d.reason})") for n, d in errors]
        message = f"JUDGE ERROR, not a failure of quality: {len(errors):,} unscored."
        message += part("summary").listed(lines)
        scored = {name for name, decision in decisions if not decision.cause}
        are_usual = (
            part("engine.failures").FAULTS.isdisjoint(decision.cause for _, decision in errors)
            and all(name in scored or name not in MUST_PASS for name, _ in errors)
            and part("comparisons").errs_as_calibrated(PLAN, len(errors), len(decisions))
        )
        if PLAN["on_judge_error"] == "closed" and not are_usual:
            self.fail(message)
        self.warn(message)
        pytest.skip(message)


@pytest.fixture(scope="module")
def run(request: pytest.FixtureRequest) -> Iterator[ThisRun]:
    failed_before, this = request.session.testsfailed, ThisRun()
    yield this
    summary, answers = this.summary, len(this.asker.decisions()) if this.asker else 0
    if request.session.testsfailed > failed_before and not summary.failures:
        summary.failures.append("The test stopped with an error, which is in its log.")
    summary.findings.append(part("summary").cost_in_words(answers, this.spent))
    summary.write(HERE)
    part("reporting").report(summary.title, not summary.failures, summary.text())


@pytest.fixture(scope="module")
def own() -> Any:
    return part("baseline").recorded(RECORD, PLAN)


@pytest.fixture(scope="module")
def baseline(own: Any) -> Any:
    return part("baseline").against(PLAN, own, NAMES)


@pytest.fixture(scope="module")
def finding(run: ThisRun, baseline: Any) -> Iterator[Any]:
    path = os.environ.get("GOLDSMITH_APPLICATION")
    if not path and SCOPE == "merge":
        run.fail("NOTHING WAS CHECKED: set GOLDSMITH_APPLICATION=module:function.")
    if not path:
        run.warn("No application was checked: set GOLDSMITH_APPLICATION=module:function.")
        pytest.skip(run.summary.warnings[-1])
    goldens = {name: GOLDENS[name] for name in NAMES}
    run.asker = part("asking").Asker(PLAN, goldens, pkgutil.resolve_name(path), run.spent)
    with run.asker.runner:
        yield part("comparisons").compare(baseline, run.asker.ask)


@pytest.fixture(scope="module")
def rescored(run: ThisRun) -> dict[str, Any]:
    if SCOPE == "merge":
        pytest.skip("The judge is checked on a schedule, not at each merge.")
    names = [golden["golden"] for golden in PLAN["tune"]]
    return dict(part("judging").score(PLAN, {name: GOLDENS[name] for name in names}, run.spent))


def test_the_pass_rate_has_not_dropped(run: ThisRun, baseline: Any, finding: Any) -> None:
    scored = {name for name, verdicts in run.asker.verdicts().items() if verdicts}
    power = part("power").drop_in_words(part("power").smallest_drop(baseline, scored))
    run.summary.findings += [finding.sentence, f"A run like this one {power}."]
    if finding.alarm:
        fallen = part("summary").fallen(baseline, run.asker)
        run.fail(f"QUALITY DROPPED.\n{fallen}{finding.sentence}")
    if not part("comparisons").could_alarm(baseline, scored):
        run.warn(f"TOO FEW ANSWERS to show a drop, even if all failed. {finding.sentence}")
        pytest.skip(run.summary.warnings[-1])


if MUST_PASS:

    @pytest.mark.parametrize("name", MUST_PASS)
    def test_a_must_pass_case_passes(run: ThisRun, finding: Any, name: str) -> None:
        scored = [answer for answer in run.asker.answers[name] if answer.passed is not None]
        if not scored:
            pytest.skip("The judge gave no score, which is reported as its error.")
        if not scored[0].passed:
            run.fail(f"MUST PASS, but {part('summary').answer_in_words(name, scored[0])}")


if HAS_VETOES:

    @pytest.mark.parametrize("name", NAMES)
    def test_an_answer_breaks_no_veto(run: ThisRun, finding: Any, name: str) -> None:
        if (first := run.asker.answers[name][0]).decision.vetoed:
            run.fail(f"VETOED: {part('summary').answer_in_words(name, first)}")


def test_the_judge_scored_every_answer(run: ThisRun, finding: Any) -> None:
    run.require_scores(run.asker.decisions())


def test_the_judge_scored_every_tune_golden(run: ThisRun, rescored: dict[str, Any]) -> None:
    run.require_scores(list(rescored.items()))


def test_the_judge_has_not_drifted(run: ThisRun, rescored: dict[str, Any]) -> None:
    verdicts = {name: part("asking").verdict_of(PLAN, each) for name, each in rescored.items()}
    found = part("comparisons").drift(PLAN, verdicts)
    if found.alarm:
        run.fail(f"THE JUDGE DRIFTED. {found.sentence} Calibrate a new version.")
    run.summary.findings.append(f"On the goldens' own answers: {found.sentence}")


def test_the_release_is_unedited(run: ThisRun) -> None:
    integrity = part("integrity")
    try:
        changed = integrity.changed_files(HERE, json.loads((HERE / integrity.LOCK).read_bytes()))
    except (OSError, ValueError, TypeError, KeyError):
        changed = {integrity.LOCK: "cannot be read"}
    if changed:
        edits = "; ".join(f"{name} {how}" for name, how in changed.items())
        run.fail(f"RELEASE EDITED: {edits}. {integrity.AGAIN}")


def test_deepeval_is_the_calibrated_one(run: ThisRun) -> None:
    if problem := part("integrity").other_deepeval(PLAN["members"][0]["definition"]["deepeval"]):
        run.fail(f"ANOTHER DEEPEVAL. {problem}")


# After the checks of the judge, so that one that has drifted or was edited records no baseline.
if PLAN["stated_baseline"] is None:

    def test_the_baseline_stands_for_the_application(run: ThisRun, own: Any, finding: Any) -> None:
        """Outside CI, an application that has passed so far is recorded as the baseline."""
        lacking = [name for name in NAMES if name not in own or own[name][1] == 1]
        if not lacking or run.summary.failures:
            return
        if is_set("CI"):
            rest = {n: each for n, each in run.asker.verdicts().items() if n not in own}
            advice = f"Run this test once outside CI, and commit {RECORD.name}."
            if part("comparisons").chance_of_so_many(PLAN, rest) <= NEEDS_A_RECORD:
                run.fail(
                    "BASELINE TOO LOW. The application does far better than the goldens' answers, "
                    f"so a drop would go unseen. {advice}"
                )
            run.warn(f"NO BASELINE for {len(lacking):,} inputs, so a drop is hard to see. {advice}")
            return
        answers = part("baseline").BASELINE_ANSWERS
        verdicts = run.asker.ask(answers, lacking)
        if sum(len(verdicts[name]) for name in lacking) < 0.9 * answers * len(lacking):
            run.warn("NO BASELINE was recorded, because too many answers got no score.")
            return
        new = own | {name: (sum(verdicts[name]), len(verdicts[name])) for name in lacking}
        part("baseline").record(RECORD, PLAN, new)
        drop = part("power").smallest_drop(part("baseline").against(PLAN, new, NAMES), NAMES)
        run.warn(
            f"BASELINE RECORDED for {len(lacking):,} inputs. Commit "
            f"{RECORD}. With it, a run {part('power').drop_in_words(drop)}."
        )


def test_the_calibration_is_recent(run: ThisRun) -> None:
    release = PLAN["release"]
    if problem := part("integrity").too_old(release["confirmed_on"], release["max_age_days"]):
        run.fail(f"TOO OLD. {problem}")


def test_the_calibration_is_verified(run: ThisRun) -> None:
    if PLAN["release"]["verified"]:
        return
    message = "NOT VERIFIED: the judge's error rates are not shown to be within your limits."
    if not is_set("GOLDSMITH_ALLOW_UNVERIFIED"):
        run.fail(f"{message} Verify it, or accept that with GOLDSMITH_ALLOW_UNVERIFIED=1.")
    run.warn(message)
