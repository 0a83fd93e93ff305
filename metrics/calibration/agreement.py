"""The agreement report: the reviewers first, then a judge against them."""

from typing import Any

from accounts.plurals import counted
from accounts.refusals import Refused
from adjudication.gold import gold_for
from labeling.models.rubrics import Rubric
from metrics.agreement.labelled import labelled_under
from metrics.agreement.report import human_report
from metrics.calibration.comparison import judge_report
from metrics.calibration.limits import check_share
from metrics.calibration.tuning import Tuning, tuning_of
from metrics.calibration.visibility import withheld_sentence
from metrics.judge.models import Judge
from metrics.stats.figures import plain

EPSILON = 0.2


def tuning_under(rubric: Rubric, judge: Judge) -> Tuning:
    if judge.rubric.basis_id != rubric.basis_id:
        raise Refused(
            f"{judge} works from {judge.rubric}, so it cannot be compared with labels under "
            f"{rubric}. Name that rubric, or add a version of the judge for this one."
        )
    return tuning_of(judge, rubric)


def agreement_report(
    rubric: Rubric,
    tuning: Tuning | None = None,
    *,
    epsilon: float = EPSILON,
    threshold: float | None = None,
) -> dict[str, Any]:
    """Totals only, as plain data, so showing it exposes nobody."""
    check_share("Epsilon", epsilon)
    labelled = labelled_under(rubric)
    report = human_report(rubric, labelled, tuning.standard.gold if tuning else gold_for(rubric))
    judge = judge_report(tuning, labelled, epsilon, threshold) if tuning else None
    if judge and judge["unscored"]:
        report["notes"].append(
            f"The judge has no score for {counted(judge['unscored'], 'labelled tune case')}. An "
            "unscored case is neither a pass nor a fail, and is in none of its figures here."
        )
    if judge and (withheld := withheld_sentence(judge["withheld"])):
        report["notes"].append(f"The judge's figures cover the tune split only. {withheld}")
    return plain(report | {"judge": judge})
