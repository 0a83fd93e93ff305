"""Keeping verdicts out of a case's slices, which are shown and exported with held-out cases."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from exchange.files.verdicts import NO_VALUE, value_key
from exchange.reading.columns import Column
from exchange.tables.columns import IGNORE, KEEP, letters
from exchange.tables.source import Source


class VerdictSlices:
    """A slice is decided once, by the rows in which it first has values."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.kept = {letters(h) for h, to in source.mapping.items() if letters(to) == KEEP}
        self.is_verdict: dict[str, bool] = {}

    def remove(self, rows: Iterable[dict[str, str]]) -> None:
        rows = list(rows)
        self._decide(rows)
        for slices in rows:
            for name in [name for name in slices if self.is_verdict.get(name)]:
                del slices[name]

    def _decide(self, rows: Iterable[Mapping[str, str]]) -> None:
        found, texts = self.source.found, defaultdict(set)
        for slices in rows:
            for name in slices.keys() - self.is_verdict.keys():
                texts[name].add(slices[name][:100])
        for name, some in sorted(texts.items()):
            values = {value_key(text) for text in some if text.casefold() not in NO_VALUE}
            column = Column(name, found.heading(name), values)
            is_kept = letters(column.heading) in self.kept
            is_verdict = not is_kept and column.shows_a_verdict(self.source.bands)
            if values or is_verdict or is_kept:
                self.is_verdict[name] = is_verdict
            if found.are_traces:
                if is_verdict:
                    found.remark(f"Left out {name[:60]} in the metadata: it may show a verdict.")
            elif is_verdict:
                found.columns[column.heading] = IGNORE
                found.remark(
                    "A column that may hold a label, a judge's verdict or a reason for one is no "
                    "slice, since it would be shown with the case. To have one, rename it or map "
                    f"it to {KEEP}."
                )
