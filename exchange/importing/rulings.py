"""Exporting and importing rulings. Their order is kept, so a copy reaches the same gold."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from adjudication.disputes import open_to_leads
from adjudication.models import Cause, Ruling
from exchange.files.outcome import Export, Finish, Imported
from exchange.files.rulings import RulingRow, read_rulings
from exchange.importing.lookup import by_case, reported
from exchange.tables.source import Source
from goldsmith_core import bulk
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.labels import CaseReview, Label
from labeling.models.rubrics import Rubric
from labeling.review import case_reviews
from labeling.review.exposure import expose, expose_to_cases

Action = Ruling.Action
EXPORTED = (
    "case",
    "action",
    "band",
    "cause",
    "reason",
    "owner",
    "lead",
    "ruled_at",
    "rubric",
    "example",
)


def export_rulings(rubric: Rubric, viewer: User | None = None) -> Export:
    """Leaves out cases that wait for more labels: importing those would need hidden labels."""
    rulings = Ruling.objects.filter(
        review__in=case_reviews.reviews_under(rubric, with_examples=True)
    )
    shown = Q(review__in=open_to_leads().filter(waiting=False))
    held = rulings.exclude(shown).values("review").distinct().count()
    withheld = f"Withheld: the rulings on {counted(held, 'case')} not yet complete."
    return Export(EXPORTED, _rows(rubric, rulings.filter(shown), viewer), withheld if held else "")


def _rows(
    rubric: Rubric, rulings: QuerySet[Ruling], viewer: User | None
) -> Iterator[dict[str, object]]:
    rulings = rulings.order_by("review__case", "number")
    own = ("action", "band", "cause", "reason", "owner", "created_at")
    shown, examples = set(), set(rubric.example_cases.values_list("pk", flat=True))
    for ruling in rulings.values(
        "review__case", "review__case__key", "lead__email", *own
    ).iterator():
        shown.add(ruling["review__case"])
        yield {
            "case": ruling["review__case__key"],
            "action": ruling["action"],
            "band": rubric.spec.name_of(ruling["band"]),
            **{name: ruling[name] for name in ("cause", "reason", "owner")},
            "lead": ruling["lead__email"] or "the operator",
            "ruled_at": ruling["created_at"].isoformat(timespec="seconds"),
            "rubric": str(rubric),
            "example": "yes" if ruling["review__case"] in examples else "no",
        }
    expose(viewer, rubric, shown)


def import_rulings(
    rubric: Rubric, source: Source, actor: User | None = None, finish: Finish | None = None
) -> Imported:
    """Add what the file has beyond each case's history here. It never replaces a ruling."""
    source.reading_share = 0.5
    rows = by_case(rubric.project, read_rulings(source, rubric.spec), source, "rulings")
    with transaction.atomic():
        lock_project(rubric.project)
        added = sum(_add(rubric, chunk, rows, actor) for chunk in reported(rows, source.checking))
        expose_to_cases(actor, rubric, rows)
        if added:
            detail = f"{counted(added, 'ruling')} under {rubric}"
            audit.record(rubric.project, actor, "imported rulings", detail)
        done = Imported(added, sum(map(len, rows.values())) - added)
        if finish:
            finish(done)
    bulk.note_growth(added, Ruling)
    return done


def _add(
    rubric: Rubric, case_ids: list[int], rows: dict[int, list[RulingRow]], actor: User | None
) -> int:
    read = case_reviews.lock_or_make(rubric.project_id, case_ids, [rubric.labels_version_id])
    new = list(_new_rulings(read, rows, actor))
    last = {ruling.case_id: {"current_ruling": ruling.current_ruling} for ruling in new}
    case_reviews.store_each((r, last[r.case_id]) for r in read if r.case_id in last)
    ids = case_reviews.ids_by_case(last, rubric.labels_version_id)
    bulk.insert(
        Ruling,
        ("review", "lead", *_NewRuling._fields[:-1]),
        ((ids[ruling.case_id], actor and actor.pk, *ruling[:-1]) for ruling in new),
    )
    return len(new)


class _NewRuling(NamedTuple):
    """The fields of a ruling that is about to be stored, and its case's id."""

    number: int
    action: str
    band: int | None
    cause: str
    reason: str
    owner: str
    lead_labelled: bool
    revision: int
    lowest: int | None
    highest: int | None
    case_id: int

    @property
    def current_ruling(self) -> int:
        return 0 if self.action == Action.REOPEN else self.number


def _new_rulings(
    read: list[CaseReview], rows: dict[int, list[RulingRow]], actor: User | None
) -> Iterator[_NewRuling]:
    existing = [review.pk for review in read if review.pk]
    histories = defaultdict(list)
    for ruling in Ruling.objects.filter(review__in=existing).order_by("number"):
        histories[ruling.review_id].append(ruling)
    labelled = _labelled_by(actor, existing)
    for review in read:
        history, its = histories[review.pk], rows[review.case_id]
        for row, ruling in zip(its, history, strict=False):
            _compare(row, ruling)
        current_ruling: Ruling | _NewRuling | None = history[-1] if review.current_ruling else None
        for number, row in enumerate(its[len(history) :], len(history) + 1):
            _check(row, review, current_ruling)
            said = (row.action, row.band, row.cause, row.reason, row.owner)
            seen = (review.revision, review.lowest, review.highest)
            new = _NewRuling(number, *said, review.pk in labelled, *seen, review.case_id)
            current_ruling = new if new.current_ruling else None
            yield new


def _labelled_by(lead: User | None, among: list[int]) -> set[int]:
    if lead is None:
        return set()
    theirs = Label.objects.filter(review__in=among, reviewer__name=lead.email)
    return set(theirs.values_list("review", flat=True))


def _compare(row: RulingRow, ruling: Ruling) -> None:
    if (row.action, row.band, row.cause) != (ruling.action, ruling.band, ruling.cause):
        raise Refused(
            f"{row.where}: {row.case} has another ruling here. An import never replaces one: "
            "remove the row, or reopen the ruling and rule again."
        )


def _check(row: RulingRow, review: CaseReview, current_ruling: Ruling | _NewRuling | None) -> None:
    if review.waiting or not (review.complete or row.action in (Action.EXCLUDE, Action.REOPEN)):
        raise Refused(f"{row.where}: {row.case} is not complete. Import its labels first.")
    if not current_ruling or row.action == Action.REOPEN:
        return
    if row.action != Action.ANSWER:
        raise Refused(f"{row.where}: an earlier row has ruled on {row.case}. Keep one of the two.")
    if (current_ruling.action, current_ruling.cause) != (Action.RULE, Cause.PRODUCT):
        raise Refused(f"{row.where}: {row.case} has a ruling, and no open product question.")
