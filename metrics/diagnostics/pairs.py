"""Pairs that should move the score: a good and a bad version of one answer."""

from collections import defaultdict
from typing import Any

from accounts.models import User
from goldsmith_core.errors import Refused
from labeling.files.cases import input_group
from metrics.calibration.scores.run_plans import plan
from metrics.calibration.scores.showing import Row, threshold_for
from metrics.calibration.scores.visibility import hidden_cases
from metrics.diagnostics.models import Pair
from metrics.diagnostics.pair_copies import copies_for, hidden_copies, pairs_for
from metrics.judge.engine.reading import PLACES, passes
from metrics.judge.engine.vetoes import answer_of
from metrics.judge.models import Judge, Run
from metrics.runs import runs
from metrics.runs.scores import scores_of
from metrics.stats import phrases
from metrics.stats.figures import Figure, plain
from metrics.stats.means import paired_difference
from metrics.stats.rates import grouped_rate

NOT_RUN = "No pair has been scored by this judge."


def plan_pairs(judge: Judge) -> dict[str, Any]:
    runs.check_runnable(judge)
    return plan(judge, copies_for(judge), 1, "copy")


def start_pairs(judge: Judge, actor: User | None = None, *, budget: float | None = None) -> Run:
    if not (copies := [pk for pk, *_ in copies_for(judge)]):
        raise Refused(f"There are no pairs for {judge.rubric.slug} yet. Import some first.")
    return runs.start_run(judge, actor, budget=budget, purpose="pairs", copies=copies)


def pair_report(judge: Judge, threshold: float | None = None) -> tuple[dict[str, Any], list[Row]]:
    """The report, and the pairs that were not ordered rightly. A tie is not right."""
    threshold, pairs = threshold_for(judge, threshold), list(pairs_for(judge))
    hidden = hidden_copies(judge, hidden_cases(judge.rubric))
    scores = scores_of(judge, of="copy").scored
    open_pairs = [pair for pair in pairs if not {pair.good_id, pair.bad_id} & hidden]
    rows = [_row(p, scores) for p in open_pairs if p.good_id in scores and p.bad_id in scores]
    groups, right = [row["group"] for row in rows], _ordered_rightly(rows)
    good, bad = ([row[side] for row in rows] for side in ("good", "bad"))
    parted = [passes(r["good"], threshold) and not passes(r["bad"], threshold) for r in rows]
    how_many = phrases.how_many(sum(row["gap"] > 0 for row in rows), len(rows), right, "pairs")
    report = {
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
    return plain(report), sorted((r for r in rows if r["gap"] <= 0), key=lambda row: row["gap"])


def _row(pair: Pair, scores: dict[int, float]) -> Row:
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


def _ordered_rightly(rows: list[Row]) -> Figure:
    return grouped_rate([r["gap"] > 0 for r in rows], [r["group"] for r in rows], empty=NOT_RUN)


def _by_difference(rows: list[Row]) -> list[Row]:
    kinds = defaultdict(list)
    for row in rows:
        kinds[row["differs"]].append(row)
    return [
        {"differs": differs, "measured": len(each), "ordered_rightly": _ordered_rightly(each)}
        for differs, each in sorted(kinds.items())
        if differs
    ]
