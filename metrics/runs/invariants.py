"""What must hold of stored judges and runs, for `goldsmith verify`."""

from collections.abc import Iterator

from django.db.models import Count, F, OuterRef, Subquery
from django.db.models.functions import Coalesce

from metrics.judge.engine.hashing import digest
from metrics.judge.models import Judge
from metrics.runs.models import Pending, Run, Score


def problems() -> Iterator[str]:
    for judge in Judge.objects.select_related("project", "same_as"):
        if judge.built and digest(judge.built) != judge.hash and not judge.erased_examples():
            yield f"{judge.project.slug}: the hash of {judge} is not that of its definition."
        if judge.same_as and judge.same_as.hash != judge.hash:
            yield f"{judge.project.slug}: {judge} shares the scores of another definition."
    yield from _runs()
    if strays := Score.objects.filter(case__isnull=False).exclude(
        case__project=F("judge__project")
    ):
        yield f"{len(strays)} scores are on cases of another project."


def _runs() -> Iterator[str]:
    # One query, so that a run under way is seen at one moment.
    scores = Score.objects.filter(run=OuterRef("pk")).exclude(value=None).values("run")
    pending = Pending.objects.filter(run=OuterRef("pk")).values("run")
    for run in Run.objects.select_related("project").annotate(
        stored=Coalesce(Subquery(scores.annotate(n=Count("id")).values("n")), 0),
        left=Coalesce(Subquery(pending.annotate(n=Count("id")).values("n")), 0),
    ):
        name = f"{run.project.slug}: run {run.number}"
        if run.stored != run.scored:
            yield f"{name} counts {run.scored} scores and has {run.stored}."
        accounted = run.cached + run.scored + run.unscored + run.failed + run.left
        if run.state in (Run.State.RUNNING, Run.State.DONE) and accounted != run.total:
            yield f"{name} has {run.total} decisions to make and accounts for {accounted}."
