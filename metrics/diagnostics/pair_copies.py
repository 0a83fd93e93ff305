"""The pairs that a judge is tried on, and which of them would betray a hidden score."""

from collections import defaultdict

from django.db.models import QuerySet

from labeling.cases.content import Content
from labeling.files.cases import input_group
from metrics.calibration.scores.visibility import Hidden
from metrics.diagnostics.models import Pair
from metrics.judge.engine.vetoes import answer_of
from metrics.judge.models import Judge


def pairs_for(judge: Judge) -> QuerySet[Pair]:
    pairs = judge.project.pairs.filter(rubric=judge.rubric.slug)
    return pairs.select_related("good", "bad").order_by("id")


def copies_for(judge: Judge) -> list[tuple[int, str, Content]]:
    return [(c.pk, pair.key, c.content) for pair in pairs_for(judge) for c in (pair.good, pair.bad)]


def hidden_copies(judge: Judge, hidden: Hidden) -> set[int]:
    """Those that say what a hidden case says: their scores would be its score."""
    copies = defaultdict(list)
    for pk, _, content in copies_for(judge):
        copies[_gist(content)].append(pk)
    cases = judge.project.cases.values_list("id", "content").iterator() if copies else []
    return {pk for case, text in cases if case in hidden for pk in copies.get(_gist(text), [])}


def _gist(content: Content) -> tuple[str, str]:
    return input_group(content), "".join(filter(str.isalnum, answer_of(content).casefold()))
