"""Working out which decisions a run still needs.

A stored decision is final, whether it is a score or the judge's own error. If errors were asked
for again, running a judge often enough would make them all go away.
"""

import random
from collections import Counter

from django.db.models import Count, Exists, OuterRef, QuerySet

from goldsmith_core import bulk
from goldsmith_core.chunks import chunks
from labeling.models.cases import Case
from metrics.judge.engine.failures import ErrorCause
from metrics.judge.models import Judge
from metrics.runs.models import Copy, Pending, Run, Score


def lay_out(
    run: Run, subjects: QuerySet[Case] | QuerySet[Copy], turns: list[tuple[Judge, int]]
) -> int:
    """Add a pending row for each decision that is neither made nor waiting; count all that wait."""
    of = "copy" if run.purpose else "case"
    # Last in line, so that cases which always meet a fault cannot keep the others from their turn.
    faulty = set(run.faults.values_list(of, flat=True))
    earlier: Counter[str] = Counter()
    for scorer, repeat in turns:
        made = Score.objects.filter(judge=scorer.scores_version_id, repeat=repeat)
        needed = subjects.filter(~Exists(made.filter(**{of: OuterRef("pk")})))
        if needed.model is Case:
            _share_errors(made, Case.objects.filter(pk__in=needed.values("pk")))
        waiting = set(run.pending.filter(judge=scorer, repeat=repeat).values_list(of, flat=True))
        ids = set(needed.values_list("id", flat=True)) - waiting
        in_line = sorted(_in_order(run, ids), key=faulty.__contains__)
        rows = ((run.pk, scorer.pk, repeat, pk) for pk in in_line)
        bulk.insert(Pending, ("run", "judge", "repeat", of), rows)
        errors = made.filter(value=None, **{f"{of}__in": subjects.values("pk")}).exclude(run=run)
        earlier.update(dict(errors.values_list("cause").annotate(Count("id"))))
    left = run.pending.count()
    run.total, run.earlier_errors, run.failed = subjects.count() * len(turns), dict(earlier), 0
    run.scored = run.scores.exclude(value=None).count()
    run.unscored = run.scores.filter(value=None).count() + earlier.total()
    run.cached = max(run.total - left - run.scored - run.unscored, 0)
    run.save()
    return left


def _in_order(run: Run, ids: set[int]) -> list[int]:
    """If a budget cuts a batch short, its sample is scored, and a random part of the rest."""
    if run.budget is None or run.batch is None:
        return sorted(ids)
    in_a_round = set(run.batch.cases.filter(slots__isnull=False).values_list("pk", flat=True))
    return sorted(random.sample(sorted(ids), len(ids)), key=lambda pk: pk not in in_a_round)


def _share_errors(made: QuerySet[Score], needed: QuerySet[Case]) -> None:
    """An error belongs to the text, so importing the case under another id does not undo it."""
    errors = made.filter(value=None, case__isnull=False).exclude(cause=ErrorCause.MISSING_FIELD)
    if not errors.exists():
        return
    duplicates = needed.filter(digest__in=errors.values("case__digest")).values_list("pk", "digest")
    for chunk in chunks(list(duplicates)):
        same = errors.filter(case__digest__in={digest for _, digest in chunk}).order_by("-id")
        columns = ("case__digest", "judge_id", "repeat", "cause", "reason", "model")
        first = {row.pop("case__digest"): row for row in map(dict, same.values(*columns))}
        Score.objects.bulk_create(
            [Score(case_id=pk, **first[digest]) for pk, digest in chunk], ignore_conflicts=True
        )
