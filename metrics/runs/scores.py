"""Reading a judge's scores. Nothing here asks whether they may be shown: calibration does."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import cast

from django.db.models import Max, QuerySet

from goldsmith_core.chunks import chunks
from metrics.judge.engine.decision import JudgeDecision, together
from metrics.judge.engine.failures import ErrorCause
from metrics.judge.models import Judge
from metrics.runs.models import Score


@dataclass(frozen=True)
class JudgeScores:
    """By case id. A case that is in neither is still to be scored, perhaps after a fault."""

    scored: dict[int, float] = field(default_factory=dict)  # from 0 to 1
    unscored: dict[int, str] = field(default_factory=dict)  # the judge's own error
    vetoed: set[int] = field(default_factory=set)  # among the scored, with 0


def scores_of(
    judge: Judge, repeat: int = 1, *, of: str = "case", among: Iterable[int] | None = None
) -> JudgeScores:
    """`of="copy"` gives the scores of copies, by their ids. `among` is a query for the ids."""
    if judge.kind == Judge.Kind.PANEL:
        assert judge.spec.panel
        votes = [scores_of(each, turn, of=of, among=among) for each, turn in _seats(judge, repeat)]
        return _aggregated(votes, judge.spec.panel.aggregate)
    scores = JudgeScores()
    rows = stored(judge).filter(repeat=repeat, **{f"{of}__isnull": False})
    rows = rows if among is None else rows.filter(**{f"{of}__in": among})
    for key, value, cause, vetoed in rows.values_list(of, "value", "cause", "vetoed").iterator():
        if value is None:
            scores.unscored[key] = cause
        else:
            scores.scored[key] = value
        if vetoed:
            scores.vetoed.add(key)
    return scores


def reasons_of(judge: Judge, case_ids: Collection[int], repeat: int = 1) -> dict[int, str]:
    """The judge's reasons by case id. An error's detail can quote a score, so hide it like one."""
    if judge.kind != Judge.Kind.PANEL:
        rows = stored(judge).filter(repeat=repeat).values_list("case", "reason")
        return dict(row for chunk in chunks(case_ids) for row in rows.filter(case__in=chunk))
    lines: dict[int, list[str]] = {}
    for member, turn in _seats(judge, repeat):
        for case_id, reason in reasons_of(member, case_ids, turn).items():
            lines.setdefault(case_id, []).append(f"{member}: {reason}")
    return {case_id: "\n".join(each) for case_id, each in lines.items()}


def repeats_of(judge: Judge) -> int:
    """The highest repeat that any case has."""
    if judge.kind == Judge.Kind.PANEL:
        return min(map(repeats_of, scorers(judge))) // calls_each(judge)
    return stored(judge).aggregate(most=Max("repeat"))["most"] or 0


def models_of(judge: Judge) -> list[str]:
    """The models named in the replies. There are several if the provider repointed an alias."""
    return sorted(stored(judge).exclude(model="").values_list("model", flat=True).distinct())


def stored(judge: Judge) -> QuerySet[Score]:
    """Every single decision behind the judge's scores; for a panel, its members'."""
    return Score.objects.filter(judge__in=[scorer.scores_version_id for scorer in scorers(judge)])


def scorers(judge: Judge) -> list[Judge]:
    if judge.kind == Judge.Kind.PANEL:
        return list(judge.members.select_related("policy", "rubric").order_by("id"))
    return [judge]


def calls_each(judge: Judge) -> int:
    """How many of each scorer's repeats make one repeat of the judge."""
    return judge.spec.panel.repeats if judge.kind == Judge.Kind.PANEL and judge.spec.panel else 1


def _seats(panel: Judge, repeat: int) -> list[tuple[Judge, int]]:
    each = calls_each(panel)
    turns = range((repeat - 1) * each + 1, repeat * each + 1)
    return [(member, turn) for member in scorers(panel) for turn in turns]


def _aggregated(votes: list[JudgeScores], aggregate: str) -> JudgeScores:
    panel = JudgeScores()
    for key in {key for vote in votes for key in (*vote.scored, *vote.unscored)}:
        decision = together([_decision(vote, key) for vote in votes], aggregate)
        if decision.score is not None:
            panel.scored[key] = decision.score
        elif decision.cause:
            panel.unscored[key] = decision.cause
        if decision.vetoed:
            panel.vetoed.add(key)
    return panel


def _decision(scores: JudgeScores, key: int) -> JudgeDecision:
    # An imported judge's cause is none of the engine's, which only passes it on.
    cause = cast(ErrorCause | None, scores.unscored.get(key))
    return JudgeDecision(scores.scored.get(key), vetoed=key in scores.vetoed, cause=cause)


def calls_a_model(judge: Judge) -> bool:
    """False if all its scores were made elsewhere."""
    return any(scorer.policy for scorer in scorers(judge))
