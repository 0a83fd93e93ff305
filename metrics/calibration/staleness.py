"""The cases and gold that a calibration used, and what has changed since."""

from typing import Any

from goldsmith_core.plurals import counted
from labeling.rubrics.versions import latest_rubric
from metrics.calibration.gold_set import GoldSet
from metrics.calibration.models import Calibration
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.judge.definitions import outdated
from metrics.judge.models import Judge


def inputs_of(scored_gold: ScoredGoldSet, unsealed: Calibration | None = None) -> dict[str, Any]:
    """Case ids by verdict. It says which cases have a score, and holds no score.

    `unsealed` is a calibration whose check is kept after its held-out cases moved into `tune`.
    """
    gold_set = scored_gold.gold_set
    held_out = unsealed.inputs["held_out"] if unsealed else gold_set.held_out
    cases = sorted({*gold_set.tune, *held_out})
    return {
        "acceptable": [case_id for case_id in cases if gold_set.gold[case_id].acceptable],
        "unacceptable": [case_id for case_id in cases if not gold_set.gold[case_id].acceptable],
        "excluded": unsealed.inputs["excluded"] if unsealed else gold_set.excluded,
        "unscored": [case_id for case_id in cases if case_id not in scored_gold.scored],
        "held_out": held_out,
    } | ({"undecided": gold_set.undecided} if gold_set.undecided else {})


def check_survives_unsealing(calibration: Calibration, scored_gold: ScoredGoldSet) -> bool:
    """Whether its check's cases are now in `tune`, with the gold and scores that they had."""
    then, gold_set = calibration.inputs, scored_gold.gold_set
    checked, was = {*then["held_out"], *then["excluded"]}, _verdicts(then)
    now = {c: gold_set.gold[c].acceptable for c in checked & gold_set.gold.keys()}
    return (
        checked <= gold_set.in_tune
        and not gold_set.held_out
        and all(was[c] == now.get(c) for c in checked)
        and scored_gold.scored.isdisjoint(checked.intersection(then["unscored"]))
        and gold_set.broken.issuperset(then.get("undecided", ()))
    )


def changes_since(calibration: Calibration, scored_gold: ScoredGoldSet) -> list[str]:
    """Why the calibration is stale, as clauses. A later version of the judge is no reason."""
    # A later rubric's round hides scores, which would read as gold that was lost.
    data = _rubric_changes(calibration.judge) or _data_changes(calibration, scored_gold)
    not_random = gold_that_is_not_random(calibration, scored_gold.gold_set)
    changes = [not_random, *data, *outdated(calibration.judge), *_threshold_changes(calibration)]
    return list(filter(None, changes))


def changes_of_version(calibration: Calibration) -> list[str]:
    """The part of `changes_since` that can be told without reading any gold."""
    return [*_rubric_changes(calibration.judge), *outdated(calibration.judge)]


def gold_that_is_not_random(calibration: Calibration, gold_set: GoldSet) -> str:
    """As a clause, if the check counted gold that is not, or no longer, a random sample."""
    checked = calibration.inputs["held_out"] if calibration.held_out_id else ()
    count = len(gold_set.not_random.intersection(checked))
    if not count:
        return ""
    return (
        f"its check counted {counted(count, 'held-out case')} from neither a whole batch nor a "
        "random sample"
    )


def _rubric_changes(judge: Judge) -> list[str]:
    latest = latest_rubric(judge.project, judge.rubric.slug)
    return [] if latest == judge.rubric else [f"the rubric went from {judge.rubric} to {latest}"]


def _threshold_changes(calibration: Calibration) -> list[str]:
    later = Calibration.objects.filter(judge=calibration.judge, pk__gt=calibration.pk)
    now = later.order_by("pk").values_list("threshold", flat=True).last()
    if now is None or now == calibration.threshold:
        return []
    return [f"the threshold moved from {calibration.threshold:g} to {now:g}"]


def _data_changes(calibration: Calibration, scored_gold: ScoredGoldSet) -> list[str]:
    then, gold_set = calibration.inputs, scored_gold.gold_set
    was = _verdicts(then)
    # From all gold, since a case that is hidden for a while, or is unsealed, has not lost its own.
    now: dict[int, bool | None] = {c: gold.acceptable for c, gold in gold_set.gold.items()}
    now |= dict.fromkeys({*gold_set.excluded, *then["excluded"]} - now.keys())
    # A check made before the unsealing stays valid, because nobody had read those cases then.
    unsealed = set() if calibration.held_out_id else set(then["held_out"]) & gold_set.in_tune
    # Such as a disputed case that was unsealed. Without this, nothing would wait for it any more.
    dropped = set(then.get("undecided", ())) - now.keys() - {*gold_set.undecided, *gold_set.broken}
    counts = (
        (sum(was[c] != now[c] for c in was.keys() & now.keys()), "the gold of {} changed"),
        (len({*gold_set.tune, *gold_set.held_out} - was.keys()), "{} gained gold"),
        (len(was.keys() - now.keys()), "{} lost gold"),
        (len(gold_set.excluded - was.keys()), "{} of the sample will get no gold"),
        (len(dropped), "{} left the sample without a verdict"),
        (len(scored_gold.scored.intersection(then["unscored"])), "{} gained a score"),
        (len(unsealed), "unsealing moved {} into tune"),
    )
    return [text.format(counted(count, "case")) for count, text in counts if count]


def _verdicts(inputs: dict[str, Any]) -> dict[int, bool | None]:
    verdicts = {"acceptable": True, "unacceptable": False, "excluded": None}
    return {case_id: verdict for name, verdict in verdicts.items() for case_id in inputs[name]}
