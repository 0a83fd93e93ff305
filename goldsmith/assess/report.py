"""The first report: how each judge does against people's labels on `tune`, in plain sentences."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Literal

from typing_extensions import TypedDict

from accounts.models import Member
from adjudication.gold import blocking_disputes
from goldsmith_core.plurals import counted
from labeling.models.rubrics import Rubric
from metrics.agreement.report import human_figures
from metrics.agreement.rubric_labels import rubric_labels_of
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.gold_set import GoldSet, gold_set_for
from metrics.calibration.limits import limits_for
from metrics.calibration.report_types import ConfusionCounts, MisjudgedCase
from metrics.calibration.scored_gold import ScoredGoldSet, scored_golds_of
from metrics.calibration.tune.errors import describe_errors, error_cases
from metrics.judge.judges import judges_under
from metrics.judge.models import Judge
from metrics.stats import phrases
from metrics.stats.confusion import Confusion, confusion
from metrics.stats.figures import Figure, plain
from metrics.stats.proof.choosing import FALSE_PASS_SHARE
from metrics.stats.rates import upper_bound
from metrics.stats.thresholds import Limits
from metrics.stats.verification import groups_needed

DIFFERENCES_SHOWN, MOST_JUDGES = 10, 10

AdvisedStep = Literal["label", "rule", "judge", "errors", "second-opinion", "plan"]


class GoldCounts(TypedDict):
    acceptable: int
    unacceptable: int


class AssessedJudge(ConfusionCounts):
    judge: str  # with its version
    threshold: float
    unscored: int
    false_pass_rate: Figure
    false_fail_rate: Figure
    percent: Figure
    kappa: Figure
    findings: list[str]
    differences: list[MisjudgedCase]  # the first few, false passes first


class Advice(TypedDict):
    step: AdvisedStep
    why: str
    judge: str


class Assessment(TypedDict):
    project: str
    rubric: str
    cases: int
    gold: GoldCounts
    settled: dict[str, int]  # how many have gold in each way, such as `single`
    disputes_open: int
    labels: list[str]
    judges: dict[str, AssessedJudge]
    reach: list[str]
    next: Advice


def judges_of(rubric: Rubric) -> list[Judge]:
    """The latest version of each judge that uses these labels, the newest first."""
    latest = {
        judge.slug: judge for judge in reversed(judges_under(rubric)) if not judge.is_proposal
    }
    return sorted(latest.values(), key=lambda judge: -judge.pk)[:MOST_JUDGES]


def assessment(
    rubric: Rubric, judges: list[Judge], viewer: Member | None, cases: Collection[int] | None = None
) -> Assessment:
    """Report on these cases, or on all of `tune`.

    Records that the viewer has seen the listed errors.
    """
    gold_under = cache(gold_set_for)
    scored_golds = scored_golds_of(judges, gold_under)
    gold_set, limits = _narrowed(gold_under(rubric), cases), limits_for(rubric)
    gold = [gold_set.gold[case_id] for case_id in gold_set.tune]
    good, settled = sum(each.acceptable for each in gold), Counter(each.settled for each in gold)
    disputed = len(gold_set.in_tune & {*blocking_disputes(rubric).values_list("case", flat=True)})
    assessed = {each.judge.slug: _judge(each, viewer, cases) for each in scored_golds}
    assessed = {slug: found for slug, found in assessed.items() if found["findings"]}
    report: Assessment = {
        "project": rubric.project.slug,
        "rubric": str(rubric),
        "cases": len(gold_set.in_tune),
        "gold": {"acceptable": good, "unacceptable": len(gold) - good},
        "settled": {str(way): count for way, count in settled.items()},
        "disputes_open": disputed,
        "labels": [],
        "judges": assessed,
        "reach": _reach(gold_set, limits),
        "next": {"step": "label", "why": "No case has a verdict from people yet.", "judge": ""},
    }
    report["labels"] = _labels(report, rubric)
    if gold or disputed:
        report["next"] = _next_step(report, limits)
    return report


def _narrowed(gold_set: GoldSet, cases: Collection[int] | None) -> GoldSet:
    """Keep only these cases. With none named, drop those picked by a score: they distort rates."""
    in_tune = gold_set.in_tune - gold_set.aimed if cases is None else gold_set.in_tune & set(cases)
    return replace(gold_set, in_tune=in_tune, tune=[c for c in gold_set.tune if c in in_tune])


def _labels(report: Assessment, rubric: Rubric) -> list[str]:
    good, bad = report["gold"]["acceptable"], report["gold"]["unacceptable"]
    cases, single = report["cases"], report["settled"].get("single", 0)
    said = [f"Of {counted(cases, 'answer')}, people call {good:,} good and {bad:,} bad."]
    if disputed := report["disputes_open"]:
        said.append(f"They are split on {disputed:,}, which count as neither.")
    if rest := cases - good - bad - disputed:
        said.append(f"{rest:,} {'has' if rest == 1 else 'have'} no verdict yet.")
    if majority := report["settled"].get("majority"):
        said.append(f"On {majority:,} the reviewers differ, and the majority counts.")
    if single:
        which = "Each verdict is" if single == good + bad else f"{single:,} of the verdicts are"
        said.append(
            f"{which} one person's (single), so any bad answer that they missed counts as good."
        )
    if single < good + bad + disputed:
        figures = human_figures(rubric_labels_of(rubric).labels, rubric.spec)
        said += [figures["finding"]] if figures["percent"].value is not None else []
    return said


def _judge(
    scored_gold: ScoredGoldSet, viewer: Member | None, cases: Collection[int] | None
) -> AssessedJudge:
    threshold = threshold_of(scored_gold.judge)
    scored_gold = replace(scored_gold, gold_set=_narrowed(scored_gold.gold_set, cases))
    counts = confusion(scored_gold.judged, threshold)
    wrong = error_cases(scored_gold, threshold)[:DIFFERENCES_SHOWN]
    has_tried = not scored_gold.failed.isdisjoint(scored_gold.gold_set.tune)
    are_verdicts = set(scored_gold.scores.values()) <= {0, 1}
    findings = _findings(counts) if scored_gold.has_scores or has_tried else []
    if findings and not are_verdicts:
        findings.append(f"A score of {threshold:.3g} or more, from 0 to 1, counts as a pass.")
    return {
        "judge": str(scored_gold.judge),
        "threshold": threshold,
        **vars(counts),  # type: ignore[typeddict-item]
        "findings": findings,
        "differences": describe_errors(scored_gold, viewer, wrong),
    }


def _findings(counts: Confusion) -> list[str]:
    sides = [
        ("passes", counts.false_pass, counts.bad, "bad", counts.false_pass_rate),
        ("fails", counts.false_fail, counts.good, "good", counts.false_fail_rate),
    ]
    said = [
        f"It {verb} {wrong:,} of {counted(total, f'{kind} answer')}. On more answers like these, "
        f"its rate could be {phrases.interval(rate, share=True)}."
        if total
        else f"It scored no {kind} answer, so nothing shows how often it {verb} one."
        for verb, wrong, total, kind, rate in sides
    ]
    right, cases = counts.true_pass + counts.true_fail, counts.bad + counts.good
    if counts.bad and counts.good >= 3 * counts.bad:
        said.append(
            f"It agrees with people on {right:,} of {cases:,}, but a judge that passed everything "
            f"would agree on {counts.good:,}."
        )
    if counts.unscored:
        said.append(f"It has no score for {counts.unscored:,}, which count as neither.")
    return said + phrases.group_sums(plain(counts))


def _reach(gold_set: GoldSet, limits: Limits) -> list[str]:
    """Answers to one question count once, since a judge tends to err on them together."""
    bad = {gold_set.group[c] for c in gold_set.tune if not gold_set.gold[c].acceptable}
    groups = len({gold_set.group[case_id] for case_id in gold_set.tune})
    needed = groups_needed(0, limits.max_false_pass, share=FALSE_PASS_SHARE) or 0
    said = ["With no bad answer among them, these labels cannot show whether a judge catches one."]
    if bad:
        most = phrases.at_most(float(upper_bound(0, len(bad))))
        said = [
            f"With {counted(len(bad), 'independent bad answer')}, a judge that catches them all "
            f"could still miss up to {most} in 100 new ones."
        ]
    if len(bad) < needed:
        roughly = phrases.roughly(math.ceil(needed * groups / max(len(bad), 1)))
        cases = f", so about {roughly:,} random cases" if bad else ""
        said.append(
            f"To show that it passes under {phrases.limit(limits.max_false_pass)} of bad answers, "
            f"you need at least {needed:,} bad answers{cases}."
        )
    return [
        *said,
        "You have seen these cases, so they cannot verify a judge. That takes new, held-out cases.",
    ]


def _next_step(report: Assessment, limits: Limits) -> Advice:
    judges, single = list(report["judges"].values()), report["settled"].get("single", 0)

    def advice(step: AdvisedStep, why: str, judge: str = "") -> Advice:
        return {"step": step, "why": why, "judge": judge}

    def is_over_a_limit(found: AssessedJudge) -> bool:
        passes, fails = found["false_pass_rate"], found["false_fail_rate"]
        return passes.low > limits.max_false_pass or fails.low > limits.max_false_fail

    if disputed := report["disputes_open"]:
        return advice("rule", f"Decide the {counted(disputed, 'answer')} in dispute.")
    if not judges:
        return advice("judge", "Run a judge on these answers. One sentence is enough to write it.")
    best = min(judges, key=lambda j: j["false_pass"] * limits.false_pass_cost + j["false_fail"])
    if all(map(is_over_a_limit, judges)):
        why = f"{best['judge']} errs too often, even allowing for chance. Read its errors."
        return advice("errors", why, best["judge"])
    if single == sum(report["settled"].values()):
        why = (
            "Have someone else label a sample blind, to learn how reliable one person's labels are."
        )
        return advice("second-opinion", why)
    return advice("plan", "Plan the labels that would verify it on new cases.", best["judge"])
