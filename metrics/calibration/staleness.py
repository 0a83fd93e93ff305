"""What a calibration rests on, and what has changed since, by name."""

from typing import Any

from accounts.plurals import counted
from labeling.rubrics import latest_version as latest_rubric
from metrics.calibration.models import Calibration
from metrics.calibration.tuning import Tuning
from metrics.judge.definitions import outdated
from metrics.judge.judges import changes_between, latest_version
from metrics.judge.models import Judge


def basis_of(tuning: Tuning) -> dict[str, Any]:
    """Case ids by verdict. Which cases have a score is in it, and no score is."""
    standard = tuning.standard
    cases = sorted(standard.tune + standard.held_out)
    return {
        "judge_versions": _latest(tuning.judge).version,
        "acceptable": [case_id for case_id in cases if standard.gold[case_id].acceptable],
        "unacceptable": [case_id for case_id in cases if not standard.gold[case_id].acceptable],
        "excluded": standard.excluded,
        "unscored": [case_id for case_id in cases if case_id not in tuning.scored],
        "held_out": standard.held_out,
    }


def changes_since(calibration: Calibration, tuning: Tuning) -> list[str]:
    """Why the calibration is stale, as clauses. Empty when it is not."""
    # A later rubric's round hides scores, which would read as gold that was lost.
    data = _rubric_changes(calibration.judge) or _data_changes(calibration, tuning)
    return [*data, *_judge_changes(calibration), *_threshold_changes(calibration)]


def changes_of_version(calibration: Calibration) -> list[str]:
    """Those that take no look at gold."""
    return [*_rubric_changes(calibration.judge), *_judge_changes(calibration)]


def _rubric_changes(judge: Judge) -> list[str]:
    latest = latest_rubric(judge.project, judge.rubric.slug)
    return [] if latest == judge.rubric else [f"the rubric went from {judge.rubric} to {latest}"]


def _judge_changes(calibration: Calibration) -> list[str]:
    judge, latest = calibration.judge, _latest(calibration.judge)
    changes = outdated(judge)
    # To calibrate an earlier version on purpose is no change.
    is_new = latest != judge and latest.version > calibration.basis["judge_versions"]
    if is_new and (parts := changes_between(judge, latest)):
        changes.append(f"the judge's {' and '.join(parts)} changed in {latest}")
    return changes


def _threshold_changes(calibration: Calibration) -> list[str]:
    later = Calibration.objects.filter(judge=calibration.judge, pk__gt=calibration.pk)
    now = later.order_by("pk").values_list("threshold", flat=True).last()
    if now is None or now == calibration.threshold:
        return []
    return [f"the threshold moved from {calibration.threshold:g} to {now:g}"]


def _data_changes(calibration: Calibration, tuning: Tuning) -> list[str]:
    then, now = calibration.basis, basis_of(tuning)
    was, is_now = _verdicts(then), _verdicts(now)
    # Unsealing leaves an excluded case as it was, though no check would count it now.
    is_now |= dict.fromkeys(_still_excluded(then, tuning), "excluded")
    kept = was.keys() & is_now.keys()
    # A check that came before the unsealing stands: nobody had read those cases.
    unsealed = set() if calibration.held_out_id else set(then["held_out"]) & tuning.standard.in_tune
    counts = (
        (sum(was[c] != is_now[c] for c in kept), "the gold of {} changed"),
        (len(is_now.keys() - kept), "{} gained gold"),
        (len(was.keys() - kept), "{} lost gold"),
        (len(tuning.scored.intersection(then["unscored"])), "{} gained a score"),
        (len(unsealed), "unsealing moved {} into tune"),
    )
    return [text.format(counted(count, "case")) for count, text in counts if count]


def _still_excluded(then: dict[str, Any], tuning: Tuning) -> set[int]:
    return set(then["excluded"]) & tuning.standard.in_tune - tuning.standard.gold.keys()


def _verdicts(basis: dict[str, Any]) -> dict[int, str]:
    names = ("acceptable", "unacceptable", "excluded")
    return {case_id: name for name in names for case_id in basis[name]}


def _latest(judge: Judge) -> Judge:
    return latest_version(judge.project, judge.slug) or judge
