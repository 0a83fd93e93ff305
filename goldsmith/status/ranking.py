"""What a report says of several judges of one rubric."""

from collections.abc import Mapping

from goldsmith_core.plurals import counted
from labeling.models.cases import Case
from metrics.diagnostics.ranking import first_against_others
from metrics.report.result import JudgeResult

SHARED_SHOWN = 10


def ranking_in_words(results: Mapping[str, JudgeResult]) -> list[str]:
    """`results` is in order. The first is compared with each other, as `judge compare` does."""
    if len(results) < 2:
        return []
    cost = next(iter(results.values())).limits.false_pass_cost
    said = [
        f"From the best to the worst on these answers: {', '.join(results)}. "
        f"A false pass or a missing score counts as {cost:g} false fails."
    ]
    return [*said, *first_against_others(results)[1], _shared_errors(list(results.values()))]


def _shared_errors(results: list[JudgeResult]) -> str:
    shared = sorted(set.intersection(*(set(result.errors) for result in results)))
    who = "both" if len(results) == 2 else f"all {len(results)}"
    if not shared:
        return f"On no answer are {who} wrong."
    shown = Case.objects.filter(pk__in=shared[:SHARED_SHOWN]).order_by("pk")
    keys = ", ".join(shown.values_list("key", flat=True))
    more = f" and {len(shared) - SHARED_SHOWN:,} more" if shared[SHARED_SHOWN:] else ""
    return f"On {counted(len(shared), 'answer')} {who} are wrong: {keys}{more}."
