"""A against B: the difference between two batches' pass rates, and the inputs that changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.db.models import Q

from accounts.models import Member
from goldens.batches.pass_rate import NO_SAMPLE, BatchResult, results_of
from goldens.batches.report_types import (
    BatchComparison,
    ChangedInput,
    ChangedInputs,
    ComparedBatch,
    ShownAnswer,
)
from goldens.batches.sampling import rounds_in_words, rounds_under_way
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.cases.batches import find_batch
from labeling.cases.content import opening_words
from labeling.cases.identity import input_group
from labeling.models.cases import Batch
from metrics.calibration.report_types import CaseWithScore
from metrics.judge.models import Judge
from metrics.report.errors import describe_scored
from metrics.runs.models import Run
from metrics.stats.figures import Figure
from metrics.stats.pass_rate import corrected_difference, rate_difference

SHOWN = 25
UNSAMPLED = "To correct it, have a random sample of both batches labelled."
Verdicts = dict[int, bool]  # by case id


def two_batches(judge: Judge, a: str, b: str) -> tuple[Batch, Batch]:
    if a == b:
        raise Refused("Name two different batches.")
    return find_batch(judge.project, a), find_batch(judge.project, b)


@dataclass(frozen=True)
class Change:
    by: float  # how far the score moved
    a: int  # a case of each batch that shows it
    b: int


class TwoBatches:
    def __init__(self, judge: Judge, batches: tuple[Batch, Batch]) -> None:
        self.results = results_of(judge, batches)
        self.scored_gold = self.results[0].scored_gold
        self.cases = [result.cases for result in self.results]
        # An erased case has no input left, and is paired with nothing.
        current = judge.project.cases.filter(batch__in=batches, removed_at=None)
        self.input = {
            pk: input_group(content) if content else str(pk)
            for pk, content in current.values_list("pk", "content").iterator()
        }
        self.rounds = rounds_under_way(judge, batches)
        self.waits = self._what_it_waits_for()
        # Part of the scores would give a figure that looks final and is not.
        self.passed = [{} if self.waits else result.passed for result in self.results]
        self.in_both = self._inputs_shared_by(self.cases)
        self.shared = self._inputs_shared_by(self.passed)  # with a score on each side

    def _inputs_shared_by(self, sides: Iterable[Iterable[int]]) -> set[str]:
        a, b = ({self.input[c] for c in side} for side in sides)
        return a & b

    def _what_it_waits_for(self) -> str:
        if self.rounds:
            return (
                f"The comparison waits for {rounds_in_words(self.rounds)}: the scores of the "
                "cases there are hidden until they have a verdict."
            )
        unfinished = [result.batch for result in self.results if not result.all_decided]
        running = self.scored_gold.judge.runs.filter(state=Run.State.RUNNING, purpose="")
        if unfinished and (run := running.filter(Q(batch__in=unfinished) | Q(batch=None)).first()):
            return f"The comparison waits for run {run.number}, which is still scoring."
        return ""

    def report(self) -> BatchComparison:
        """Totals only, so reading it records no exposure."""
        a, b = map(_side, self.results)
        raw, corrected = self._difference(self.passed), self._corrected(a, b)
        if self.waits:
            raw = a["raw"] = b["raw"] = Figure(None, why="Not all of the scores are in yet.")
            corrected = raw if corrected.value is None else corrected
        on_shared = [
            {c: v for c, v in side.items() if self.input[c] in self.shared} for side in self.passed
        ]
        worse, better = self._changes
        sentences = [_of_gold(corrected), self.waits or _of_the_judge(raw, a, b)]
        if self.shared:
            part = f" with scores, out of {len(self.in_both):,}" * (self.shared != self.in_both)
            sentences.append(
                f"Of {counted(len(self.shared), 'shared question')}{part}, {len(worse):,} got "
                f"worse by its verdicts and {len(better):,} better."
            )
        if corrected.value is None and raw.value is not None:
            sentences.append(corrected.why)
        notes = [
            f"{name}: {note}"
            for name, each in zip("AB", self.results, strict=True)
            for note in each.notes()
        ]
        if raw.value is not None and 2 * len(self.in_both) < min(map(len, self.cases)):
            notes.append("The batches share few questions, so the questions may explain a gap.")
        return {
            "judge": str(self.scored_gold.judge),
            "threshold": self.results[0].threshold,
            "a": a,
            "b": b,
            "raw_difference": raw,
            "corrected_difference": corrected,
            "waits_for_rounds": self.rounds,
            "shared_inputs": len(self.in_both if self.waits else self.shared),
            "shared_difference": raw if self.waits else self._difference(on_shared),
            "got_worse": len(worse),
            "got_better": len(better),
            "finding": " ".join(filter(None, sentences)),
            "notes": [] if self.waits else notes,
        }

    def changed_inputs(self, viewer: Member | None) -> ChangedInputs:
        """The largest changes each way. The viewer is exposed to their cases."""
        worse, better = (changes[:SHOWN] for changes in self._changes)
        ids = [case_id for change in (*worse, *better) for case_id in (change.a, change.b)]
        shown = describe_scored(self.scored_gold, viewer, ids)

        def rows(changes: list[Change]) -> list[ChangedInput]:
            return [_row(shown[c.a], shown[c.b]) for c in changes if {c.a, c.b} <= shown.keys()]

        return {"worse": rows(worse), "better": rows(better)}

    @cached_property
    def _changes(self) -> tuple[list[Change], list[Change]]:
        """The shared inputs on which the share of passing answers fell, and rose."""
        scores = self.scored_gold.scores
        by_input: list[dict[str, list[int]]] = [defaultdict(list), defaultdict(list)]
        for side, cases in zip(self.passed, by_input, strict=True):
            for case_id in side:
                cases[self.input[case_id]].append(case_id)
        worse, better = [], []
        for name in sorted(self.shared):
            a, b = (sorted(cases[name], key=scores.__getitem__) for cases in by_input)
            then, now = sum(self.passed[0][c] for c in a), sum(self.passed[1][c] for c in b)
            if now * len(a) < then * len(b):
                worse.append(Change(scores[a[-1]] - scores[b[0]], a[-1], b[0]))
            elif now * len(a) > then * len(b):
                better.append(Change(scores[b[-1]] - scores[a[0]], a[0], b[-1]))
        return sorted(worse, key=lambda c: -c.by), sorted(better, key=lambda c: -c.by)

    def _difference(self, verdicts: list[Verdicts]) -> Figure:
        clusters = self._clusters
        a, b = (np.array(list(side.values()), dtype=bool) for side in verdicts)
        of_a, of_b = (np.array([clusters[c] for c in side], dtype=np.int64) for side in verdicts)
        return rate_difference(a, b, (of_a, of_b))

    @cached_property
    def _clusters(self) -> dict[int, int]:
        """Each case's group. Cases whose input is in both batches share one, to pair them."""
        group, first = self.scored_gold.gold_set.group, dict[str, int]()
        in_both = self.in_both
        return {
            c: first.setdefault(self.input[c], group[c]) if self.input[c] in in_both else group[c]
            for cases in self.cases
            for c in sorted(cases)
        }

    def _corrected(self, a: ComparedBatch, b: ComparedBatch) -> Figure:
        gold = self.scored_gold.gold_set.gold
        if all(cases <= gold.keys() for cases in self.cases):
            return self._difference([{c: gold[c].acceptable for c in own} for own in self.cases])
        of_a, of_b = (len({self._clusters[c] for c in cases}) for cases in self.cases)
        found = corrected_difference(a["corrected"], b["corrected"], (of_a, of_b))
        return Figure(None, why=UNSAMPLED) if found.why == NO_SAMPLE else found


def points(figure: Figure) -> str:
    """ "+4.0 points (−1.2 to +9.3)"."""
    if figure.value is None:
        return figure.why
    value, low, high = (f"{100 * x:+z.1f}" for x in (figure.value, figure.low, figure.high))
    return f"{value} points ({low} to {high})".replace("-", "−")


def _direction(difference: Figure) -> str:
    """By the interval as `points` prints it, so that the words never go beyond the figures."""
    low, high = (round(100 * end, 1) for end in (difference.low, difference.high))
    if low > 0 or high < 0:
        return f"B is {'better' if low > 0 else 'worse'} than A"
    return "neither batch is shown to be better"


def _of_gold(corrected: Figure) -> str:
    if corrected.value is None:
        return ""
    return f"By people's verdicts, {_direction(corrected)}: B minus A is {points(corrected)}."


def _of_the_judge(raw: Figure, *sides: ComparedBatch) -> str:
    if unscored := [
        side["batch"] or "the batch with no name" for side in sides if not side["raw"].n
    ]:
        return f"The judge has no visible score in {' or '.join(unscored)}. Run it there first."
    if raw.value is None:
        return raw.why
    return (
        f"In the judge's opinion, which may favour one batch's style, {_direction(raw)}: B minus A "
        f"is {points(raw)}."
    )


def _side(result: BatchResult) -> ComparedBatch:
    return {
        "batch": result.batch.name,
        "cases": len(result.cases),
        "unscored": result.unscored,
        "raw": result.raw,
        "corrected": result.corrected,
    }


def _row(a: CaseWithScore, b: CaseWithScore) -> ChangedInput:
    asked = opening_words(a["content"], ["input", "turns"])
    return {"input": asked, "a": _shown(a), "b": _shown(b)}


def _shown(row: CaseWithScore) -> ShownAnswer:
    content = row["content"]
    answer = content["turns"][-1]["content"] if "turns" in content else content.get("actual_output")
    return {
        "id": row["id"],
        "case": row["case"],
        "answer": answer or "",
        "score": row["score"],
        "judge_reason": row["judge_reason"],
    }
