"""Column names: `Actual Output`, `actualOutput` and `actual_output` are one column."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from accounts.refusals import Refused
from labeling.files import limits


class Columns:
    """The columns that one kind of file has. A tuple among `required` means any one of them."""

    def __init__(
        self, required: Sequence[str | tuple[str, ...]], optional: Sequence[str] = ()
    ) -> None:
        self.required = [(need,) if isinstance(need, str) else need for need in required]
        self.known = [*(name for need in self.required for name in need), *optional]
        self._by_letters = {_letters(name): name for name in self.known}

    def name(self, heading: str) -> str:
        return self._by_letters.get(_letters(heading)) or _tidy(heading)

    def names(self, headings: Sequence[str], where: str) -> list[str]:
        """A name for each heading, refusing two that would hide one another."""
        if len(headings) > limits.COLUMNS:
            raise Refused(f"{where}: more than the limit of {limits.COLUMNS:,} columns.")
        if fault := limits.fault_in(list(headings)):
            raise Refused(f"{where}: a column's name {fault}.")
        names = [self.name(text) or f"column_{place}" for place, text in enumerate(headings, 1)]
        if len(set(names)) < len(names):
            [(twice, _)] = Counter(names).most_common(1)
            raise Refused(f"{where}: two columns are named {twice}. Rename or remove one.")
        return names

    def missing(self, headings: Iterable[str]) -> list[str]:
        names = {self.name(heading) for heading in headings}
        return [" or ".join(need) for need in self.required if names.isdisjoint(need)]


def _tidy(heading: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", heading).lower().split())


def _letters(heading: str) -> str:
    return _tidy(heading).replace("_", "").replace("-", "")
