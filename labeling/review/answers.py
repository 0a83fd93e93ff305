"""Reading other people's labels. Every query here leaves out cases that are not complete."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.models.cases import Case
from labeling.models.labels import CaseReview, Label, person_behind
from labeling.models.rubrics import Rubric
from labeling.review.case_reviews import reviews_under


class ReviewerAnswer(NamedTuple):
    case_id: int
    reviewer: str
    band: int
    imported: bool
    seen_before: bool
    carried_over: bool  # made under other wording
    in_agreement: bool  # see `CaseReview.in_agreement`
    order: int  # a later label has a higher one


def _last(labels: QuerySet[Label], among: QuerySet[Label]) -> QuerySet[Label]:
    later = among.filter(
        review=OuterRef("review"), reviewer=OuterRef("reviewer"), number__gt=OuterRef("number")
    )
    return labels.filter(~Exists(later), review__complete=True)


def current_labels(reviews: Iterable[CaseReview]) -> QuerySet[Label]:
    """Each author's last label, blind or not: what disputes and gold are made from."""
    return _last(Label.objects.filter(review__in=reviews), Label.objects.all())


def blind_answers(
    rubric: Rubric, *, with_examples: bool = False, among: QuerySet[Case] | None = None
) -> list[ReviewerAnswer]:
    """Each author's last blind or imported label: what agreement is measured on."""
    blind = Label.objects.filter(Q(blind=True) | Q(blind=None))
    reviews = reviews_under(rubric, with_examples=with_examples, among=among)
    return _answers(_last(blind.filter(review__in=reviews), blind), rubric)


def current_answers(rubric: Rubric) -> list[ReviewerAnswer]:
    """Both of a person's readings carry that person's name."""
    answers = _answers(current_labels(reviews_under(rubric)), rubric)
    return [answer._replace(reviewer=person_behind(answer.reviewer)) for answer in answers]


def _answers(labels: QuerySet[Label], rubric: Rubric) -> list[ReviewerAnswer]:
    own = ("reviewer__name", "band", "assignment", "seen_before", "rubric")
    rows = labels.order_by("review__case", "reviewer__name").values_list(
        "review__case", *own, "review__in_agreement", "review__round", "pk"
    )
    whole = _labelled_twice_throughout(rubric)
    return [
        ReviewerAnswer(
            case, author, band, desk is None, seen, wording != rubric.pk, fair or round in whole, pk
        )
        for case, author, band, desk, seen, wording, fair, round, pk in rows.iterator()
    ]


def _labelled_twice_throughout(rubric: Rubric) -> set[int]:
    """The rounds that were raised from one reviewer a case, and have caught up.

    Until then, cases that were first called bad are ahead of the others in getting a second label.
    """
    behind = CaseReview.objects.filter(
        Q(complete=False) | Q(single=True),
        round=OuterRef("pk"),
        rubric=rubric.labels_version_id,
        in_agreement=False,
        current_ruling=0,
        case__erased_at=None,
    )
    raised = rubric.project.rounds.filter(~Exists(behind), had_overlap=True)
    return set(raised.values_list("pk", flat=True))
