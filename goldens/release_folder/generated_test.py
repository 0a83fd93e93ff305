"""Checks an application, and the judge that checks it, against this release.

    GOLDSMITH_APPLICATION=my_app:answer deepeval test run THIS_FILE

`answer` takes an input and returns the application's reply. GOLDSMITH_SCOPE=merge asks only the
merge-gate subset. Goldsmith wrote this folder; `goldsmith gate` fails if any of it is edited.
"""

import hashlib
import importlib
import json
import os
import pkgutil
import sys
import types
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).resolve().parent
PLAN = json.loads((HERE / "judge.json").read_bytes())
GOLDENS = {golden["name"]: golden for golden in json.loads((HERE / "goldens.json").read_bytes())}
SCOPE = os.environ.get("GOLDSMITH_SCOPE", "all")
ASKED = [question for question in PLAN["questions"] if SCOPE != "merge" or question["merge_gate"]]
HAS_VETOES = any(member["definition"]["vetoes"] for member in PLAN["members"])
LISTED = 50
RECORD = HERE / "baseline.json"
# Chances below which an application has outdone the goldens' answers. CI asks for more evidence,
# so that where it fails for want of a record, a run elsewhere all but surely makes one.
WORTH_A_RECORD, NEEDS_A_RECORD = 0.01, 0.0001

# The application, and a team's own metric, are imported from where the test is run.
sys.path.insert(0, str(Path.cwd()))

pytestmark = pytest.mark.skipif(
    not PLAN["members"], reason="This judge's scores were made elsewhere, so it cannot be run."
)


def part(name: str) -> Any:
    """From this folder's own copy, so that several releases can be tested in one run."""
    package = types.ModuleType(f"goldsmith_{hashlib.sha256(bytes(HERE)).hexdigest()[:12]}")
    package.__path__ = [str(HERE / "goldsmith_judge")]
    sys.modules.setdefault(package.__name__, package)
    return importlib.import_module(f"{package.__name__}.{name}")


def verdicts(decisions: dict[str, Any]) -> dict[str, bool]:
    passes, scored = part("engine.reading").passes, decisions.items()
    return {
        name: passes(d.score, PLAN["threshold"]) and not d.vetoed
        for name, d in scored
        if not d.cause
    }


def listed(lines: list[str]) -> str:
    rest = [f"… and {len(lines) - LISTED:,} more"] if len(lines) > LISTED else []
    return "".join(f"\n  {line[:400]}" for line in [*lines[:LISTED], *rest])


def warn(message: str) -> None:
    """Printed as well, because `deepeval test run` hides warnings and the reasons for skips."""
    sys.stdout.write(f"\n{message}\n")
    warnings.warn(message, stacklevel=2)


def are_usual_errors(decisions: dict[str, Any]) -> bool:
    """A judge that garbles one reply in a hundred would otherwise fail nearly every build."""
    causes = {name: d.cause for name, d in decisions.items() if d.cause}
    return (
        part("engine.failures").FAULTS.isdisjoint(causes.values())
        and not any(question["must_pass"] and question["golden"] in causes for question in ASKED)
        and part("comparisons").errs_as_calibrated(PLAN, len(causes), len(decisions))
    )


def require_scores(decisions: dict[str, Any]) -> None:
    errors = [f"{name}: {d.cause} ({d.reason})" for name, d in decisions.items() if d.cause]
    message = f"JUDGE ERROR, not a failure of quality: {len(errors):,} unscored.{listed(errors)}"
    if errors and PLAN["on_judge_error"] == "closed" and not are_usual_errors(decisions):
        pytest.fail(message, pytrace=False)
    if errors:
        warn(message)
        pytest.skip(message)


def ask_the_application() -> dict[str, Any]:
    path = os.environ.get("GOLDSMITH_APPLICATION")
    if not path and SCOPE == "merge":
        pytest.fail("NOTHING WAS CHECKED: set GOLDSMITH_APPLICATION=module:function.", False)
    if not path:
        pytest.skip("No application was checked: set GOLDSMITH_APPLICATION=module:function.")
    goldens = [GOLDENS[question["golden"]] for question in ASKED]
    new = part("application").answer_all(pkgutil.resolve_name(path), goldens)
    return dict(part("judging").score(PLAN, new))


@pytest.fixture(scope="module")
def answers() -> dict[str, Any]:
    return ask_the_application()


@pytest.fixture(scope="module")
def rescored() -> dict[str, Any]:
    if SCOPE == "merge":
        pytest.skip("The judge is checked on a schedule, not at each merge.")
    names = [golden["golden"] for golden in PLAN["tune"]]
    return dict(part("judging").score(PLAN, {name: GOLDENS[name] for name in names}))


def test_deepeval_is_the_calibrated_one() -> None:
    """The gate asks this too, but it may run in an environment of its own."""
    installed, wanted = version("deepeval"), PLAN["members"][0]["definition"]["deepeval"]
    if installed != wanted:
        pytest.fail(f"ANOTHER DEEPEVAL: {installed}, but calibrated with {wanted}.", pytrace=False)


def test_the_judge_scored_every_answer(answers: dict[str, Any]) -> None:
    require_scores(answers)


def test_the_pass_rate_has_not_dropped(answers: dict[str, Any]) -> None:
    passed, baseline = verdicts(answers), part("baseline")
    plan = baseline.against(PLAN, baseline.recorded(RECORD, PLAN), passed)
    finding = part("comparisons").quality(plan, passed)
    sys.stdout.write(f"\n{finding.sentence}\n")
    if finding.alarm:
        failed = [name for name in passed if not passed[name]]
        lines = [f"{name}: {answers[name].score:g}, {answers[name].reason}" for name in failed]
        pytest.fail(f"QUALITY DROPPED. {finding.sentence} These failed:{listed(lines)}", False)
    if not part("comparisons").could_alarm(plan, passed):
        message = f"TOO FEW ANSWERS to show a drop, even if all failed. {finding.sentence}"
        warn(message)
        pytest.skip(message)


if PLAN["stated_baseline"] is None and PLAN["questions"] == ASKED:

    def test_the_baseline_stands_for_the_application(answers: dict[str, Any]) -> None:
        """An application far above its baseline could get much worse and still pass."""
        own = part("baseline").recorded(RECORD, PLAN)
        rest = {name: verdict for name, verdict in verdicts(answers).items() if name not in own}
        chance = part("comparisons").chance_of_so_many(PLAN, rest)
        in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
        if in_ci and chance <= NEEDS_A_RECORD:
            pytest.fail(
                "BASELINE TOO LOW. The application does far better than the goldens' answers, so a "
                f"drop would go unseen. Run this test once outside CI, and commit {RECORD}.",
                pytrace=False,
            )
        if not in_ci and chance <= WORTH_A_RECORD:
            # Afresh: a run that was picked for being high would set the bar too high.
            again = ask_the_application()
            # The judge may have gone down, and what is unscored keeps the goldens' low bar.
            if len(passed := verdicts(again)) < 0.9 * len(again):
                require_scores(again)
            part("baseline").record(RECORD, PLAN, passed | own)
            warn(f"BASELINE RECORDED from the application. Commit {RECORD}.")


if MUST_PASS := [question["golden"] for question in ASKED if question["must_pass"]]:

    @pytest.mark.parametrize("name", MUST_PASS)
    def test_a_must_pass_case_passes(answers: dict[str, Any], name: str) -> None:
        if answers[name].cause:
            pytest.skip("The judge gave no score, which is reported as its error.")
        if not verdicts({name: answers[name]})[name]:
            pytest.fail(
                f"MUST PASS, but scored {answers[name].score:g}: {answers[name].reason}", False
            )


if HAS_VETOES:

    @pytest.mark.parametrize("name", [question["golden"] for question in ASKED])
    def test_an_answer_breaks_no_veto(answers: dict[str, Any], name: str) -> None:
        if answers[name].vetoed:
            pytest.fail(answers[name].reason, pytrace=False)


def test_the_judge_scored_every_tune_golden(rescored: dict[str, Any]) -> None:
    require_scores(rescored)


def test_the_judge_has_not_drifted(rescored: dict[str, Any]) -> None:
    finding = part("comparisons").drift(PLAN, verdicts(rescored))
    sys.stdout.write(f"\n{finding.sentence}\n")
    if finding.alarm:
        pytest.fail(f"THE JUDGE DRIFTED. {finding.sentence} Calibrate a new version.", False)
