"""The places where judging keeps a case's text, for whoever erases the case."""

from itertools import chain

from django.db.models import Q

from labeling.files.cases import digest_of
from labeling.models.cases import Case
from metrics.judge.models import Copy, Fault, JudgeJob, Run, Score


def forget_text_of(case: Case) -> None:
    """Its copies, its previewed prompts, and reasons, which quote it. Scores stay."""
    pairs = case.project.pairs.values_list("good", "bad", "good__content", "bad__content")
    its_pairs = [row[:2] for row in pairs.iterator(20) if case.digest in map(digest_of, row[2:])]
    copies = [*case.probes.values_list("copy", flat=True), *chain(*its_pairs)]
    case.project.pairs.filter(good__in=copies).delete()
    about_it = Q(case=case) | Q(copy__in=copies)
    # A run that stopped quotes the reply that it stopped on.
    failed = [Score.objects.filter(about_it, value=None), Fault.objects.filter(about_it)]
    for rows in failed:
        stopped = Run.objects.filter(pk__in=rows.values("run")).exclude(why="")
        stopped.update(why="Its last message is gone, because it could quote an erased case.")
    Copy.objects.filter(pk__in=copies).update(content={})
    scores = Score.objects.filter(judge__project=case.project_id)
    scores.filter(case=case).update(reason="")
    scores.filter(copy__in=copies).update(reason="")
    Fault.objects.filter(about_it).update(reason="")
    for job in case.project.judge_jobs.filter(kind=JudgeJob.Kind.PROMPT):
        if job.asked["case"] == case.key:
            job.answer, job.done = {"error": "This case has been erased."}, True
            job.save()
