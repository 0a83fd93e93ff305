"""The stored state of case reviews, and the one place where it is derived.

To change labels or slots: `lock` the reviews, make the change, `refresh` them, in one transaction.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import QuerySet, prefetch_related_objects

from goldsmith_core import bulk
from goldsmith_core.chunks import chunks
from labeling import tallies
from labeling.models.cases import Case, erased_cases, removed_cases
from labeling.models.labels import CaseReview, Dispute, Label, person_behind
from labeling.models.rounds import Slot
from labeling.models.rubrics import Rubric

STAGES: dict[int, str] = {
    Dispute.NONE: "agreed",
    Dispute.MINOR: "minor",
    Dispute.BLOCKING: "blocking",
}


class ReviewState(NamedTuple):
    one_is_enough: bool
    in_agreement: bool
    revision: int
    waiting: bool
    complete: bool
    was_complete: bool
    single: bool
    lowest: int | None
    highest: int | None
    dispute: int


def reviews_under(
    rubric: Rubric, *, with_examples: bool = False, among: QuerySet[Case] | None = None
) -> QuerySet[CaseReview]:
    """Figures leave out the cases that are this version's boundary examples; exports do not."""
    reviews = CaseReview.objects.filter(rubric=rubric.labels_version_id)
    reviews = reviews.exclude(case__in=removed_cases(rubric.project_id))
    reviews = reviews if among is None else reviews.filter(case__in=among)
    return reviews if with_examples else reviews.exclude(case__in=rubric.example_cases.all())


def needing_no_ruling(rubric: Rubric) -> QuerySet[CaseReview]:
    """Reviews of erased and removed cases and of its boundary examples, even if disputed."""
    erased = erased_cases(rubric.project_id).values("pk")
    removed = removed_cases(rubric.project_id).values("pk")
    cases = erased.union(removed, rubric.example_cases.values("pk"))
    return CaseReview.objects.filter(rubric=rubric.labels_version_id, case__in=cases)


def lock(reviews: QuerySet[CaseReview]) -> list[CaseReview]:
    # Always in one order, so that two writers cannot deadlock.
    return list(reviews.select_for_update(no_key=True, of=["self"]).order_by("id"))


def lock_for_case(case_id: int, version_ids: list[int]) -> list[CaseReview]:
    return lock(CaseReview.objects.filter(case=case_id, rubric__in=version_ids))


def lock_or_make(
    project_id: int, case_ids: Collection[int], version_ids: Sequence[int]
) -> list[CaseReview]:
    """A case review for each pair; a new one is not saved yet. Lock the project first."""
    locked = lock(CaseReview.objects.filter(case__in=case_ids, rubric__in=version_ids))
    known = {(review.case_id, review.rubric_id): review for review in locked}
    return [
        known.get((case, version_id))
        or CaseReview(project_id=project_id, case_id=case, rubric_id=version_id)
        for case, version_id in product(case_ids, version_ids)
    ]


def ids_by_case(case_ids: Collection[int], version_id: int) -> dict[int, int]:
    reviews = CaseReview.objects.filter(case__in=case_ids, rubric=version_id)
    return dict(reviews.values_list("case", "pk"))


def refresh(reviews: Iterable[CaseReview]) -> None:
    """Bring locked case reviews up to date with their labels and slots."""
    for chunk in chunks(reviews):
        store_each((review, state._asdict()) for review, state in derive(chunk))


def store_each(changes: Iterable[tuple[CaseReview, Mapping[str, Any]]]) -> None:
    """Give each review its own values. It takes those of `lock` and of `lock_or_make`."""
    new, by_changes = [], defaultdict(list)
    for review, values in changes:
        if not review.pk:
            vars(review).update(values)
            new.append(review)
        elif changed := frozenset(i for i in values.items() if getattr(review, i[0]) != i[1]):
            by_changes[changed].append(review)
    for shared, alike in by_changes.items():
        store(alike, **dict(sorted(shared)))
    if new:
        fields = [field for field in CaseReview._meta.concrete_fields if not field.primary_key]
        row_of = attrgetter(*(field.attname for field in fields))
        bulk.insert(CaseReview, [field.name for field in fields], map(row_of, new))
        tallies.add(new[0].project_id, _tallied(new))


def store(locked: Sequence[CaseReview], **values: Any) -> None:
    """Set the same values on case reviews of one project, and move them between the totals."""
    moved = _tallied(locked)
    for review in locked:
        vars(review).update(values)
    CaseReview.objects.filter(pk__in=[review.pk for review in locked]).update(**values)
    moved.subtract(_tallied(locked))
    tallies.add(locked[0].project_id, {name: -count for name, count in moved.items()})


def _tallied(reviews: Sequence[CaseReview]) -> Counter[str]:
    stages = (
        (s.rubric_id, stage(s.current_ruling, s.complete, s.dispute, s.single)) for s in reviews
    )
    return Counter(tallies.reviews(version_id, name) for version_id, name in stages if name)


def stage(current_ruling: int, complete: bool, dispute: int, single: bool) -> str | None:
    if current_ruling:
        return "ruled"
    if single and dispute == Dispute.NONE:
        return "single"
    return STAGES[dispute] if complete else None


def stored(review: CaseReview) -> ReviewState:
    return ReviewState(*(getattr(review, name) for name in ReviewState._fields))


def derive(reviews: Sequence[CaseReview]) -> Iterator[tuple[CaseReview, ReviewState]]:
    """Works out each state from labels and slots."""
    answers = defaultdict(list)
    labels = Label.objects.filter(review__in=[review.pk for review in reviews]).order_by("number")
    for review_id, author, band in labels.values_list("review", "reviewer__name", "band"):
        answers[review_id].append((author, band))
    slots = Slot.objects.filter(case__in=[review.case_id for review in reviews])
    slot_states = set(slots.values_list("round", "case", "state"))
    prefetch_related_objects(reviews, "rubric")
    for review in reviews:
        waiting = (review.round_id, review.case_id, Slot.State.OPEN) in slot_states
        yield review, state_of(review, answers[review.pk], waiting, review.rubric.spec.pass_line)


def incomplete(review: CaseReview, revision: int, *, waiting: bool) -> ReviewState:
    untouched = not (waiting or revision)  # what its round asked for has lapsed
    return ReviewState(
        one_is_enough=review.one_is_enough and not untouched,
        in_agreement=review.in_agreement or untouched,
        revision=revision,
        waiting=waiting,
        complete=False,
        was_complete=review.was_complete,
        single=False,
        lowest=None,
        highest=None,
        dispute=Dispute.NONE,
    )


def state_of(
    review: CaseReview, answers: Sequence[tuple[str, int]], waiting: bool, pass_line: int
) -> ReviewState:
    """`answers` has each label's author and band, with an author's labels in their order."""
    bands = dict(answers)  # each author's last
    people = len({person_behind(author) for author in bands})
    if waiting or people < (1 if review.one_is_enough else 2):
        return incomplete(review, len(answers), waiting=waiting)
    lowest, highest = min(bands.values()), max(bands.values())
    dispute = Dispute.NONE
    if lowest < highest:
        blocks = lowest < pass_line <= highest
        dispute = Dispute.BLOCKING if blocks else Dispute.MINOR
    return ReviewState(
        one_is_enough=review.one_is_enough,
        in_agreement=review.in_agreement,
        revision=len(answers),
        waiting=False,
        complete=True,
        was_complete=True,
        single=people == 1,
        lowest=lowest,
        highest=highest,
        dispute=dispute,
    )
