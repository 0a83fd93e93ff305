"""The share of bad answers that a project's gold has shown so far."""

from dataclasses import dataclass

from goldsmith_core.plurals import counted
from labeling.review.case_reviews import reviews_under
from labeling.rounds.overlap import second_labels_awaited
from metrics.calibration.gold_set import GoldSet
from metrics.stats.groups import Floats, group_means
from metrics.stats.proof.budget import plausible_shares

# With no gold, a plan acts as if it had seen this many bad answers among this many.
ASSUMED_BAD, ASSUMED_OF = 1.5, 19


@dataclass(frozen=True)
class BadShare:
    bad: int
    cases: int
    bad_groups: float  # each group counts once, with its own share of bad answers
    groups: int
    random: bool  # whether those cases are whole batches or random samples

    @property
    def value(self) -> float:
        """Never 0, or a plan would need infinitely many labels to find a bad answer."""
        bad, of = self._evidence
        return min(max(bad, 0.5), of - 0.5) / of if self.groups else (bad + 0.5) / (of + 1)

    @property
    def plausible(self) -> Floats:
        return plausible_shares(*self._evidence)

    @property
    def _evidence(self) -> tuple[float, float]:
        return (self.bad_groups, self.groups) if self.groups else (ASSUMED_BAD, ASSUMED_OF)

    def __str__(self) -> str:
        if not self.cases:
            return (
                f"No case has gold yet, so this assumes that {self.value:.0%} of answers are bad."
            )
        found = f"So far {self.bad:,} of {counted(self.cases, 'labelled answer')} "
        found += "is bad." if self.bad == 1 else "are bad."
        caveat = " They are not a random sample, so the batch's share may be quite different."
        return found + caveat * (not self.random)


def bad_share_in(gold_set: GoldSet) -> BadShare:
    """From random samples and whole batches, or failing those from any gold that was not aimed."""
    usable = gold_set.gold.keys() - gold_set.aimed - _settled_early(gold_set)
    parts = (part for batch in gold_set.batches for part in (batch.tune, batch.held_out))
    at_random = usable & frozenset[int]().union(*map(gold_set.sampling.drawn_from, parts))
    seen = gold_set.judged(sorted(at_random or usable), {})
    shares = group_means(~seen.acceptable, seen.groups)
    return BadShare(
        bad=int((~seen.acceptable).sum()),
        cases=len(seen.groups),
        bad_groups=float(shares.sum()),
        groups=len(shares),
        random=bool(at_random),
    )


def _settled_early(gold_set: GoldSet) -> set[int]:
    """Finished cases, outside the random overlap, of rounds that still await second labels.

    Good answers need only one label and so get gold first. Counting them would bias the share.
    """
    awaited = second_labels_awaited(gold_set.rubric.project_id)
    early = reviews_under(gold_set.rubric).filter(
        round__in=awaited.values("round"), complete=True, in_agreement=False
    )
    return set(early.values_list("case", flat=True))
