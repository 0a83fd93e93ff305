"""A run of a release's test. The folder's own checks come first, and need no model."""

import json
import os
import traceback
from contextlib import suppress
from pathlib import Path

from goldens.runtime.criteria import Criterion, read_criteria
from goldens.runtime.integrity import ACCEPT, AGAIN, LOCK, changed_files, other_deepeval, too_old
from goldens.runtime.obstacles import missing_settings, why_it_cannot_judge
from goldens.runtime.summary import FILE, RunSummary, one_line
from goldens.runtime.timeout import TimedOut


def check_release(folder: Path) -> RunSummary:
    summary = RunSummary(folder.name)
    with suppress(OSError):  # a run that is killed must not leave the last one's result
        (folder / FILE).unlink()
    try:
        _check(folder, summary)
    except KeyboardInterrupt:
        raise
    except TimedOut as error:
        traceback.print_exc()  # it shows where the application was
        summary.failures.append(one_line(error))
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
    summary.title, criteria = read_criteria(folder)
    obstacles = []
    for criterion in criteria:
        _check_calibration(criterion, summary)
        if obstacle := why_it_cannot_judge(criterion.plan):
            obstacles.append(criterion.says(f"CANNOT JUDGE. {obstacle}"))
    summary.failures += obstacles or missing_settings([each.plan for each in criteria])
    if summary.failures:
        summary.findings.append("The application was not asked, and nothing was judged.")
        return
    # Not imported before, because it may not load with another DeepEval.
    from goldens.runtime.judged_checks import check_application

    merge = os.environ.get("GOLDSMITH_SCOPE") == "merge"
    check_application(criteria, summary, merge=merge, in_ci=is_set("CI"))


def _edits(folder: Path) -> str:
    try:
        changed = changed_files(folder, json.loads((folder / LOCK).read_bytes()))
    except (OSError, ValueError, TypeError, KeyError):
        changed = {LOCK: "cannot be read"}
    return "; ".join(f"{name} {how}" for name, how in changed.items())


def _check_calibration(criterion: Criterion, summary: RunSummary) -> None:
    release, says = criterion.plan["release"], criterion.says
    if problem := other_deepeval(release["deepeval"]):
        summary.failures.append(says(f"ANOTHER DEEPEVAL. {problem}"))
    if problem := too_old(release["confirmed_on"], release["max_age_days"]):
        summary.failures.append(says(f"TOO OLD. {problem}"))
    if release["provisional"]:
        summary.warnings.append(says(f"PROVISIONAL. {release['provisional']}"))
    elif not release["verified"]:
        message = "NOT VERIFIED: the judge's error rates are not shown to be within your limits."
        advice = ACCEPT
        if release["refuted"]:
            message, advice = "NOT VERIFIED: later labels refute the judge.", "Change it."
        if is_set("GOLDSMITH_ALLOW_UNVERIFIED"):
            summary.warnings.append(says(message))
        else:
            summary.failures.append(says(f"{message} {advice}"))
