"""Changing many sheets in two steps: see `labeling.staging`.

Reviewers and leads go on working during the first step, so each sheet is staged with what it was
like when it was read. Read a sheet before its labels or rulings, so that a change between the two
readings is noticed.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import Any

from django.db import connection

from accounts.models import User
from labeling import sheets, staging, tallies
from labeling.models.labels import Exposure, Sheet
from labeling.staging import Staging

STATE = ("round", *sheets.State._fields, "standing")
# Any change to a sheet, its labels or its rulings changes one of these.
SEEN = {"revision": "-1", "standing": "0", "waiting": "false", "round_id": "0"}  # with "no sheet"
SHEET = Sheet._meta.db_table


class SheetChanges:
    def __init__(self, area: Staging, project_id: int) -> None:
        self.project_id = project_id
        seen = {f"seen_{name}": "boolean" if name == "waiting" else "bigint" for name in SEEN}
        self.staged = area.table(Sheet, "case", "rubric", *STATE, **seen)
        # For the totals: by basis and case, the sheet's stage before and after.
        self.moves: dict[tuple[int, int], tuple[str | None, str | None]] = {}

    def read(self, case_ids: Collection[int], bases: Sequence[int]) -> list[Sheet]:
        """A sheet for each pair. One that does not exist yet has no primary key."""
        stored = Sheet.objects.filter(case__in=case_ids, rubric__in=bases)
        known = {(sheet.case_id, sheet.rubric_id): sheet for sheet in stored}
        return [
            known.get((case, basis))
            or Sheet(project_id=self.project_id, case_id=case, rubric_id=basis)
            for case, basis in product(case_ids, bases)
        ]

    def add(self, changes: Iterable[tuple[Sheet, sheets.State, int]]) -> None:
        """Each sheet as it was read, with its new state and the ruling that is to stand."""
        rows = []
        for sheet, state, standing in changes:
            revision = sheet.revision if sheet.pk else -1
            seen = (revision, sheet.standing, sheet.waiting, sheet.round_id or 0)
            rows.append((sheet.case_id, sheet.rubric_id, sheet.round_id, *state, standing, *seen))
            before = sheets.stage(sheet.standing, sheet.complete, sheet.dispute)
            after = sheets.stage(standing, state.complete, state.dispute)
            if before != after:
                self.moves[sheet.rubric_id, sheet.case_id] = before, after
        self.staged.add(rows)

    def take_back_outdated(self, *, lock: bool) -> list[int]:
        """Unstage the cases with a sheet that has changed since it was read, and return them."""
        if not self.staged.rows:
            return []
        its_sheet = "sheet.case_id = staged.case_id AND sheet.rubric_id = staged.rubric_id"
        if lock and connection.vendor == "postgresql":
            staging.run(
                f"SELECT sheet.id FROM {SHEET} sheet JOIN {self.staged.name} staged "
                f"ON {its_sheet} ORDER BY sheet.id FOR NO KEY UPDATE OF sheet"
            )
        differs = (f"COALESCE(sheet.{name}, {none}) <> seen_{name}" for name, none in SEEN.items())
        outdated = staging.column(
            f"SELECT DISTINCT staged.case_id FROM {self.staged.name} staged "
            f"LEFT JOIN {SHEET} sheet ON {its_sheet} WHERE {' OR '.join(differs)}"
        )
        self.staged.remove("case_id", outdated)
        if gone := set(outdated):
            self.moves = {key: move for key, move in self.moves.items() if key[1] not in gone}
        return outdated

    def commit(self, **same: Any) -> None:
        """The caller has taken back the outdated sheets, with the lock."""
        columns = (f"{name}_id" if name == "round" else name for name in STATE)
        updates = ", ".join(f"{column} = excluded.{column}" for column in columns)
        self.staged.copy(
            {"project": self.project_id} | same,
            on_conflict=f"ON CONFLICT (case_id, rubric_id) DO UPDATE SET {updates}",
        )
        moved: Counter[str] = Counter()
        for (basis, move), count in Counter((b, m) for (b, _), m in self.moves.items()).items():
            for stage, sign in zip(move, (-1, 1), strict=True):
                if stage:
                    moved[tallies.sheets(basis, stage)] += sign * count
        tallies.add(self.project_id, moved)


def with_its_sheet(basis_id: int) -> str:
    """For `Staged.copy`: joins rows that have a `case_id` to their sheet."""
    return (
        f"CROSS JOIN {SHEET} sheet "
        f"WHERE sheet.case_id = staged.case_id AND sheet.rubric_id = {basis_id:d}"
    )


class Exposures:
    """Whoever uploads answers has read them."""

    def __init__(self, area: Staging, user: User | None, case_ids: Iterable[int]) -> None:
        self.user, self.staged = user, area.table(Exposure, "case")
        self.staged.add((case_id,) for case_id in (sorted(set(case_ids)) if user else ()))

    def commit(self, basis_id: int) -> None:
        same = {"user": self.user and self.user.pk, "rubric": basis_id}
        self.staged.copy(same, on_conflict="ON CONFLICT DO NOTHING")
