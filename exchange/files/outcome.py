"""What an import reports, and what an export hands to the writer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from exchange.tables.source import Source


@dataclass
class Imported:
    added: int = 0
    unchanged: int = 0
    notices: list[str] = field(default_factory=list)
    skipped: int = 0  # rows of the file that were left out; the notices name them
    # Of labels only: how many the file has from each reviewer, and the import's number.
    reviewers: dict[str, int] = field(default_factory=dict)
    label_import: int | None = None
    case_import: int | None = None  # of a file of cases only: the import's number
    for_the_desk: list[str] = field(default_factory=list)  # what to know before labelling them

    def account_for(self, source: Source) -> "Imported":
        """Add what reading the file guessed and left out."""
        self.notices[:0] = source.found.notices()
        self.skipped += (
            source.found.skipped.total() + source.found.rejected + source.found.unmatched
        )
        return self


Finish = Callable[[Imported], None]  # called in the transaction that stores an import


@dataclass(frozen=True)
class Export:
    columns: Sequence[str]  # for a table; JSON gets each row as it is
    rows: Iterable[Mapping[str, object]]
    withheld: str = ""  # a sentence on what was left out, and why
