"""Whether a new version of a rubric made its reviewers agree more."""

import numpy as np

from goldsmith_core.plurals import counted
from labeling.models.rubrics import Rubric
from metrics.agreement.report_types import AgreementChange, AlphaChange
from metrics.agreement.rubric_labels import rubric_labels_of
from metrics.stats import phrases
from metrics.stats.raters.agreement import change, coefficient, resample_pairs
from metrics.stats.raters.labels import LabelArrays


def version_change(rubric: Rubric, labels: LabelArrays) -> AgreementChange | None:
    """Against the last version that has labels of its own. None where there is no such version."""
    earlier = rubric.project.rubrics.filter(
        slug=rubric.slug, rewords=None, pk__lt=rubric.labels_version_id, reviews__complete=True
    )
    previous = earlier.order_by("-version").first()
    if previous is None:
        return None
    previous = previous.latest_wording()
    before, after = rubric_labels_of(previous).labels.paired(), labels.paired()
    shared = np.intersect1d(before.case, after.case)
    # The same cases make the fairer test, unless that throws most of the smaller set away.
    same_cases = 2 * len(shared) >= max(1, min(_cases(before), _cases(after)))
    if same_cases:
        before, after = (side.where(np.isin(side.case, shared)) for side in (before, after))
    bands = _compare(before, after)
    verdict = _compare(
        before.verdicts(previous.spec.pass_line), after.verdicts(rubric.spec.pass_line)
    )
    return {
        "previous": str(previous),
        "same_cases": same_cases,
        "alpha_ordinal": bands,
        "verdict_alpha": verdict,
        "finding": _finding(previous, rubric, bands, same_cases),
    }


def _cases(labels: LabelArrays) -> int:
    return len(np.unique(labels.case))


def _compare(before: LabelArrays, after: LabelArrays) -> AlphaChange:
    return {
        "before": coefficient(resample_pairs(before), "alpha_ordinal"),
        "after": coefficient(resample_pairs(after), "alpha_ordinal"),
        "change": change(before, after, "alpha_ordinal"),
    }


def _finding(previous: Rubric, rubric: Rubric, alpha: AlphaChange, same_cases: bool) -> str:
    moved, name = alpha["change"], f"Version {rubric.version}"
    if moved.value is None:
        return f"{name} cannot be compared with version {previous.version} yet. {moved.why}"
    if moved.low > 0:
        outcome = "helped"
    elif moved.high < 0:
        outcome = "made agreement worse"
    else:
        outcome = "has made no difference that chance does not explain"
    where = (
        f"on the same {counted(alpha['after'].n, 'case')}"
        if same_cases
        else "though on different cases"
    )
    return (
        f"{name} {outcome}: alpha went from {phrases.value(alpha['before'])} under version "
        f"{previous.version} to {phrases.value(alpha['after'])}, {where}."
    )
