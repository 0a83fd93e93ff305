"""Deciding on cases that a reviewer reported as broken."""

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from typing_extensions import TypedDict

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from adjudication.models import Ruling
from adjudication.rulings import append
from goldsmith_core.errors import Conflict
from labeling.cases.content import Content, shown
from labeling.models.labels import CaseReview
from labeling.models.rounds import Assignment, Report
from labeling.review import case_reviews
from labeling.rounds import adjusting, slots


class BrokenCaseReport(TypedDict):
    id: int
    case_id: str
    case: Content
    problem: str


def reports_of(project: Project) -> QuerySet[Report]:
    # Not as a join, which SQLite would start from every assignment of the project.
    owner = Assignment.objects.filter(pk=OuterRef("assignment")).values("round__project")
    reports = (
        Report.objects.alias(project=Subquery(owner)).filter(project=project.pk).order_by("id")
    )
    return reports.prefetch_related("assignment__case", "assignment__round__rubrics")


def open_reports(project: Project) -> QuerySet[Report]:
    return reports_of(project).filter(state=Report.State.OPEN)


def describe_report(report: Report) -> BrokenCaseReport:
    case, rubrics = report.assignment.case, report.assignment.round.versions
    return {
        "id": report.pk,
        "case_id": case.key,
        "case": shown(case.content, rubrics[0].spec.fields),
        "problem": report.problem,
    }


@transaction.atomic
def decide(report: Report, lead: User | None, *, broken: bool) -> None:
    """Exclude the case under its round's rubrics, or else give it back to the reviewer."""
    assignment, round = report.assignment, report.assignment.round
    lock_project(round.project)
    if not open_reports(round.project).filter(pk=report.pk).exists():
        raise Conflict("Someone has decided on this report already.")
    locked = case_reviews.lock(CaseReview.objects.filter(case=assignment.case_id))
    if broken:
        _exclude(
            report, [review for review in locked if review.rubric_id in round.version_ids], lead
        )
    else:
        _give_back(report)
    action = "excluded a broken case" if broken else "dismissed a report"
    audit.record(round.project, lead, action, assignment.case.key)


def _exclude(report: Report, locked: list[CaseReview], lead: User | None) -> None:
    for review in locked:
        if review.waiting and review.round:
            adjusting.withdraw_case(review.round, review.case_id)
    for review in locked:
        review.refresh_from_db()
        if review.current_ruling:  # the history must show that the earlier ruling ended
            append(review, lead, Ruling.Action.REOPEN, "A reviewer reported the case as broken.")
        append(review, lead, Ruling.Action.EXCLUDE, report.problem)
    given = report.assignment
    alike = Report.objects.filter(assignment__case=given.case_id, assignment__round=given.round_id)
    alike.filter(state=Report.State.OPEN).update(state=Report.State.UPHELD)


def _give_back(report: Report) -> None:
    Report.objects.filter(pk=report.pk).update(state=Report.State.DISMISSED)
    slots.lock_case(report.assignment)
    if report.assignment.state == Assignment.State.REPORTED:
        slots.set_assignment_state(report.assignment, Assignment.State.DEFERRED)
