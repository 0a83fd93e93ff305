"""The lists that a lead works through, a page at a time whatever their length."""

import re
from collections import Counter
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.models import Project
from adjudication.gold import open_questions, questions
from goldsmith_core.errors import Refused
from labeling import tallies
from labeling.cases.ordering import in_order
from labeling.models.labels import CaseReview, Dispute
from labeling.models.rubrics import Rubric
from labeling.review import case_reviews
from labeling.review.case_reviews import needing_no_ruling
from labeling.rubrics.versions import distinct_versions

LISTS = {
    "open": "To rule on",
    "questions": "Product questions",
    "ruled": "Ruled",
    "agreed": "Agreed",
    "single": "Single label",
}
PAGE_SIZE = 50
STAGES = ("blocking", "minor", "ruled", "agreed", "single")


class Page(NamedTuple):
    reviews: list[CaseReview]
    next: str | None  # the cursor for the page after


def read_page(
    project: Project, show: str = "open", *, rubric: Rubric | None = None, cursor: str = ""
) -> Page:
    place = re.fullmatch(r"([01])\.([0-9]{1,18})", cursor or "0.0")
    if place is None:
        raise Refused("That cursor is not one that this list gave out.")
    first, after = int(place[1]), int(place[2])
    found: list[tuple[int, CaseReview]] = []
    for number, section in list(enumerate(_sections(project, show)))[first:]:
        rows = section.filter(pk__gt=after if number == first else 0)
        rows = rows.filter(rubric=rubric.labels_version_id) if rubric else rows
        rows = rows.prefetch_related("case", "rubric")
        found += [(number, review) for review in rows[: PAGE_SIZE + 1 - len(found)]]
    shown = found[:PAGE_SIZE]
    more = f"{shown[-1][0]}.{shown[-1][1].pk}" if len(found) > PAGE_SIZE else None
    return Page([review for _, review in shown], more)


def _sections(project: Project, show: str) -> list[QuerySet[CaseReview]]:
    every = in_order(CaseReview, project)
    match show:
        case "open":
            to_do, kinds = _to_do(project), (Dispute.BLOCKING, Dispute.MINOR)
            return [to_do.filter(current_ruling=0, dispute=kind) for kind in kinds]
        case "questions":
            return [_to_do(project).filter(pk__in=questions().values("review"))]
        case "ruled":
            return [every.filter(current_ruling__gt=0)]
        case "agreed" | "single":
            undisputed = every.filter(current_ruling=0, dispute=Dispute.NONE, complete=True)
            return [undisputed.filter(single=show == "single")]
    raise Refused(f"There is no list {show!r}. The lists: {', '.join(LISTS)}.")


def _to_do(project: Project) -> QuerySet[CaseReview]:
    """The case reviews on which a ruling could be needed."""
    to_do = in_order(CaseReview, project)
    for version in distinct_versions(project):
        to_do = to_do.exclude(pk__in=needing_no_ruling(version))
    return to_do


def following(project: Project, review_id: int, dispute: int) -> CaseReview | None:
    """The next open dispute of the same kind as this one, or else the first that is left."""
    blocking, minor = (section.exclude(pk=review_id) for section in _sections(project, "open"))
    same_kind = minor if dispute == Dispute.MINOR else blocking
    order = [same_kind.filter(pk__gt=review_id), blocking, minor]
    return next(filter(None, (section.first() for section in order)), None)


def counts_under(rubric: Rubric, totals: Counter[str]) -> Counter[str]:
    """How many of a version's cases are at each stage. Every page and report counts by this."""
    found = Counter(
        {stage: totals[tallies.reviews(rubric.labels_version_id, stage)] for stage in STAGES}
    )
    found["complete"] = found.total()
    disputes = needing_no_ruling(rubric).filter(current_ruling=0).values_list("dispute", flat=True)
    found.subtract(case_reviews.STAGES[dispute] for dispute in disputes if dispute != Dispute.NONE)
    found["open"] = found["blocking"] + found["minor"]
    found["questions"] = open_questions(rubric).count()
    return found


class Counts(NamedTuple):
    by_version: dict[str, Counter[str]]  # a rubric's newest first

    @property
    def total(self) -> Counter[str]:
        return sum(self.by_version.values(), Counter())

    def versions_with(self, stage: str) -> list[str]:
        return [name for name, own in self.by_version.items() if own[stage]]

    def under_which(self, stage: str) -> str:
        """Text such as "(3 under r@2, 1 under r@1)". Empty if the project has one version."""
        names = self.versions_with(stage)
        if len(self.by_version) < 2 or not names:
            return ""
        if len(names) == 1:
            return f" under {names[0]}"
        return f" ({', '.join(f'{self.by_version[n][stage]:,} under {n}' for n in names)})"


def counts(project: Project, totals: Counter[str]) -> Counts:
    return Counts({str(each): counts_under(each, totals) for each in distinct_versions(project)})
