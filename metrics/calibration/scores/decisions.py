"""A judge's scores, case by case."""

from collections import Counter
from typing import NotRequired, cast

from typing_extensions import TypedDict

from accounts.models import Member
from labeling.models.cases import Case
from metrics.calibration.scores.showing import ReportedCase, revealed
from metrics.calibration.scores.visibility import hidden_cases, reveal, withheld_sentence
from metrics.judge.models import Judge
from metrics.runs.scores import models_of, reasons_of, scorers, scores_of, stored


class ScoreCoverage(TypedDict):
    cases: int
    scored: int
    unscored: int
    causes: dict[str, int]
    models: list[str]
    withheld: str
    summary: str


class ScoredCase(ReportedCase):
    score: float | None
    cause: str
    vetoed: bool
    reason: NotRequired[str]  # `with_reasons` adds it


class StoredDecision(TypedDict):
    judge: str
    score: float | None
    repeat: int
    stated: float | None
    vetoed: bool
    cause: str
    reason: str
    model: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float


class CaseDecisions(TypedDict):
    case: str
    withheld: str
    decisions: list[StoredDecision]


def coverage(judge: Judge) -> ScoreCoverage:
    """Count the scored cases. Sealed cases are included, since a count reveals no score."""
    scores, cases = scores_of(judge), judge.project.cases.filter(removed_at=None).count()
    summary = f"It has scored {len(scores.scored):,} of the project's {cases:,} cases."
    if scores.unscored:
        summary += f" {len(scores.unscored):,} more gave an error and are unscored."
    return {
        "cases": cases,
        "scored": len(scores.scored),
        "unscored": len(scores.unscored),
        "causes": dict(sorted(Counter(scores.unscored.values()).items())),
        "models": models_of(judge),
        "withheld": withheld_sentence(hidden_cases(judge.rubric).count(scores.scored)),
        "summary": summary,
    }


def open_decisions(judge: Judge) -> list[ScoredCase]:
    """List the first repeat's open decisions: errors first, then from the lowest score up."""
    scores, hidden = scores_of(judge), hidden_cases(judge.rubric)
    rows: list[ScoredCase] = [
        {
            "pk": pk,
            "score": scores.scored.get(pk),
            "cause": scores.unscored.get(pk, ""),
            "vetoed": pk in scores.vetoed,
        }
        for pk in [*scores.unscored, *scores.scored]
        if pk not in hidden
    ]
    return sorted(rows, key=lambda row: (not row["cause"], row["score"] or 0, row["pk"]))


def with_reasons(viewer: Member | None, judge: Judge, rows: list[ScoredCase]) -> list[ScoredCase]:
    rows = revealed(viewer, judge, rows)
    reasons = reasons_of(judge, [row["pk"] for row in rows])
    return [{**row, "reason": reasons.get(row["pk"], "")} for row in rows]


def decisions_on(viewer: Member | None, judge: Judge, case: Case) -> CaseDecisions:
    """Every single decision on one case: each repeat, and each member of a panel."""
    if why := hidden_cases(judge.rubric).why(case.pk):
        return {"case": case.key, "withheld": why, "decisions": []}
    names = {scorer.scores_version_id: str(scorer) for scorer in scorers(judge)}
    columns = [key for key in StoredDecision.__annotations__ if key not in ("judge", "score")]
    decisions = [
        cast(
            StoredDecision,
            {"judge": names[score.judge_id], "score": score.value}
            | {name: getattr(score, name) for name in columns},
        )
        for score in stored(judge).filter(case=case).order_by("judge", "repeat")
    ]
    if decisions and not reveal(viewer, judge.rubric, [case.pk]):
        decisions = []
    return {"case": case.key, "withheld": "", "decisions": decisions}
