"""How many more labels it takes to verify a judge. Nothing else works that out."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldsmith_core.plurals import counted
from labeling.rounds.overlap import USUAL_OVERLAP
from labeling.rounds.progress import pace_of
from metrics.calibration.gold_set import GoldSet
from metrics.calibration.held_out.checks import next_check_number
from metrics.calibration.limits import limits_for
from metrics.report.planning.bad_share import BadShare, bad_share_in
from metrics.report.result import JudgeResult
from metrics.stats import phrases
from metrics.stats.figures import Figure, StoredFigure
from metrics.stats.proof import budget
from metrics.stats.proof.choosing import GridErrors, errors_on_grid
from metrics.stats.proof.power import FLAWLESS, ErrorCurves, plausible_curves
from metrics.stats.slice_alarms import FEWEST_GROUPS
from metrics.stats.thresholds import Limits

ASSUMED_SECONDS = 60.0


@dataclass(frozen=True)
class LabelsNeeded:
    """For an 80% chance of being verified. It reads no hidden score."""

    gold_set: GoldSet
    result: JudgeResult | None = None
    overlap: float = USUAL_OVERLAP

    @cached_property
    def limits(self) -> Limits:
        return self.result.limits if self.result else limits_for(self.gold_set.rubric)

    @cached_property
    def share(self) -> BadShare:
        return bad_share_in(self.gold_set)

    @cached_property
    def check(self) -> int:
        return next_check_number(self.gold_set)

    @cached_property
    def pace(self) -> float | None:
        return pace_of(self.gold_set.rubric.project)

    @property
    def seconds_a_label(self) -> float:
        return ASSUMED_SECONDS if self.pace is None else max(self.pace, 1.0)

    @property
    def labels_a_case(self) -> float:
        return float(budget.labels_a_case(self.share.value, self.overlap))

    @cached_property
    def under_way(self) -> set[int]:
        """The held-out cases that a check will use once the open rounds are finished."""
        gold_set, sampling = self.gold_set, self.gold_set.sampling
        held_out = set[int]().union(*(batch.held_out for batch in gold_set.batches))
        drawn = set[int]().union(*(each.drawn for each in sampling.draws))
        return {*gold_set.held_out, *gold_set.undecided} | (held_out & drawn & sampling.waiting)

    @property
    def labelled(self) -> int:
        return len({self.gold_set.group[case_id] for case_id in self.under_way})

    @cached_property
    def curves(self) -> ErrorCurves | None:
        """The judge's plausible error rates: from a check that it missed, or else from `tune`."""
        if self.result is None:
            return None
        passed, failed = errors_on_grid(self.result.scored_gold.unaimed.scored())
        calibration = self.result.calibration
        if (check := calibration and calibration.held_out) and not check.meets(self.limits):
            passed, failed = (_seen(check.totals[f"false_{way}_rate"]) for way in ("pass", "fail"))
            if check.stated(self.limits).false_fail_proven:  # it was pushed up to that limit
                failed = GridErrors(np.zeros(1), failed.groups)
        return plausible_curves(passed, failed) if passed.groups and failed.groups else None

    @cached_property
    def floor(self) -> budget.Need:
        """For a judge that makes no error."""
        return self._need(FLAWLESS)

    @cached_property
    def need(self) -> budget.Need | None:
        return self._need(self.curves) if self.curves else None

    @property
    def cannot_help(self) -> str:
        return self.result.beyond_labels if self.result else ""

    @property
    def is_the_floor(self) -> bool:
        """Whether too little is known of the judge for more than the least that any would need."""
        if self.result is None or self.need is None or self.need.likely is None:
            return True
        return not self.result.verdict and self.result.counts.false_pass_rate.n < FEWEST_GROUPS

    @property
    def labels(self) -> int | None:
        """The one answer. None if no number is enough."""
        likely = self.floor.likely if self.is_the_floor or not self.need else self.need.likely
        return None if self.cannot_help or likely is None else phrases.roughly(likely)

    @property
    def cases(self) -> int | None:
        """The held-out cases with new inputs that those labels go to."""
        return self.labels and math.ceil(self.labels / self.labels_a_case)

    @property
    def headline(self) -> str:
        if self.cannot_help:
            why = f"{self.cannot_help}. Change the judge."
            return f"At its present error rates, no number of labels would verify this judge: {why}"
        if self.labels is None:
            return "No number of labels that a team can give would prove limits as tight as yours."
        if not self.labels:
            return "The held-out answers that have labels, or are in a round, should be enough."
        more = " more" * bool(self.labelled)
        labels = f"{self.labels:,}{more} labels on held-out answers ({self.time_for(self.labels)})"
        if self.is_the_floor:
            errs = self.result and self.result.counts.false_pass
            caveat = " This one makes some, so it would take more." * bool(errs)
            return f"Verifying a judge that makes no errors takes about {labels}.{caveat}"
        return f"Verifying this judge takes about {labels}."

    def time_for(self, labels: int) -> str:
        minutes = labels * self.seconds_a_label / 60
        if minutes < 90:
            return counted(max(round(minutes), bool(labels)), "minute")
        return f"{round(minutes / 60, 1 if minutes < 600 else 0):,g} hours"

    def _need(self, curves: ErrorCurves) -> budget.Need:
        terms = {"check": self.check, "labelled": self.labelled}
        shares = self.share.plausible
        return budget.labels_needed(curves, shares, self.limits, overlap=self.overlap, **terms)


def labels_needed_by(result: JudgeResult) -> LabelsNeeded:
    return LabelsNeeded(result.scored_gold.gold_set, result)


def _seen(stored: StoredFigure) -> GridErrors:
    rate = Figure(**stored)
    return GridErrors(np.array([(rate.value or 0) * rate.n]), rate.n)
