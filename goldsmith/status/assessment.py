"""The report on a rubric: people's verdicts on `tune`, and each judge's result against them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

from typing_extensions import TypedDict

from accounts.models import Member
from adjudication.gold import blocking_disputes
from goldsmith.status.next_step import MOST_JUDGES, Advisor, NextStep
from goldsmith.status.ranking import ranked, ranking_in_words
from goldsmith_core.plurals import counted
from labeling.models.rubrics import Rubric
from metrics.agreement.report import human_figures
from metrics.agreement.rubric_labels import rubric_labels_of
from metrics.calibration.gold_set import GoldSet, gold_set_for
from metrics.calibration.report_types import ConfusionCounts, MisjudgedCase
from metrics.calibration.scored_gold import reader_for
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge
from metrics.report.errors import describe_errors
from metrics.report.label_caveats import label_caveats
from metrics.report.left_out import Why
from metrics.report.planning.labels_needed import LabelsNeeded
from metrics.report.result import JudgeResult, State
from metrics.stats.figures import Figure

DIFFERENCES_SHOWN = 10


class GoldCounts(TypedDict):
    acceptable: int
    unacceptable: int


class AssessedJudge(ConfusionCounts):
    judge: str  # with its version
    state: State
    threshold: float
    unscored: int
    false_pass_rate: Figure
    false_fail_rate: Figure
    percent: Figure
    kappa: Figure
    left_out: dict[Why, int]  # the project's other cases, by the reason
    findings: list[str]
    differences: list[MisjudgedCase]  # the first few, false passes first


class Assessment(TypedDict):
    project: str
    rubric: str
    cases: int
    gold: GoldCounts
    settled: dict[str, int]  # how many have gold in each way, such as `single`
    disputes_open: int
    labels: list[str]
    judges: dict[str, AssessedJudge]  # the best first
    ranking: list[str]  # empty unless there are several judges
    reach: list[str]
    next: NextStep


class PassingAll(TypedDict):
    passed: int
    of: int  # the answers that have gold on every criterion


def passing_all(rubrics: Sequence[Rubric], cases: Collection[int] | None) -> PassingAll:
    sets = [_narrowed(gold_set_for(rubric), cases) for rubric in rubrics]
    on_all = set.intersection(*({*each.tune} - each.aimed for each in sets))
    passed = sum(all(each.gold[case_id].acceptable for each in sets) for case_id in on_all)
    return {"passed": passed, "of": len(on_all)}


def judges_of(rubric: Rubric) -> list[Judge]:
    """The latest version of each judge that uses these labels, the newest first."""
    version = rubric.labels_version_id
    own = [j for j in latest_judges(rubric.project) if j.rubric.labels_version_id == version]
    return sorted(own, key=lambda judge: -judge.pk)[:MOST_JUDGES]


def assessment(
    rubric: Rubric,
    judges: list[Judge],
    viewer: Member | None,
    cases: Collection[int] | None = None,
    names: Mapping[str, str] | None = None,
) -> Assessment:
    """Report on these cases, or on all of `tune`. The viewer is exposed to the listed errors.

    `names` gives judges, by their id, another name in the report.
    """
    gold_under = cache(gold_set_for)
    read_gold = reader_for(judges, gold_under)
    whole = [JudgeResult(read_gold(judge)) for judge in judges]
    results = [
        JudgeResult(replace(each.scored_gold, gold_set=_narrowed(each.scored_gold.gold_set, cases)))
        for each in whole
    ]
    gold_set = _narrowed(gold_under(rubric), cases)
    gold = [gold_set.gold[case_id] for case_id in gold_set.tune if case_id not in gold_set.aimed]
    good, settled = sum(each.acceptable for each in gold), Counter(each.settled for each in gold)
    disputed = len(gold_set.in_tune & {*blocking_disputes(rubric).values_list("case", flat=True)})
    step = Advisor(rubric.project, viewer, read_gold).next_step()
    best = min(whole, key=lambda each: (str(each.judge) != step["judge"], each.rank), default=None)
    measured = ranked([result for result in results if result.state != "unmeasured"])
    named = {(names or {}).get(each.judge.slug, each.judge.slug): each for each in measured}
    report: Assessment = {
        "project": rubric.project.slug,
        "rubric": str(rubric),
        "cases": len(gold_set.in_tune - gold_set.aimed),
        "gold": {"acceptable": good, "unacceptable": len(gold) - good},
        "settled": {str(way): count for way, count in settled.items()},
        "disputes_open": disputed,
        "labels": [],
        "judges": {name: _judge(result, viewer) for name, result in named.items()},
        "ranking": ranking_in_words(named),
        "reach": [LabelsNeeded(gold_under(rubric), best).headline],
        "next": step,
    }
    report["labels"] = _labels(report, gold_set)
    return report


def _narrowed(gold_set: GoldSet, cases: Collection[int] | None) -> GoldSet:
    in_tune = gold_set.in_tune if cases is None else gold_set.in_tune & set(cases)
    return replace(gold_set, in_tune=in_tune, tune=[c for c in gold_set.tune if c in in_tune])


def _labels(report: Assessment, gold_set: GoldSet) -> list[str]:
    rubric = gold_set.rubric
    good, bad = report["gold"]["acceptable"], report["gold"]["unacceptable"]
    cases, single = report["cases"], report["settled"].get("single", 0)
    said = [f"Of {counted(cases, 'answer')}, people call {good:,} good and {bad:,} bad."]
    if disputed := report["disputes_open"]:
        said.append(f"They are split on {disputed:,}, which count as neither.")
    if rest := cases - good - bad - disputed:
        said.append(f"{rest:,} {'has' if rest == 1 else 'have'} no verdict yet.")
    if majority := report["settled"].get("majority"):
        said.append(f"On {majority:,} the reviewers differ, and the majority counts.")
    said += label_caveats(gold_set)
    if single < good + bad + disputed:
        figures = human_figures(rubric_labels_of(rubric).labels, rubric.spec)
        said += [figures["finding"]] if figures["percent"].value is not None else []
    return said


def _judge(result: JudgeResult, viewer: Member | None) -> AssessedJudge:
    wrong = result.errors[:DIFFERENCES_SHOWN]
    return {
        "judge": str(result.judge),
        "state": result.state,
        "threshold": result.threshold,
        **vars(result.counts),  # type: ignore[typeddict-item]
        "left_out": result.left_out,
        "findings": result.findings,
        "differences": describe_errors(result.scored_gold, viewer, wrong),
    }
