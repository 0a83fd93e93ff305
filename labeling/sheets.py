"""The stored state of sheets, and the one place where it is derived.

To change labels or slots: `lock` the sheets, make the change, `refresh` them, in one transaction.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db.models import QuerySet

from accounts import prepared
from labeling import tallies
from labeling.chunks import chunks
from labeling.models.cases import erased_cases
from labeling.models.labels import Dispute, Label, Sheet
from labeling.models.rounds import Slot
from labeling.models.rubrics import Rubric

STAGES: dict[int, str] = {
    Dispute.NONE: "agreed",
    Dispute.MINOR: "minor",
    Dispute.BLOCKING: "blocking",
}


class State(NamedTuple):
    revision: int
    waiting: bool
    complete: bool
    was_complete: bool
    lowest: int | None
    highest: int | None
    dispute: int


def sheets_under(rubric: Rubric, *, with_examples: bool = False) -> QuerySet[Sheet]:
    """The sheets of this version's basis. Figures leave its boundary examples out; files do not."""
    sheets = Sheet.objects.filter(rubric=rubric.basis_id)
    return sheets if with_examples else sheets.exclude(case__in=rubric.example_cases.all())


def needing_no_ruling(rubric: Rubric) -> QuerySet[Sheet]:
    """Whatever their labels say: those of erased cases, and of this version's boundary examples."""
    erased = erased_cases(rubric.project_id).values("pk")
    cases = erased.union(rubric.example_cases.values("pk"))
    return Sheet.objects.filter(rubric=rubric.basis_id, case__in=cases)


def _locking(sheets: QuerySet[Sheet]) -> QuerySet[Sheet]:
    # Always in one order, so that two writers cannot deadlock.
    return sheets.select_for_update(no_key=True, of=["self"]).order_by("id")


def lock(sheets: QuerySet[Sheet]) -> list[Sheet]:
    return list(_locking(sheets))


@prepared.select
def lock_cases(case_ids: list[int], bases: list[int]) -> QuerySet[Sheet]:
    return _locking(Sheet.objects.filter(case__in=case_ids, rubric__in=bases))


def refresh(sheets: Iterable[Sheet]) -> None:
    """Bring locked sheets up to date with their labels and slots."""
    for chunk in chunks(sheets):
        changed = defaultdict(list)
        for sheet, state in derive(chunk):
            if state != stored(sheet):
                changed[state].append(sheet)
        for state, alike in changed.items():
            store(alike, **state._asdict())


def store(locked: Sequence[Sheet], **values: Any) -> None:
    """Set the same values on sheets of one project, and move them between the totals."""
    moved = _tallied(locked)
    for sheet in locked:
        vars(sheet).update(values)
    _store([sheet.pk for sheet in locked], **values)
    moved.subtract(_tallied(locked))
    tallies.add(locked[0].project_id, {name: -count for name, count in moved.items()})


@prepared.update
def _store(ids: list[int], **values: Any) -> prepared.Change:
    return Sheet.objects.filter(pk__in=ids), values


def _tallied(sheets: Sequence[Sheet]) -> Counter[str]:
    stages = ((s.rubric_id, stage(s.standing, s.complete, s.dispute)) for s in sheets)
    return Counter(tallies.sheets(basis, name) for basis, name in stages if name)


def stage(standing: int, complete: bool, dispute: int) -> str | None:
    if standing:
        return "ruled"
    return STAGES[dispute] if complete else None


def stored(sheet: Sheet) -> State:
    return State(*(getattr(sheet, name) for name in State._fields))


def derive(sheets: Sequence[Sheet], *, closing: bool = False) -> Iterator[tuple[Sheet, State]]:
    """`closing` gives the states that they will have once their round is closed."""
    answers = defaultdict(list)
    for sheet_id, reviewer_id, band in _answers([sheet.pk for sheet in sheets]):
        answers[sheet_id].append((reviewer_id, band))
    slot_states = set() if closing else set(_slot_states([sheet.case_id for sheet in sheets]))
    pass_line = cache(lambda rubric_id: _rubric(rubric_id)[0].spec.pass_line)
    for sheet in sheets:
        waiting = (sheet.round_id, sheet.case_id, Slot.State.OPEN) in slot_states
        yield sheet, state_of(sheet, answers[sheet.pk], waiting, pass_line(sheet.rubric_id))


@prepared.select
def _answers(sheet_ids: list[int]) -> QuerySet[Label, tuple[int, int, int]]:
    labels = Label.objects.filter(sheet__in=sheet_ids).order_by("number")
    return labels.values_list("sheet", "reviewer", "band")


@prepared.select
def _slot_states(case_ids: list[int]) -> QuerySet[Slot, tuple[int, int, str]]:
    return Slot.objects.filter(case__in=case_ids).values_list("round", "case", "state")


@prepared.select
def _rubric(rubric_id: int) -> QuerySet[Rubric]:
    return Rubric.objects.filter(pk=rubric_id)


def incomplete(sheet: Sheet, revision: int, *, waiting: bool) -> State:
    return State(revision, waiting, False, sheet.was_complete, None, None, Dispute.NONE)


def state_of(
    sheet: Sheet, answers: Sequence[tuple[Hashable, int]], waiting: bool, pass_line: int
) -> State:
    """`answers` has each label's author and band, with an author's labels in their order."""
    bands = dict(answers).values()  # each author's last
    if waiting or len(bands) < 2:
        return incomplete(sheet, len(answers), waiting=waiting)
    lowest, highest = min(bands), max(bands)
    dispute = Dispute.NONE
    if lowest < highest:
        blocks = lowest < pass_line <= highest
        dispute = Dispute.BLOCKING if blocks else Dispute.MINOR
    return State(len(answers), False, True, True, lowest, highest, dispute)
