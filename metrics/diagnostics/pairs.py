"""Pairs that should move the score: a good and a bad version of one answer."""

from collections import defaultdict

from django.db.models import QuerySet
from typing_extensions import TypedDict

from accounts.models import User
from goldsmith_core.errors import Refused
from labeling.cases.content import Content
from labeling.cases.identity import input_group
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scores.run_plans import RunPlan, plan
from metrics.calibration.scores.visibility import Hidden, hidden_cases
from metrics.diagnostics.models import Pair
from metrics.judge.engine.reading import PLACES, passes
from metrics.judge.engine.vetoes import answer_of
from metrics.judge.models import Judge
from metrics.runs import runs
from metrics.runs.models import Run
from metrics.runs.scores import scores_of
from metrics.stats import phrases
from metrics.stats.figures import Figure
from metrics.stats.means import paired_difference
from metrics.stats.rates import grouped_rate

NOT_RUN = "No pair has been scored by this judge."


class ScoredPair(TypedDict):
    pair: str
    differs: str
    group: str
    good: float
    bad: float
    good_answer: str
    bad_answer: str
    gap: float


class PairsOfAKind(TypedDict):
    differs: str
    measured: int
    ordered_rightly: Figure


class PairReport(TypedDict):
    threshold: float
    pairs: int
    measured: int
    withheld: int
    ties: int
    ordered_rightly: Figure
    parted_by_threshold: Figure
    gap: Figure
    by_difference: list[PairsOfAKind]
    summary: str


def plan_pairs(judge: Judge) -> RunPlan:
    runs.check_runnable(judge)
    return plan(judge, copies_for(judge), 1, "copy")


def start_pairs(judge: Judge, actor: User | None = None, *, budget: float | None = None) -> Run:
    if not (copies := [pk for pk, *_ in copies_for(judge)]):
        raise Refused(f"There are no pairs for {judge.rubric.slug} yet. Import some first.")
    return runs.start_run(judge, actor, budget=budget, purpose="pairs", copies=copies)


def pair_report(
    judge: Judge, threshold: float | None = None
) -> tuple[PairReport, list[ScoredPair]]:
    """The report, and the pairs whose good version did not score higher."""
    threshold, pairs = threshold_of(judge, threshold), list(pairs_for(judge))
    hidden = hidden_copies(judge, hidden_cases(judge.rubric))
    scores = scores_of(judge, of="copy").scored
    open_pairs = [pair for pair in pairs if not {pair.good_id, pair.bad_id} & hidden]
    rows = [_row(p, scores) for p in open_pairs if p.good_id in scores and p.bad_id in scores]
    groups, right = [row["group"] for row in rows], _ordered_rightly(rows)
    good, bad = [row["good"] for row in rows], [row["bad"] for row in rows]
    parted = [passes(r["good"], threshold) and not passes(r["bad"], threshold) for r in rows]
    how_many = phrases.how_many(sum(row["gap"] > 0 for row in rows), len(rows), right, "pairs")
    report: PairReport = {
        "threshold": threshold,
        "pairs": len(pairs),
        "measured": len(rows),
        "withheld": len(pairs) - len(open_pairs),
        "ties": sum(row["gap"] == 0 for row in rows),
        "ordered_rightly": right,
        "parted_by_threshold": grouped_rate(parted, groups, empty=NOT_RUN),
        "gap": paired_difference(good, bad, groups, empty=NOT_RUN),
        "by_difference": _by_difference(rows),
        "summary": f"The judge scores the good version higher in {how_many}." if rows else NOT_RUN,
    }
    return report, sorted((r for r in rows if r["gap"] <= 0), key=lambda row: row["gap"])


def _row(pair: Pair, scores: dict[int, float]) -> ScoredPair:
    good, bad = scores[pair.good_id], scores[pair.bad_id]
    return {
        "pair": pair.key,
        "differs": pair.differs,
        "group": input_group(pair.good.content),
        "good": good,
        "bad": bad,
        "good_answer": answer_of(pair.good.content),
        "bad_answer": answer_of(pair.bad.content),
        "gap": round(good - bad, PLACES),
    }


def _ordered_rightly(rows: list[ScoredPair]) -> Figure:
    return grouped_rate([r["gap"] > 0 for r in rows], [r["group"] for r in rows], empty=NOT_RUN)


def _by_difference(rows: list[ScoredPair]) -> list[PairsOfAKind]:
    kinds = defaultdict(list)
    for row in rows:
        kinds[row["differs"]].append(row)
    return [
        {"differs": differs, "measured": len(each), "ordered_rightly": _ordered_rightly(each)}
        for differs, each in sorted(kinds.items())
        if differs
    ]


def pairs_for(judge: Judge) -> QuerySet[Pair]:
    pairs = judge.project.pairs.filter(rubric=judge.rubric.slug)
    return pairs.select_related("good", "bad").order_by("id")


def copies_for(judge: Judge) -> list[tuple[int, str, Content]]:
    return [(c.pk, pair.key, c.content) for pair in pairs_for(judge) for c in (pair.good, pair.bad)]


def hidden_copies(judge: Judge, hidden: Hidden) -> set[int]:
    """The copies with the same text as a hidden case. Their scores would reveal its score."""
    copies = defaultdict(list)
    for pk, _, content in copies_for(judge):
        copies[_comparable(content)].append(pk)
    cases = judge.project.cases.values_list("id", "content").iterator() if copies else []
    return {
        pk for case, text in cases if case in hidden for pk in copies.get(_comparable(text), [])
    }


def _comparable(content: Content) -> tuple[str, str]:
    return input_group(content), "".join(filter(str.isalnum, answer_of(content).casefold()))
