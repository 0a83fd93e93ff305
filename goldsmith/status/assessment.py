"""The report on a rubric: people's verdicts on `tune`, and each judge's result against them."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NotRequired

from typing_extensions import TypedDict

from accounts.models import Member, Project
from adjudication.gold import blocking_disputes
from exchange.choices import versions_with_labels
from goldsmith.status.next_step import MOST_JUDGES, Advisor, NextStep
from goldsmith.status.ranking import ranking_in_words
from goldsmith_core.plurals import counted
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import latest_rubrics
from metrics.agreement.report import human_figures
from metrics.agreement.rubric_labels import rubric_labels_of
from metrics.calibration.gold_set import GoldSet, gold_set_for
from metrics.calibration.report_types import ConfusionCounts, MisjudgedCase
from metrics.calibration.scored_gold import GoldReader, reader_for
from metrics.diagnostics.ranking import ranked
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge
from metrics.report.errors import describe_errors
from metrics.report.label_caveats import label_caveats
from metrics.report.left_out import Why
from metrics.report.planning.labels_needed import LabelsNeeded
from metrics.report.result import JudgeResult, State
from metrics.stats.figures import Figure

DIFFERENCES_SHOWN, READINGS_SHOWN = 10, 3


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


class PeoplesVerdicts(TypedDict):
    cases: int
    gold: GoldCounts
    settled: dict[str, int]  # how many have gold in each way, such as `single`
    disputes_open: int
    labels: list[str]


class Assessment(PeoplesVerdicts):
    project: str
    rubric: str
    judges: dict[str, AssessedJudge]  # the best first
    ranking: list[str]  # empty unless there are several judges
    reach: list[str]
    next: NextStep


class PassingAll(TypedDict):
    passed: int
    of: int  # the answers that have gold on every criterion


class ProjectAssessment(Assessment):
    """The keys of `Assessment` are about one criterion. `criteria` has each, by its id."""

    reading: str  # how the project's tables were read
    criteria: dict[str, Assessment]
    pass_all: NotRequired[PassingAll]  # with several criteria


@dataclass(frozen=True)
class Criterion:
    """The report on a rubric, with the results that it was made from."""

    rubric: Rubric
    report: Assessment
    results: dict[str, JudgeResult]  # by their names in the report
    unmeasured: list[str]  # its other judges


def reading_of(project: Project) -> str:
    """How the project's tables were read, with a line for each of the latest few."""
    tables = project.table_imports.filter(replaced_at=None).order_by("-pk")
    lines = list(dict.fromkeys(tables.values_list("reading", flat=True)))
    more = [f"The project also has {counted(len(lines) - READINGS_SHOWN, 'earlier table')}."]
    return " ".join(lines[:READINGS_SHOWN] + more * (len(lines) > READINGS_SHOWN))


def labelled_criteria(project: Project) -> list[Rubric]:
    """Of each rubric that has labels, the newest version that has some."""
    newest = {rubric.slug: rubric for rubric in reversed(versions_with_labels(project))}
    return [newest[rubric.slug] for rubric in latest_rubrics(project) if rubric.slug in newest]


def passing_all(
    rubrics: Sequence[Rubric],
    cases: Collection[int] | None = None,
    gold_under: Callable[[Rubric], GoldSet] = gold_set_for,
) -> PassingAll:
    sets = [_narrowed(gold_under(rubric), cases) for rubric in rubrics]
    on_all = set.intersection(*({*each.tune} - each.aimed for each in sets))
    passed = sum(all(each.gold[case_id].acceptable for each in sets) for case_id in on_all)
    return {"passed": passed, "of": len(on_all)}


def judges_of(rubric: Rubric) -> list[Judge]:
    """The latest version of each judge that uses these labels, the newest first."""
    version = rubric.labels_version_id
    own = [j for j in latest_judges(rubric.project) if j.rubric.labels_version_id == version]
    return sorted(own, key=lambda judge: -judge.pk)[:MOST_JUDGES]


def assessments(
    judges: Mapping[Rubric, list[Judge]],
    viewer: Member | None,
    gold_under: Callable[[Rubric], GoldSet] | None = None,
    cases: Collection[int] | None = None,
    names: Mapping[str, str] | None = None,
) -> list[Criterion]:
    """Report on these cases, or on all of `tune`. The viewer is exposed to the listed errors.

    `names` gives judges, by their id, another name in the report.
    """
    if not judges:
        return []
    gold_under = gold_under or cache(gold_set_for)
    read_gold = reader_for([judge for some in judges.values() for judge in some], gold_under)
    step = Advisor(next(iter(judges)).project, viewer, read_gold).next_step()
    assessor = _Assessor(viewer, gold_under, read_gold, step)
    return [assessor.report(rubric, some, cases, names) for rubric, some in judges.items()]


def project_assessment(main: Rubric, viewer: Member, *, alone: bool) -> ProjectAssessment:
    """On all of `tune`: `main`, and unless it is `alone`, each other criterion that has labels."""
    others = [] if alone else labelled_criteria(main.project)
    rubrics = {rubric.slug: rubric for rubric in [*others, main]}
    gold_under = cache(gold_set_for)
    found = assessments({each: judges_of(each) for each in rubrics.values()}, viewer, gold_under)
    criteria = {each.rubric.slug: each.report for each in found}
    report: ProjectAssessment = {
        **criteria[main.slug],
        "reading": reading_of(main.project),
        "criteria": criteria,
    }
    if len(rubrics) > 1:
        report["pass_all"] = passing_all(list(rubrics.values()), None, gold_under)
    return report


@dataclass(frozen=True)
class _Assessor:
    """What the reports on a project's criteria share."""

    viewer: Member | None
    gold_under: Callable[[Rubric], GoldSet]
    read_gold: GoldReader
    step: NextStep

    def report(
        self,
        rubric: Rubric,
        judges: list[Judge],
        cases: Collection[int] | None = None,
        names: Mapping[str, str] | None = None,
    ) -> Criterion:
        whole = [JudgeResult(self.read_gold(judge)) for judge in judges]
        results = [
            JudgeResult(replace(each, gold_set=_narrowed(each.gold_set, cases)))
            for each in (result.scored_gold for result in whole)
        ]
        gold_set = _narrowed(self.gold_under(rubric), cases)
        best = min(ranked(whole), key=lambda r: str(r.judge) != self.step["judge"], default=None)
        named = measured_by_name(results, names)
        report: Assessment = {
            "project": rubric.project.slug,
            "rubric": str(rubric),
            **peoples_verdicts(gold_set),
            "judges": {name: _judge(result, self.viewer) for name, result in named.items()},
            "ranking": ranking_in_words(named),
            "reach": [LabelsNeeded(self.gold_under(rubric), best).headline],
            "next": self.step,
        }
        unmeasured = [each.judge.slug for each in results if each.state == "unmeasured"]
        return Criterion(rubric, report, named, unmeasured)


def measured_by_name(
    results: list[JudgeResult], names: Mapping[str, str] | None = None
) -> dict[str, JudgeResult]:
    """The best first."""
    measured = ranked([result for result in results if result.state != "unmeasured"])
    return {(names or {}).get(each.judge.slug, each.judge.slug): each for each in measured}


def peoples_verdicts(gold_set: GoldSet) -> PeoplesVerdicts:
    gold = [gold_set.gold[case_id] for case_id in gold_set.tune if case_id not in gold_set.aimed]
    good, settled = sum(each.acceptable for each in gold), Counter(each.settled for each in gold)
    disputed = blocking_disputes(gold_set.rubric).values_list("case", flat=True)
    verdicts: PeoplesVerdicts = {
        "cases": len(gold_set.in_tune - gold_set.aimed),
        "gold": {"acceptable": good, "unacceptable": len(gold) - good},
        "settled": {str(way): count for way, count in settled.items()},
        "disputes_open": len(gold_set.in_tune & {*disputed}),
        "labels": [],
    }
    verdicts["labels"] = _labels(verdicts, gold_set)
    return verdicts


def _narrowed(gold_set: GoldSet, cases: Collection[int] | None) -> GoldSet:
    in_tune = gold_set.in_tune if cases is None else gold_set.in_tune & set(cases)
    return replace(gold_set, in_tune=in_tune, tune=[c for c in gold_set.tune if c in in_tune])


def _labels(report: PeoplesVerdicts, gold_set: GoldSet) -> list[str]:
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
