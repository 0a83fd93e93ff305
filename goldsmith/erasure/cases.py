"""Erasing what a case says, and every text that could quote it. Its numbers stay."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from adjudication.models import Ruling
from exchange.models import ReplacedLabel, Upload
from goldens.models import Recheck
from goldens.releases.making import withdraw_those_holding
from goldsmith_core.database import forget_old_pages
from goldsmith_core.errors import Refused
from labeling.models.cases import ERASED, Case
from labeling.models.labels import Label
from labeling.models.rounds import Report
from labeling.models.rubrics import Rubric
from labeling.models.sheets import BlindSheet
from labeling.review import case_reviews
from labeling.rounds import adjusting
from labeling.rubrics.versions import without_erased
from labeling.sheets.reserving import named
from metrics.diagnostics.erasure import forget_text_of
from metrics.runs.models import Pending, Run

ACTION = "erased a case"


@transaction.atomic
def erase_case(project: Project, key: str, reason: str, actor: User | None) -> str:
    """Erase a case's content, and that of every case with the same content. Says what was done."""
    lock_project(project)
    case = project.cases.filter(key=key).first()
    if case is None or case.erased_at:
        raise Refused(f"{project.slug} has no case {key!r} that is still to erase.")
    if not reason.strip():
        raise Refused("Give the reason, for the audit trail. Do not quote the case in it.")
    copies = project.cases.filter(digest=case.digest, erased_at=None).exclude(pk=case.pk)
    erased = [case, *copies.order_by("pk")]
    for each in erased:
        _erase(each)
    for rubric in project.rubrics.filter(example_cases__in=erased).distinct():
        definition = without_erased(project, rubric.spec).as_data()
        Rubric._base_manager.filter(pk=rubric.pk).update(definition=definition)
    project.uploads.exclude(state=Upload.State.QUEUED).delete()
    keys = ", ".join(each.key for each in erased)
    audit.record(project, actor, ACTION, f"{keys}: {reason.strip()}")
    transaction.on_commit(forget_old_pages)
    sheets = BlindSheet.objects.filter(rows__assignment__case__in=erased).distinct().order_by("pk")
    sent = [f"Ask {s.reviewer.name} to delete {named(s)}, which holds it." for s in sheets]
    return " ".join([f"The content of {key} is erased.", *sent])


def _erase(case: Case) -> None:
    _stop_work(case)
    Case.objects.filter(pk=case.pk).update(content={}, slices={}, erased_at=timezone.now())
    # `_base_manager` skips the append-only check. Only an erasure may change these records.
    Label._base_manager.filter(review__case=case).exclude(note="").update(note=ERASED)
    ReplacedLabel._base_manager.filter(review__case=case).exclude(note="").update(note=ERASED)
    Ruling._base_manager.filter(review__case=case).exclude(reason="").update(reason=ERASED)
    reports = Report.objects.filter(assignment__case=case)
    reports.update(problem=ERASED)
    reports.filter(state=Report.State.OPEN).update(state=Report.State.UPHELD)
    forget_text_of(case)
    withdraw_those_holding(case.project, case.pk)


def _stop_work(case: Case) -> None:
    waiting = Pending.objects.filter(Q(case=case) | Q(copy__in=case.probes.values("copy")))
    if run := Run.objects.filter(state=Run.State.RUNNING, pending__in=waiting).first():
        raise Refused(f"Run {run.number} has yet to score this case. Cancel it, or let it finish.")
    quoting = Q(judge__examples__case=case) | Q(judge__members__examples__case=case)
    if run := Run.objects.filter(quoting, state=Run.State.RUNNING).first():
        raise Refused(
            f"Run {run.number} sends this case as an example. Cancel it, or let it finish."
        )
    if improving := case.project.improvements.filter(state=Run.State.RUNNING).first():
        raise Refused(
            f"Improvement {improving.number} is reading cases. Cancel it, or let it finish."
        )
    rechecks = Recheck.objects.filter(release__project=case.project_id, state=Recheck.State.RUNNING)
    if rechecks.exists():
        raise Refused("A judge is being re-checked on copies of the goldens. Let that finish.")
    waiting.delete()
    for review in case_reviews.lock(case.reviews.all()):
        if review.waiting and review.round:
            adjusting.withdraw_case(review.round, case.pk)
