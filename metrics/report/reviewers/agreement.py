"""The agreement report: the reviewers first, then a judge against them."""

from adjudication.gold import gold_for
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Batch
from labeling.models.rubrics import Rubric
from metrics.agreement.report import human_report
from metrics.agreement.rubric_labels import rubric_labels_of
from metrics.calibration.limits import check_share
from metrics.calibration.report_types import AgreementReport
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of, within_batch
from metrics.judge.models import Judge
from metrics.report.reviewers.comparison import judge_report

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
    scored_gold = scored_gold and within_batch(scored_gold, batch)
    judge = judge_report(scored_gold, labelled, epsilon, threshold) if scored_gold else None
    return {**report, "judge": judge}
