"""A run of a release's test. The folder's own checks come first, and need no model."""

import json
import os
import traceback
from contextlib import suppress
from pathlib import Path

from goldens.runtime.comparisons import Plan
from goldens.runtime.integrity import AGAIN, LOCK, changed_files, other_deepeval, too_old
from goldens.runtime.obstacles import missing_settings, why_it_cannot_judge
from goldens.runtime.summary import FILE, RunSummary, one_line


def check_release(folder: Path) -> RunSummary:
    summary = RunSummary(folder.name)
    with suppress(OSError):  # a run that is killed must not leave the last one's result
        (folder / FILE).unlink()
    try:
        _check(folder, summary)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # an application's import may also call exit() or pytest.skip()
        traceback.print_exc()
        summary.failures.append(f"STOPPED by {type(error).__name__}: {one_line(error)}")
    summary.write(folder)
    return summary


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false")


def _check(folder: Path, summary: RunSummary) -> None:
    if edits := _edits(folder):
        summary.failures.append(f"RELEASE EDITED: {edits}. {AGAIN}")
    plan = json.loads((folder / "judge.json").read_bytes())
    summary.title = plan["release"]["title"]
    _check_calibration(plan, summary)
    obstacle = why_it_cannot_judge(plan)
    summary.failures += [f"CANNOT JUDGE. {obstacle}"] if obstacle else missing_settings(plan)
    if summary.failures:
        summary.findings.append("The application was not asked, and nothing was judged.")
        return
    # Not imported before, because it may not load with another DeepEval.
    from goldens.runtime.judged_checks import JudgedChecks

    merge = os.environ.get("GOLDSMITH_SCOPE") == "merge"
    JudgedChecks(folder, plan, summary, merge=merge, in_ci=is_set("CI")).run()


def _edits(folder: Path) -> str:
    try:
        changed = changed_files(folder, json.loads((folder / LOCK).read_bytes()))
    except (OSError, ValueError, TypeError, KeyError):
        changed = {LOCK: "cannot be read"}
    return "; ".join(f"{name} {how}" for name, how in changed.items())


def _check_calibration(plan: Plan, summary: RunSummary) -> None:
    release = plan["release"]
    if problem := other_deepeval(release["deepeval"]):
        summary.failures.append(f"ANOTHER DEEPEVAL. {problem}")
    if problem := too_old(release["confirmed_on"], release["max_age_days"]):
        summary.failures.append(f"TOO OLD. {problem}")
    if release["verified"]:
        return
    message = "NOT VERIFIED: the judge's error rates are not shown to be within your limits."
    if is_set("GOLDSMITH_ALLOW_UNVERIFIED"):
        summary.warnings.append(message)
    else:
        advice = "Verify it, or accept that with GOLDSMITH_ALLOW_UNVERIFIED=1."
        summary.failures.append(f"{message} {advice}")
