"""The places where judging keeps a case's text, for whoever erases the case."""

from django.db.models import Q

from labeling.models.cases import Case
from metrics.judge.models import Copy, Errand, Fault, Score


def forget_text_of(case: Case) -> None:
    """Its probe copies, its previewed prompts, and reasons, which quote it. Scores stay."""
    copies = list(case.probes.values_list("copy", flat=True))
    Copy.objects.filter(pk__in=copies).update(content={})
    scores = Score.objects.filter(judge__project=case.project_id)
    scores.filter(case=case).update(reason="")
    scores.filter(copy__in=copies).update(reason="")
    Fault.objects.filter(Q(case=case) | Q(copy__in=copies)).update(reason="")
    for errand in case.project.errands.filter(kind=Errand.Kind.PROMPT):
        if errand.asked["case"] == case.key:
            errand.answer, errand.done = {"error": "This case has been erased."}, True
            errand.save()
