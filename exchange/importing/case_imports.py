"""The record of each file of cases, and taking one back while nothing rests on it."""

from datetime import datetime

from django.db import transaction
from django.db.models import ProtectedError, Q, QuerySet
from django.utils import timezone
from typing_extensions import TypedDict

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from exchange.importing.withdrawal import check_reason
from exchange.models import CaseImport
from goldens.models import WatchedBatch
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.plurals import counted
from labeling import tallies
from labeling.models.cases import Case, batch_in_words
from labeling.models.rounds import Sample
from metrics.runs.models import Run


class ShownCaseImport(TypedDict):
    id: int
    at: datetime
    batch: str
    cases: int
    withdrawn_at: datetime | None


class WithdrawnCases(TypedDict):
    removed: int


def record(project: Project, batch: str, added: int) -> int:
    """Call it in the import's transaction, where the project's latest cases are the file's."""
    latest = project.cases.order_by("-pk").values_list("pk", flat=True)
    ends = {"first_case": latest[added - 1], "last_case": latest[0]}
    return project.case_imports.create(batch=batch, cases=added, **ends).pk


def case_imports(project: Project) -> list[ShownCaseImport]:
    return [
        {
            "id": one.pk,
            "at": one.created_at,
            "batch": one.batch,
            "cases": one.cases,
            "withdrawn_at": one.withdrawn_at,
        }
        for one in project.case_imports.order_by("-id")
    ]


def withdraw(project: Project, number: int, reason: str, lead: User | None) -> WithdrawnCases:
    """Remove an import's cases, and their batch if that leaves it empty. All or nothing."""
    with transaction.atomic():
        lock_project(project)
        imported = project.case_imports.filter(pk=number).first()
        if imported is None:
            raise Refused(f"{project.slug} has no import of cases with the number {number}.")
        if imported.withdrawn_at:
            raise Conflict(f"Import cases-{number} has been withdrawn already.")
        check_reason(reason)
        if not _remove(imported):
            raise Conflict(
                f"Import cases-{number} cannot be withdrawn: a round, a label, a run, a score or "
                "an erasure rests on its cases. A monitor batch can still be left out of the watch."
            )
        tallies.add(project.pk, {tallies.CASES: -imported.cases})
        project.case_imports.filter(pk=number).update(withdrawn_at=timezone.now())
        what = f"{counted(imported.cases, 'case')} of {batch_in_words(imported.batch)}"
        audit.record(project, lead, "withdrew an import", f"{what}: {reason.strip()}")
    return {"removed": imported.cases}


def outcome(number: int, done: WithdrawnCases) -> str:
    return f"Withdrew import cases-{number}: removed {counted(done['removed'], 'case')}."


def _remove(imported: CaseImport) -> bool:
    """Returns False if anything rests on the cases. The caller then rolls back."""
    cases = imported.project.cases.filter(pk__range=(imported.first_case, imported.last_case))
    if _is_in_use(imported, cases):
        return False
    try:
        for chunk in chunks(list(cases.values_list("pk", flat=True))):
            _, by_model = Case.objects.filter(pk__in=chunk).only("pk").delete()
            if len(by_model) > 1:  # a many-to-many link, such as a rubric's example
                return False
        for batch in imported.project.batches.filter(name=imported.batch, cases=None):
            WatchedBatch.objects.filter(batch=batch).delete()
            batch.delete()
    except ProtectedError:
        return False
    return True


def _is_in_use(imported: CaseImport, cases: QuerySet[Case]) -> bool:
    """In the ways that no foreign key records."""
    project = imported.project
    samples = Sample.objects.filter(Q(round__project=project) | Q(batch__project=project))
    return (
        cases.filter(erased_at__isnull=False).exists()
        or project.runs.filter(state=Run.State.RUNNING, batch__name=imported.batch).exists()
        or any(
            first <= imported.last_case and last >= imported.first_case
            for pool in samples.values_list("pool", flat=True).iterator()
            for first, last in pool
        )
    )
