"""The agreement report: the reviewers first, then a judge against them."""

from adjudication.gold import gold_for
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Batch
from labeling.models.rubrics import Rubric
from metrics.agreement.report import human_report
from metrics.agreement.rubric_labels import rubric_labels_of
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.limits import check_share
from metrics.calibration.report_types import AgreementReport
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of, within_batch
from metrics.calibration.scores.visibility import withheld_sentence
from metrics.calibration.tune.comparison import judge_report
from metrics.judge.models import Judge

EPSILON = 0.2


def scored_gold_under(rubric: Rubric, judge: Judge) -> ScoredGoldSet:
    if judge.rubric.labels_version_id != rubric.labels_version_id:
        raise Refused(
            f"{judge} uses {judge.rubric}, so it cannot be compared with labels under "
            f"{rubric}. Name that rubric, or add a version of the judge for this one."
        )
    return scored_gold_of(judge, rubric)


def aimed_in_words(scored_gold: ScoredGoldSet) -> str:
    if not (count := len(scored_gold.gold_set.tune) - len(scored_gold.unaimed_cases)):
        return ""
    return (
        f"The judge's rates leave out {counted(count, 'tune case')} picked by a judge's scores, "
        "which would distort them. The list of errors includes such cases."
    )


def agreement_report(
    rubric: Rubric,
    scored_gold: ScoredGoldSet | None = None,
    *,
    epsilon: float = EPSILON,
    threshold: float | None = None,
    batch: Batch | None = None,
) -> AgreementReport:
    """It has totals only, so reading it exposes nobody to a case."""
    check_share("Epsilon", epsilon)
    among = batch.cases.all() if batch else None
    labelled = rubric_labels_of(rubric, among)
    gold = scored_gold.gold_set.gold if scored_gold else gold_for(rubric)
    report = human_report(rubric, labelled, gold, among)
    if batch:
        report["notes"].insert(0, f"These figures cover {batch} alone.")
    if scored_gold and batch:
        threshold = threshold_of(scored_gold.judge, threshold)
        scored_gold = within_batch(scored_gold, batch)
    judge = judge_report(scored_gold, labelled, epsilon, threshold) if scored_gold else None
    if judge and judge["unscored"]:
        kind = "labelled case" if batch else "labelled tune case"
        report["notes"].append(
            f"The judge has no score for {counted(judge['unscored'], kind)}. An "
            "unscored case is neither a pass nor a fail, and is in none of its figures here."
        )
    if scored_gold and (aimed := aimed_in_words(scored_gold)):
        report["notes"].append(aimed)
    if judge and (withheld := withheld_sentence(judge["withheld"])):
        only = "" if batch else "The judge's figures cover the tune split only. "
        report["notes"].append(only + withheld)
    if scored_gold and (left_out := len(scored_gold.left_out & scored_gold.gold_set.gold.keys())):
        report["notes"].append(
            f"The judge's figures leave out {counted(left_out, 'case')} from the groups of its "
            "examples, because its prompt gives the answers away."
        )
    return {**report, "judge": judge}
