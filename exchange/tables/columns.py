"""Column names: `Actual Output`, `actualOutput` and `actual_output` are one column."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy

from exchange.tables import limits
from goldsmith_core.errors import Refused

IGNORE = "ignore"
KEEP = "keep"  # under its own name: a slice among cases, a reviewer among labels
ASK = ""  # the user has not yet said what the column holds
SHEET_TOKEN = "Goldsmith token"  # the heading by which a blind sheet is known


class Columns:
    """The columns that one kind of file has. A tuple among `required` means any one of them.

    `aliases` are other tools' words for a column. One counts only if the file has neither that
    column nor a second word for it. Several headings can be mapped to a `repeatable` column, and
    each is then named `column:heading`. `nested` columns may hold JSON. `others` says what becomes
    of the columns that are not known. Each of `shapes` lists the headings that identify another
    tool's rows. Such rows need no required column, because their reader makes it.
    """

    def __init__(
        self,
        required: Sequence[str | tuple[str, ...]],
        optional: Sequence[str] = (),
        aliases: Mapping[str, Sequence[str]] | None = None,
        *,
        repeatable: Sequence[str] = (),
        nested: Sequence[str] = (),
        others: str = IGNORE,
        in_lists: bool = False,
        shapes: Sequence[Sequence[str]] = (),
    ) -> None:
        self.required = [(need,) if isinstance(need, str) else need for need in required]
        self.known = [*(name for need in self.required for name in need), *optional]
        self.repeatable, self.nested, self.others = repeatable, nested, others
        self.in_lists = in_lists  # whether the objects in a list get dotted headings too
        self.shapes = shapes
        self._own = {letters(name): name for name in self.known}
        self._aliases = {
            letters(word): name for name, words in (aliases or {}).items() for word in words
        }
        self._mapping: dict[str, str] = {}

    def mapped(self, mapping: Mapping[str, str]) -> "Columns":
        """A copy with the user's mapping from headings to columns."""
        columns = copy(self)
        columns._mapping = {old: self._target(old, new) for old, new in mapping.items()}
        return columns

    def means_something(self, heading: str) -> bool:
        return letters(heading) in self._own or letters(heading) in self._aliases

    def is_read_whole(self, heading: str) -> bool:
        """Whether an object under this heading is one value, rather than several columns."""
        return self.means_something(heading) or self.said([heading])[0] is not None

    def is_mapped_inside(self, heading: str) -> bool:
        return any(letters(old).startswith(f"{letters(heading)}.") for old in self._mapping)

    def is_free(self, name: str) -> bool:
        """Whether an exported column of this name would be imported under the same name."""
        return name not in ("", IGNORE) and tidy(name) == name and not self.means_something(name)

    def is_guess(self, heading: str, name: str) -> bool:
        return self._aliases.get(letters(heading)) == name and not self.said([heading])[0]

    def meaning(self, name: str) -> str:
        return name if name == IGNORE or name in self.known else self.others

    def has_a_shape(self, headings: Sequence[str]) -> bool:
        keys = set(map(letters, headings)) if self.shapes else set()
        if letters("actual_output") in keys:  # cases that kept a tool's columns
            return False
        return any(keys.issuperset(map(letters, shape)) for shape in self.shapes)

    def missing(self, headings: Sequence[str]) -> list[str]:
        if self.has_a_shape(headings):
            return []
        names = set(self.names(headings))
        return [" or ".join(need) for need in self.required if names.isdisjoint(need)]

    def known_among(self, headings: Sequence[str]) -> int:
        return len(set(self.names(headings)).intersection(self.known))

    def said(self, headings: Sequence[str]) -> list[str | None]:
        """What each heading is mapped to. With both `ID` and `id` there, `ID` means just `ID`."""
        loose = {letters(old): new for old, new in self._mapping.items() if old not in headings}
        return [self._mapping.get(heading) or loose.get(letters(heading)) for heading in headings]

    def names(self, headings: Sequence[str]) -> list[str]:
        """A name for each heading. Two may be the same: see `named_twice`."""
        keys = [letters(heading) for heading in headings]
        said = self.said(headings)
        free = [key for key, target in zip(keys, said, strict=True) if target is None]
        taken = {*said, *map(self._own.get, free)}
        guesses = Counter(map(self._aliases.get, free))

        def name(heading: str, key: str, target: str | None) -> str:
            own, alias = self._own.get(key), self._aliases.get(key)
            if target in self.repeatable:
                return f"{target}:{tidy(heading)}"
            if target not in (None, KEEP):
                return str(target)
            displaced = own in said and own not in self.repeatable
            if key == IGNORE or (own and (target == KEEP or displaced)):
                return f"original_{own or key}"  # it gives up its name, and is still kept
            if target is None and alias and alias not in taken and guesses[alias] == 1:
                return alias
            return own or tidy(heading)

        named = enumerate(map(name, headings, keys, said), 1)
        return [text or f"column_{place}" for place, text in named]

    def _target(self, heading: str, target: str) -> str:
        if letters(target) in (KEEP, IGNORE, ""):
            return letters(target) or IGNORE
        if letters(target) not in self._own:
            raise Refused(
                f"The column {heading} cannot be read as {target}. "
                f"It can be {', '.join(self.known)}, {KEEP} or {IGNORE}."
            )
        return self._own[letters(target)]


def check_headings(headings: Sequence[str], where: str) -> None:
    if len(headings) > limits.COLUMNS:
        raise Refused(f"{where}: more than the limit of {limits.COLUMNS:,} columns.")
    if fault := limits.fault_in(list(headings)):
        raise Refused(f"{where}: a column's name {fault}.")


def named_twice(names: Sequence[str]) -> str | None:
    counts = Counter(name for name in names if name != IGNORE)
    return next((name for name, count in counts.items() if count > 1), None)


def tidy(heading: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", heading).lower().split())


def letters(heading: str) -> str:
    return tidy(heading).replace("_", "").replace("-", "")
