"""Assigning cases to `tune` or `held-out`. All cases of a group get the same split."""

import hmac
from collections import defaultdict
from collections.abc import Sequence

from accounts.models import Project
from exchange.files.cases import CaseRow
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Split

# With fewer, chance alone can leave one side all but empty.
ENOUGH_GROUPS = 10


def drawn_split(project: Project, group: str) -> Split:
    """Hashed with the project's secret, so that nobody can pick a split by naming a group."""
    digest = hmac.digest(project.key.encode(), group.encode(), "sha256")
    return Split.HELD_OUT if int.from_bytes(digest[:6]) < project.held_out * 2**48 else Split.TUNE


class Splitter:
    """Splits one import, a chunk at a time. Monitor cases ignore their group's split."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.split_cases = project.cases.exclude(split=Split.MONITOR)
        self.is_first = not self.split_cases.exists()
        self.fixed: dict[str, str] = {}  # by an earlier import, or by the file
        self.drawn: dict[str, str] = {}
        # By split: groups that the file put there after earlier rows had drawn the other.
        self.overruled: dict[str, list[str]] = defaultdict(list)
        self.cases = 0  # whose split the file leaves to the import

    def split(self, rows: Sequence[CaseRow]) -> list[str]:
        sided = [row for row in rows if row.split != Split.MONITOR]
        self.cases += sum(not row.split for row in sided)
        unseen = {row.group for row in sided if not self._of(row.group)}
        if not self.is_first:
            sides = self.split_cases.filter(group__in=unseen).values_list("group", "split")
            self.fixed.update(sides.distinct())
        for row in sided:
            if row.split:
                self._fix(row, row.split)
        for group in unseen:
            if group not in self.fixed:
                self.drawn[group] = drawn_split(self.project, group)
        return [row.split or self._of(row.group) for row in rows]

    def too_few_groups(self) -> str | None:
        groups = len(self.fixed) + len(self.drawn)
        if not self.project.held_out or not self.cases or not 0 < groups < ENOUGH_GROUPS:
            return None
        # A handful of cases added to a large project is no cause for alarm.
        stored = self.split_cases.values_list("group", flat=True).distinct()[:ENOUGH_GROUPS]
        in_project = len({*stored, *self.fixed, *self.drawn})
        if self.cases < ENOUGH_GROUPS <= in_project:
            return None
        return (
            f"With {counted(self.cases, 'case')} in {counted(groups, 'group')}, there are too few "
            "groups to split into tune and held-out. Cases with the same input share a group, and "
            "a group stays on one side. If these cases are independent, give each its own value "
            "in a `group` column and import them as a new batch."
        )

    def _of(self, group: str) -> str:
        return self.fixed.get(group) or self.drawn.get(group, "")

    def _fix(self, row: CaseRow, split: str) -> None:
        if self.fixed.setdefault(row.group, split) != split:
            raise Refused(
                f"{row.where}: {row.key} is marked {split}, but its group ({row.group}) is in "
                f"{self.fixed[row.group]}, and a group keeps its split. Without a `group` column, "
                "cases with the same input share a group."
            )
        if self.drawn.pop(row.group, split) != split:
            self.overruled[split].append(row.group)
