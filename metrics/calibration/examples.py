"""The cases that a judge's prompt quotes. It has been told their answers, so they test nothing."""

from django.db.models import Q

from accounts.models import Member
from labeling.review.exposure import expose
from metrics.judge.models import Judge, JudgeExample
from metrics.runs.scores import scorers


def example_groups(judge: Judge) -> frozenset[int]:
    """The ids of its examples, of cases with the same content, and of all in their groups."""
    quoted = JudgeExample.objects.filter(judge__in=scorers(judge))
    known = list(quoted.values_list("case__group", "case__digest"))
    if not known:
        return frozenset()
    groups, digests = zip(*known, strict=True)
    related = judge.project.cases.filter(Q(group__in=groups) | Q(digest__in=digests))
    return frozenset(related.values_list("pk", flat=True))


def expose_to_examples(viewer: Member, *judges: Judge) -> None:
    """A judge's definition, or a diff of it, gives the band of each of its examples."""
    for judge in judges:
        expose(viewer.user, judge.rubric, judge.examples.values_list("case", flat=True))
