"""Answers are kept with the project, so that the next file with the same headings asks nothing."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from exchange.files.verdicts import value_key
from exchange.tables.columns import IGNORE, KEEP, letters
from exchange.tables.source import Source
from labeling.cases.identity import digest_of


def shapes_of(sources: Sequence[Source]) -> list[str]:
    """For each file that has been read. Files with the same headings go by their names too."""
    headings = [sorted({letters(h).split(".")[0] for h in s.found.columns}) for s in sources]
    return [
        digest_of({"table": [own, sorted(headings), PurePath(s.name).name * (own in others)]})
        for at, (s, own) in enumerate(zip(sources, headings, strict=True))
        for others in [headings[:at] + headings[at + 1 :]]
    ]


def answers_of(source: Source) -> dict[str, Any]:
    """Not who labelled, nor whether to leave rows out: those are about one file alone."""
    names = ("mapping", "passing", "values", "unlabelled", "scale", "place")
    return {name: getattr(source, name) for name in names if getattr(source, name)}


def add_earlier(source: Source, earlier: dict[str, Any], headings: Iterable[str]) -> bool:
    """Fill in what the user has not said this time, and tell whether there was any."""
    before = answers_of(source)
    mapped, taken = set(map(letters, source.mapping)), {*source.mapping.values()} - {KEEP, IGNORE}
    found = set(map(letters, headings))
    source.mapping = {
        heading: to
        for heading, to in earlier.get("mapping", {}).items()
        if letters(heading) not in mapped and to not in taken
        if letters(heading) in found or letters(heading).split(".")[0] in found
    } | source.mapping
    columns = {letters(entry.rpartition("=")[0]) for entry in source.passing}
    if "" not in columns:  # a value for every column replaces all
        passing = earlier.get("passing", [])
        still = [entry for entry in passing if letters(entry.rpartition("=")[0]) not in columns]
        source.passing = [*still, *source.passing]
    said = set(map(value_key, source.values))
    values = {t: to for t, to in earlier.get("values", {}).items() if value_key(t) not in said}
    source.values, source.earlier_values = values | source.values, set(values)
    meant = {entry.rpartition("=")[2] for entry in before.get("passing", [])}
    no_label = [value for value in earlier.get("unlabelled", []) if value not in meant]
    source.unlabelled = source.unlabelled or no_label
    source.scale = source.scale or earlier.get("scale", "")
    return answers_of(source) != before
