"""The one place that says which of a judge's scores may be shown, and to whom.

A hidden score is also left out of every total, order and filter: any of them could be asked
twice and subtracted. That a case has a score, or has an error in its place, is no secret.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import F, Min

from accounts.models import Member, Project
from adjudication.gold import awaiting_verdict
from goldsmith_core.chunks import chunks
from labeling.models.cases import Case, Split
from labeling.models.rubrics import Rubric
from labeling.review.exposure import expose


@dataclass(frozen=True)
class Hidden:
    """Ids of the cases whose scores nobody may see. `case_id in hidden` asks about one."""

    sealed: frozenset[int]
    awaiting: frozenset[int]  # in a round with no verdict yet, or a copy of such; not sealed

    def __contains__(self, case_id: int) -> bool:
        return case_id in self.sealed or case_id in self.awaiting

    def why(self, case_id: int) -> str:
        """The reason as a sentence, or nothing for a score that may be shown."""
        if case_id in self.sealed:
            return "This case is held out, so its scores are sealed."
        if case_id in self.awaiting:
            return (
                "This case, or one with the same content, is in a round, so its scores are hidden "
                "until it has a verdict."
            )
        return ""

    def count(self, case_ids: Iterable[int]) -> dict[str, int]:
        """How many of these cases are withheld, by reason."""
        among = set(case_ids)
        return {"sealed": len(among & self.sealed), "awaiting_verdict": len(among & self.awaiting)}


def hidden_cases(rubric: Rubric) -> Hidden:
    """What is hidden of any judge that uses this rubric version."""
    held_out = rubric.project.cases.filter(split=Split.HELD_OUT).values_list("pk", flat=True)
    sealed = frozenset(held_out) | duplicates(rubric.project).of_held_out
    return Hidden(sealed, _with_copies(rubric.project, awaiting_verdict(rubric)) - sealed)


def _with_copies(project: Project, case_ids: set[int]) -> frozenset[int]:
    """A duplicate's score reveals the score of the case that it duplicates."""
    found = set(case_ids)
    for chunk in chunks(case_ids):
        digests = Case.objects.filter(pk__in=chunk).values("digest")
        copies = Case.objects.filter(digest__in=digests).values_list("pk", "project")
        found.update(pk for pk, project_id in copies if project_id == project.pk)
    return frozenset(found)


def reveal(viewer: Member | None, rubric: Rubric, case_ids: Iterable[int]) -> list[int]:
    """The cases, of these, whose scores this person may now be shown. It records their exposure.

    Call it with just the cases about to be shown. No viewer means the operator.
    """
    if viewer and not viewer.is_lead:
        return []
    hidden = hidden_cases(rubric)
    shown = [case_id for case_id in case_ids if case_id not in hidden]
    expose(viewer.user if viewer else None, rubric, shown)
    return shown


def withheld_sentence(withheld: dict[str, int]) -> str:
    reasons = {"sealed": "held out and sealed", "awaiting_verdict": "in a round with no verdict"}
    parts = [
        f"{count:,} {'case that is' if count == 1 else 'cases that are'} {reasons[reason]}"
        for reason, count in withheld.items()
        if count
    ]
    return f"Scores are withheld for {', and '.join(parts)}." if parts else ""


@dataclass(frozen=True)
class Duplicates:
    """Cases with the same content inside and outside the held-out split. The first one decides."""

    of_held_out: frozenset[int]  # open duplicates of held-out cases; their scores are hidden too
    of_open: frozenset[int]  # held-out duplicates of open cases; they are not evidence


def duplicates(project: Project) -> Duplicates:
    held_out = project.cases.filter(split=Split.HELD_OUT)
    # Adding 0 makes the database look each digest up, instead of reading every monitor case.
    own = Case.objects.alias(owner=F("project") + 0).filter(owner=project.pk)
    others = own.exclude(split=Split.HELD_OUT).filter(digest__in=held_out.values("digest"))
    outside = list(others.values_list("pk", "digest"))
    if not outside:
        return Duplicates(frozenset(), frozenset())
    inside = held_out.filter(digest__in=others.values("digest"))
    first_inside = dict(inside.values_list("digest").annotate(Min("pk")))
    seen_first = {digest for pk, digest in outside if pk < first_inside[digest]}
    return Duplicates(
        frozenset(pk for pk, digest in outside if digest not in seen_first),
        frozenset(pk for pk, digest in inside.values_list("pk", "digest") if digest in seen_first),
    )
