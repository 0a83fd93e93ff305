"""The sheets and slots for cases that go into a round, in two steps: see `labeling.staging`."""

from collections.abc import Sequence

from labeling import sheets, tallies
from labeling.chunks import chunks
from labeling.models.rounds import Round, Slot
from labeling.sheet_changes import SheetChanges
from labeling.staffing import authors_of
from labeling.staging import Changed, Staging


class Entry:
    def __init__(self, staging: Staging, project_id: int, bases: Sequence[int]) -> None:
        self.bases = bases
        self.sheets = SheetChanges(staging, project_id)
        self.slots = staging.table(Slot, "case", "position")
        self.cases = 0

    def stage(self, case_ids: list[int], reviewers: int, *, again: bool) -> None:
        """`case_ids` are in the order in which reviewers are to get them."""
        self.cases = len(case_ids)
        positions = {case_id: position for position, case_id in enumerate(case_ids, 1)}
        for chunk in chunks(sorted(positions)):  # by id, which keeps index writes together
            read = self.sheets.read(chunk, self.bases)
            # Since the draw, a lead may have asked for one more label, or a late one may have come.
            if any(s.waiting or (not again and (s.complete or s.standing)) for s in read):
                raise Changed
            # A label from an import or a closed round counts toward N.
            labelled = {sheet.case_id for sheet in read if sheet.revision and not again}
            authors = authors_of(labelled, self.bases)
            self.slots.add(
                (case_id, positions[case_id])
                for case_id in chunk
                for _ in range(max(1, reviewers - len(authors.get(case_id, ()))))
            )
            self.sheets.add(
                (sheet, sheets.incomplete(sheet, sheet.revision, waiting=True), sheet.standing)
                for sheet in read
            )

    def commit(self, round: Round, last_position: int) -> None:
        if self.sheets.take_back_outdated(lock=True):
            raise Changed
        self.sheets.commit(round=round.pk)
        self.slots.copy({"round": round.pk}, {"position": f"staged.position + {last_position:d}"})
        totals = {tallies.round_cases: self.cases, tallies.wanted: self.slots.rows}
        tallies.add(round.project_id, {name(round.pk): count for name, count in totals.items()})
