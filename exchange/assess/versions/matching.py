"""Which stored case each row of a table is, or is a rewording of, and so where the row goes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from exchange.assess.versions.earlier import StoredCase
from exchange.files.cases import CaseRow
from labeling.cases.content import question_and_answer
from labeling.models.cases import Split

Trait = Callable[[CaseRow | StoredCase], Hashable]


class Matches(NamedTuple):
    """Rows go by their id in the file."""

    same: dict[str, StoredCase]
    reworded: dict[str, StoredCase]
    gone: list[StoredCase]


def match(rows: Mapping[str, CaseRow], stored: Sequence[StoredCase]) -> Matches:
    """The text counts before the id, since a sheet's rows are often numbered afresh.

    A removed case comes back if a row has its very text.
    """
    free_rows, free = dict(rows), sorted(stored, key=lambda case: case.is_removed)

    def pair(trait: Trait, *, only_if_unique: bool = False) -> dict[str, StoredCase]:
        offered: dict[Hashable, list[StoredCase]] = defaultdict(list)
        for case in reversed(free):
            offered[trait(case)].append(case)
        wanted, found = Counter(map(trait, free_rows.values())), {}
        for key, row in list(free_rows.items()):
            cases = offered[own := trait(row)]
            if own and cases and not (only_if_unique and (cases[1:] or wanted[own] > 1)):
                found[key] = cases.pop()
                del free_rows[key]
        taken = {case.pk for case in found.values()}
        free[:] = [case for case in free if case.pk not in taken]
        return found

    same = pair(lambda case: (case.key, case.digest)) | pair(lambda case: case.digest)
    free[:] = [case for case in free if not case.is_removed]
    reworded = pair(lambda case: case.key)
    reworded |= pair(lambda c: question_and_answer(c.content)["question"], only_if_unique=True)
    reworded |= pair(lambda c: question_and_answer(c.content)["answer"], only_if_unique=True)
    return Matches(same, reworded, free)


def in_their_places(rows: Mapping[str, CaseRow], matches: Matches) -> dict[str, CaseRow]:
    """A row keeps the split and the group that it had.

    The file may regroup `tune` rows, though, as when one of two rows with the same question is
    given another. A group keeps its name as long as it has the same members.
    """
    before = matches.same | matches.reworded
    came_from, went_to = defaultdict(set), defaultdict(set)
    for key, case in before.items():
        came_from[rows[key].group].add((case.group, case.split))
        went_to[case.group].add(rows[key].group)
    named = {row.group for row in rows.values()}
    held_out = {case.group for case in before.values() if case.split == Split.HELD_OUT}

    def place(key: str, row: CaseRow) -> CaseRow:
        case, earlier = before.get(key), came_from.get(row.group, set())
        sealed = sorted(group for group, split in earlier if split == Split.HELD_OUT)
        if case and (case.split != Split.TUNE or sealed or row.group in held_out):
            return row._replace(group=case.group, split=case.split)
        if sealed:
            return row._replace(group=sealed[0])
        [(group, _), *others] = earlier or [(row.group, "")]
        is_whole = not others and len(went_to[group]) == 1 and group not in named
        return row._replace(group=group) if is_whole else row

    return {key: place(key, row) for key, row in rows.items()}
