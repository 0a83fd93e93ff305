"""Taking back what a table's earlier version gave and the newer one does not.

Nothing is lost: a removed case keeps all that was stored about it, and a label that is taken back
is kept as a `ReplacedLabel`. Call these in the transaction that stores the newer version.
"""

from collections.abc import Collection, Mapping

from django.db.models import Q
from django.utils import timezone

from accounts.models import Project, User
from adjudication import rulings
from adjudication.gold import current_rulings
from adjudication.models import Ruling
from exchange.assess.versions.changes import Changes
from exchange.assess.versions.earlier import StoredCase, StoredLabel
from exchange.files.cases import CaseRow
from exchange.files.labels import LabelRow
from exchange.importing.withdrawal import remove_labels
from exchange.models import ReplacedLabel
from goldsmith_core.chunks import chunks
from labeling import tallies
from labeling.models.cases import Case
from labeling.models.labels import CaseReview, Label
from labeling.models.rubrics import Rubric
from labeling.review import case_reviews
from labeling.rounds import adjusting
from metrics.calibration.models import checks_under

CLEARED = "A newer version of its table has no label for it."
Given = Mapping[Rubric, Mapping[int, Mapping[str, LabelRow]]]  # then by case id and by person


def renew_cases(changes: Changes, rows: dict[str, CaseRow], *, removes: bool) -> None:
    """Give the stored cases their rows' ids and details, and bring removed ones back.

    With `removes`, those that are gone or reworded are removed. A row gets another id in `rows`
    where a case that has to stay holds its own.
    """
    project, (same, reworded, gone) = changes.project, changes.matches
    if not removes:
        same, reworded, gone = {k: case for k, case in same.items() if case.is_removed}, {}, []
    shared = {pk for each in changes.other_tables for pk in each.record.cases}
    shared.update(pk for each in changes.earlier for pk in each.record.borrowed)
    examples = project.cases.filter(Q(example_of__isnull=False) | Q(quoted_by__isnull=False))
    fixed = shared | set(examples.values_list("pk", flat=True))  # others know these by their id
    lost = [*gone, *reworded.values()]
    _remove(project, [case for case in lost if case.pk not in shared], fixed)
    own = {case.key for case in (*same.values(), *lost)}
    held = {case.key for case in (*same.values(), *lost) if case.pk in fixed}
    for chunk in chunks([row.key for row in rows.values() if row.key not in own]):
        held.update(project.cases.filter(key__in=chunk).values_list("key", flat=True))
    for key, row in rows.items():
        case = same.get(key)
        if case and (case.pk in fixed or row.key in held):
            rows[key] = row._replace(key=case.key)
        elif row.key in held and row.key in own:
            rows[key] = row._replace(key=f"{row.key[:390]}-{row.digest[:8]}")
        if case and case.pk in shared:
            rows[key] = rows[key]._replace(group=case.group, slices=case.slices)
    _update([(case, rows[key]) for key, case in same.items()])
    tallies.add(project.pk, {tallies.CASES: sum(case.is_removed for case in same.values())})


def _remove(project: Project, cases: list[StoredCase], fixed: set[int]) -> None:
    now = timezone.now()
    removed = [
        Case(pk=c.pk, removed_at=now, key=c.key if c.pk in fixed else _vacated(c)) for c in cases
    ]
    Case.objects.bulk_update(removed, ["removed_at", "key"], batch_size=200)
    tallies.add(project.pk, {tallies.CASES: -len(cases)})
    for chunk in chunks([case.pk for case in cases]):
        waiting = CaseReview.objects.filter(case__in=chunk, waiting=True).select_related("round")
        for round, case_id in {(review.round, review.case_id) for review in waiting}:
            assert round
            adjusting.withdraw_case(round, case_id)


def _vacated(case: StoredCase) -> str:
    return f"{case.key[:360]} (removed {case.pk})"


def _update(pairs: list[tuple[StoredCase, CaseRow]]) -> None:
    # In two steps, since two rows may have swapped their ids.
    renamed = [Case(pk=case.pk, key=_vacated(case)) for case, row in pairs if case.key != row.key]
    Case.objects.bulk_update(renamed, ["key"], batch_size=200)
    changed = [
        Case(pk=case.pk, key=row.key, group=row.group, slices=row.slices, removed_at=None)
        for case, row in pairs
        if (case.key, case.group, case.slices) != (row.key, row.group, row.slices)
        or case.is_removed
    ]
    Case.objects.bulk_update(changed, ["key", "group", "slices", "removed_at"], batch_size=100)


def take_back_labels(changes: Changes, given: Given, actor: User | None) -> list[int]:
    """Returns the reviews that lost a label. A label with another band is left to be amended."""
    by_version = {rubric.labels_version_id: by_case for rubric, by_case in given.items()}

    def stands(label: StoredLabel) -> bool:
        version = changes.rubrics[label.rubric].labels_version_id
        new = by_version.get(version, {}).get(label.case, {}).get(label.person)
        return bool(new and new.sighted == label.sighted and (new.note or not label.note))

    lapsed = {(label.review, label.person) for label in changes.earlier_labels if not stands(label)}
    labels = [label for label in changes.earlier_labels if (label.review, label.person) in lapsed]
    for chunk in chunks(labels, 300):
        ids = [label.pk for label in chunk]
        names = ("review_id", "reviewer_id", "band", "note", "blind", "created_at")
        kept = Label.objects.filter(pk__in=ids).order_by("pk").values(*names)
        ReplacedLabel.objects.bulk_create(ReplacedLabel(**values) for values in kept)
        reviews = sorted({label.review for label in chunk})
        remove_labels(changes.project, reviews, Q(pk__in=ids), "Its labels have changed.", actor)
    return sorted({label.review for label in labels})


def keep_evidence(rubrics: Collection[Rubric], touched: list[int], actor: User | None) -> None:
    """Once a judge has been checked, a row whose labels were cleared counts as excluded.

    Otherwise clearing them would lift a refutation. It lasts until the row has a label again.
    """
    for rubric in (each for each in rubrics if checks_under(each).exists()):
        reviews = case_reviews.reviews_under(rubric)
        excluded = current_rulings().filter(action=Ruling.Action.EXCLUDE, reason=CLEARED)
        again = reviews.filter(pk__in=excluded.values("review"), revision__gt=0)
        for review in case_reviews.lock(again):
            rulings.append(review, actor, Ruling.Action.REOPEN, "It has a label again.")
        bare = reviews.filter(revision=0, current_ruling=0, waiting=False)
        for chunk in chunks(touched):
            for review in case_reviews.lock(bare.filter(pk__in=chunk)):
                rulings.append(review, actor, Ruling.Action.EXCLUDE, CLEARED)
