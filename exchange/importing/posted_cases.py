"""Adding cases that an application sends as JSON. The good ones are kept, and the bad named."""

import io
import json
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone
from typing_extensions import TypedDict

from accounts.models import Project, User
from exchange.files.outcome import Imported
from exchange.importing.cases import import_cases
from exchange.tables.source import Findings, Source
from exchange.uploads import storable

MOST_CASES = 1000


class RejectedCase(TypedDict):
    row: int | None  # its place in the list, from 1; none for a trace, whose id is in the error
    error: str


class ReceivedCases(TypedDict):
    added: int
    unchanged: int
    rejected: list[RejectedCase]
    notices: list[str]


@dataclass
class _EachRejection(Findings):
    """Keeps every bad row's error, where `Findings` names only the first rows."""

    errors: dict[str, str] = field(default_factory=dict)  # by where

    def restart(self) -> None:
        super().restart()
        self.errors = {}

    def reject(self, where: str, refusal: str) -> None:
        self.errors[where] = refusal

    def skip(self, where: str, why: str) -> None:
        self.errors[where] = f"{where}: left out, as a row {why}."


def add_cases(
    project: Project,
    actor: User,
    batch: str,
    cases: list[Any],
    monitor: bool | None = None,
    experiment: bool = False,
) -> ReceivedCases:
    """Without `monitor`, a new batch is a monitor batch, and an old one stays what it is."""
    if monitor is None:
        monitor = not project.batches.filter(name=batch).exists()
    # An item that is empty or not an object still becomes a row, to be rejected by its number.
    rows = [c if isinstance(c, dict) and any(c.values()) else {"input": " "} for c in cases]
    source = Source(io.BytesIO(json.dumps(rows).encode()), "cases.json", skip_invalid=True)
    source.found = found = _EachRejection()

    def finish(done: Imported) -> None:
        if done.added:
            project.batches.filter(name=batch).update(grown_at=timezone.now())

    done = import_cases(
        project, source, actor, finish, batch=batch, monitor=monitor, experiment=experiment
    )
    rejected = [_rejected(where, error) for where, error in found.errors.items()]
    return {
        "added": done.added,
        "unchanged": done.unchanged,
        "rejected": sorted(rejected, key=lambda each: each["row"] or 0),
        "notices": [storable(notice) for notice in (*found.notices(), *done.notices)],
    }


def _rejected(where: str, error: str) -> RejectedCase:
    kind, _, number = where.removeprefix("cases.json ").partition(" ")
    cause = storable(error.replace("cases.json ", "", 1))
    return {"row": int(number) if kind == "row" else None, "error": cause}
