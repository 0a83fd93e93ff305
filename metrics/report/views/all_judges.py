"""The report on a whole project: one table, with a row for each criterion and judge."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith.status import assessment
from goldsmith.status.assessment_text import could_be, passing_in_words
from goldsmith.status.next_step import Advisor
from goldsmith.status.ranking import ranking_in_words
from goldsmith_core.web.pages import paged
from labeling.rubrics.versions import latest_rubrics
from metrics.calibration.gold_set import GoldSet, gold_set_for
from metrics.calibration.scored_gold import reader_for
from metrics.diagnostics.other_models import results as other_models
from metrics.judge.judges import latest_judges
from metrics.report.result import JudgeResult
from metrics.report.views.summary import summary_of

CRITERIA_A_PAGE = 10


@lead_page
def all_judges(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    judges, rubrics = latest_judges(project), latest_rubrics(project)
    if len(judges) == len(rubrics) == 1:
        return redirect("judge-report", project.slug, judges[0].slug)
    shown, pager = paged(request, rubrics, CRITERIA_A_PAGE)
    own = {r.slug: [judge for judge in judges if judge.rubric.slug == r.slug] for r in shown}
    labelled = {rubric.slug: rubric for rubric in assessment.labelled_criteria(project)}
    gold_under = cache(gold_set_for)
    read_gold = reader_for([judge for some in own.values() for judge in some], gold_under)
    criteria = [
        _criterion(
            gold_under(labelled.get(rubric.slug, rubric)),
            [JudgeResult(read_gold(judge)) for judge in own[rubric.slug]],
        )
        for rubric in shown
    ]
    context = {
        "reading": assessment.reading_of(project),
        "criteria": criteria,
        "rows": [row for criterion in criteria for row in criterion["rows"]],
        "tried": other_models.tried(project, [j for some in own.values() for j in some]),
        "pager": pager,
        "next": Advisor(project, member, read_gold).next_step(),
    }
    if len(labelled) > 1:
        passing = assessment.passing_all(list(labelled.values()), None, gold_under)
        context["passing_all"] = passing_in_words(passing)
    return page(request, member, "report/all.html", context)


def _criterion(gold_set: GoldSet, results: list[JudgeResult]) -> dict[str, Any]:
    """Only the judges that are measured against these labels are ranked. The others follow."""
    version = gold_set.rubric.labels_version_id
    ranking = assessment.measured_by_name(
        [result for result in results if result.judge.rubric.labels_version_id == version]
    )
    others = [result for result in results if result.judge.slug not in ranking]
    return {
        "name": gold_set.rubric.spec.name,
        "labels": assessment.peoples_verdicts(gold_set)["labels"],
        "ranking": ranking_in_words(ranking),
        "rows": [_row(result) for result in [*ranking.values(), *others]],
    }


def _row(result: JudgeResult) -> dict[str, Any]:
    return summary_of(result) | {
        "false_pass_range": could_be(result.counts.false_pass_rate),
        "false_fail_range": could_be(result.counts.false_fail_rate),
    }
