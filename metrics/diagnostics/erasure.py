"""Removing an erased case's text from judges, runs, probes, pairs and improvements."""

from itertools import chain

from django.db.models import Q

from labeling.cases.identity import digest_of
from labeling.models.cases import ERASED, Case
from labeling.rubrics.spec import Example
from metrics.diagnostics.models import PaidReply
from metrics.judge.models import Judge
from metrics.runs.models import Copy, Fault, JudgeJob, Run, Score

MESSAGE_GONE = "Its last message is gone, because it could quote an erased case."


def forget_text_of(case: Case) -> None:
    """Clear the case's copies, previewed prompts and judges' reasons. Keep its scores."""
    for judge in Judge.objects.filter(examples__case=case).distinct():
        _forget_example(judge, case)
    # The writer reads several cases at once, so any of its replies could quote this one.
    PaidReply.objects.filter(judge__project=case.project_id).delete()
    for improvement in case.project.improvements.all():
        improvement.doubts = {pk: ERASED for pk in improvement.doubts if pk != str(case.pk)}
        improvement.why = improvement.why and MESSAGE_GONE
        improvement.save(update_fields=["doubts", "why"])
    pairs = case.project.pairs.values_list("good", "bad", "good__content", "bad__content")
    its_pairs = [row[:2] for row in pairs.iterator(20) if case.digest in map(digest_of, row[2:])]
    copies = [*case.probes.values_list("copy", flat=True), *chain(*its_pairs)]
    case.project.pairs.filter(good__in=copies).delete()
    about_it = Q(case=case) | Q(copy__in=copies)
    # A run that stopped quotes the reply that it stopped on.
    errors, faults = Score.objects.filter(about_it, value=None), Fault.objects.filter(about_it)
    stopped = Run.objects.filter(Q(pk__in=errors.values("run")) | Q(pk__in=faults.values("run")))
    stopped.exclude(why="").update(why=MESSAGE_GONE)
    Copy.objects.filter(pk__in=copies).update(content={})
    scores = Score.objects.filter(judge__project=case.project_id)
    scores.filter(case=case).update(reason="")
    scores.filter(copy__in=copies).update(reason="")
    Fault.objects.filter(about_it).update(reason="")
    for job in case.project.judge_jobs.filter(kind=JudgeJob.Kind.PROMPT):
        if job.asked["case"] == case.key:
            job.answer, job.done = {"error": "This case has been erased."}, True
            job.save()
    for job in case.project.judge_jobs.filter(kind=JudgeJob.Kind.DRAFT):
        examples = job.asked.get("examples", [])
        if len(kept := [each for each in examples if each.get("case") != case.key]) < len(examples):
            job.asked["examples"] = kept
            job.answer.pop("yaml", None)
            job.save()


def _forget_example(judge: Judge, case: Case) -> None:
    """The judge can no longer be run, and any reason that it gave could quote the example."""
    steps = list(judge.built["steps"])
    for place in judge.examples.filter(case=case).values_list("step", flat=True):
        steps[place] = ERASED
    examples = without_text_of(case, judge.spec.examples)
    written = judge.spec.model_copy(update={"examples": examples}).as_data()
    # `_base_manager` skips the append-only check. Only an erasure may change a judge.
    Judge._base_manager.filter(pk=judge.pk).update(
        built=judge.built | {"steps": steps}, written=written
    )
    Score.objects.filter(judge=judge.scores_version_id).update(reason="")
    judge.runs.exclude(why="").update(why=MESSAGE_GONE)
    Fault.objects.filter(run__judge=judge).update(reason="")
    for job in case.project.judge_jobs.filter(kind=JudgeJob.Kind.PROMPT):
        if job.asked["judge"] == str(judge):
            job.answer, job.done = {"error": "One of this judge's examples was erased."}, True
            job.save()


def without_text_of(case: Case, examples: list[Example]) -> list[Example]:
    return [
        Example(case=each.case, band=each.band, why=ERASED) if each.case == case.key else each
        for each in examples
    ]
