"""What a report's file holds, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from accounts.models import Member
from goldsmith.status import assessment
from goldsmith.status.assessment import AssessedJudge, Criterion, PassingAll
from goldsmith.status.assessment_text import error_cells, passing_in_words
from labeling.cases.content import question_and_answer
from labeling.models.rubrics import Rubric
from metrics.calibration.gold_set import gold_set_for
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge
from metrics.report.result import JudgeResult
from metrics.report.views.pictures import picture
from metrics.report.views.summary import scope_of, summary_of


@dataclass(frozen=True)
class Document:
    project: str  # its name
    reading: str
    criteria: list[Criterion]
    passing: PassingAll | None = None  # with several criteria
    notices: Sequence[str] = ()  # about the table, such as the rows that were left out

    @property
    def passing_in_words(self) -> str:
        return passing_in_words(self.passing) if self.passing else ""

    @cached_property
    def sections(self) -> list[dict[str, Any]]:
        """Plain values, one for each criterion."""
        slugs = [each.rubric.slug for each in self.criteria]
        return [_section(each, slugs.count(each.rubric.slug) > 1) for each in self.criteria]

    @property
    def judges(self) -> list[dict[str, Any]]:
        return [judge for section in self.sections for judge in section["judges"]]


def on_a_judge(judge: Judge, viewer: Member) -> Document:
    """At its threshold in use. The viewer is exposed to the errors that it lists."""
    [criterion] = assessment.assessments({judge.rubric: [judge]}, viewer)
    return Document(viewer.project.name, assessment.reading_of(viewer.project), [criterion])


def on_the_project(viewer: Member) -> Document:
    """Each judge stands under the labels that it is measured against, as on the page."""
    project, gold_under = viewer.project, cache(gold_set_for)
    labelled = assessment.labelled_criteria(project)
    by_labels = {rubric.labels_version_id: rubric for rubric in labelled}
    judges: dict[Rubric, list[Judge]] = {rubric: [] for rubric in labelled}
    for judge in latest_judges(project):
        rubric = by_labels.setdefault(judge.rubric.labels_version_id, judge.rubric)
        judges.setdefault(rubric, []).append(judge)
    passing = assessment.passing_all(labelled, None, gold_under) if labelled[1:] else None
    criteria = assessment.assessments(judges, viewer, gold_under)
    return Document(project.name, assessment.reading_of(project), criteria, passing)


def _section(criterion: Criterion, with_version: bool) -> dict[str, Any]:
    rubric, report = criterion.rubric, criterion.report
    name = rubric.spec.name + f" (version {rubric.version})" * with_version
    said = [*report["labels"], *report["ranking"]]
    if criterion.unmeasured:
        said.append(f"Not measured yet: {', '.join(criterion.unmeasured)}.")
    elif not criterion.results:
        said.append("It has no judge yet.")
    judges = [
        _judge(result, report["judges"][called]) | {"name": called, "criterion": name}
        for called, result in criterion.results.items()
    ]
    return {"name": name, "said": said, "judges": judges}


def _judge(result: JudgeResult, assessed: AssessedJudge) -> dict[str, Any]:
    errors = assessed["false_pass"] + assessed["false_fail"]
    listed = assessed["differences"][:errors]  # any after those are not counted
    return {
        **summary_of(result),
        **picture(result),
        "version": result.judge.version,
        "scope": scope_of(result).strip(),
        "is_checked": bool(result.verdict),
        "offer": result.offer,
        "cells": error_cells(assessed),
        "errors": [{**row, **question_and_answer(row["content"])} for row in listed],
        "listed": f"the first {len(listed)} of {errors:,}" if errors > len(listed) else errors,
    }
