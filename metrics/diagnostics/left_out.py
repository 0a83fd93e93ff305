"""Saying which cases a count of a judge's errors leaves out."""

from collections.abc import Collection

from labeling.models.cases import Split
from metrics.calibration.scored_gold import ScoredGoldSet


def left_out(labelled: Collection[int], *judges: ScoredGoldSet) -> str:
    """For a count on those of the `labelled` open cases that all the judges have scored."""
    gold_set = judges[0].gold_set
    examples = frozenset[int]().union(*(each.left_out for each in judges))
    cases = set(labelled) - examples
    aimed = cases & gold_set.aimed
    cases -= aimed
    not_run = {pk for each in judges for pk in cases - each.scored - each.failed}
    counts = {
        "not run yet": len(not_run),
        "unscored": len({pk for each in judges for pk in (cases - not_run) & each.failed}),
        "picked by a judge's score": len(aimed),
        "quoted as examples or like one": len(examples),
        "unlabelled or in dispute": len(gold_set.in_tune.difference(labelled, examples)),
        "held out": judges[0].judge.project.cases.filter(split=Split.HELD_OUT).count(),
    }
    parts = [f"{count:,} {why}" for why, count in counts.items() if count]
    return f"Left out: {', '.join(parts)}." if parts else "No case is left out."
