"""Reading a file of rulings. `exchange.importing.rulings` stores its rows."""

from collections.abc import Iterator
from dataclasses import dataclass

from exchange.files import quotes
from exchange.files.quotes import Quotes, quotes_in
from exchange.tables.columns import Columns
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row, keyword, quoted
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from labeling.review.labels import LONGEST_NOTE
from labeling.rubrics.spec import RubricSpec

# The values of `Ruling.Action` and `Cause`, whose app this one may not import.
ACTIONS = ("rule", "answer", "majority", "exclude", "reopen")
CAUSES = ("product", "labelling", "rubric")
COLUMNS = Columns(
    ["case", ("band", "action")],
    ["cause", "reason", "owner", *quotes.FIELDS],
    {"case": ["id", "case_id"]} | quotes.ALIASES,
)


@dataclass(frozen=True, slots=True)
class RulingRow:
    where: str
    case: str
    action: str
    band: int | None
    cause: str
    reason: str
    owner: str
    quotes: Quotes


def read_rulings(source: Source, spec: RubricSpec) -> Iterator[RulingRow]:
    for row in read_rows(source, COLUMNS):
        with source.rejecting(row.where):
            yield _ruling(row, spec)


def _ruling(row: Row, spec: RubricSpec) -> RulingRow:
    action, cause = keyword(row.text("action")) or "rule", keyword(row.text("cause"))
    cause, reason = cause.replace("labeling", "labelling"), row.prose("reason")
    try:
        band = spec.band_for(row.text("band")) if row.text("band") else None
    except Refused as refusal:
        raise Refused(f"{row.where}: {refusal}") from None
    if fault := _fault(action, band, cause, reason):
        raise row.refusal(fault)
    owner = row.name("owner", required=False) if cause == "product" else ""
    return RulingRow(
        row.where, row.name("case"), action, band, cause, reason, owner, quotes_in(row)
    )


def _fault(action: str, band: int | None, cause: str, reason: str) -> str:
    if action not in ACTIONS:
        return f"action is {quoted(action)}, but must be {', '.join(ACTIONS)}"
    if action in ("rule", "answer") and cause not in CAUSES:
        return f"cause is {quoted(cause)}, but must be {', '.join(CAUSES)}"
    if action == "answer" and cause != "product":
        return "the action answer has the cause product"
    if action not in ("rule", "answer") and cause:
        return f"the action {action} has no cause"
    if action in ("exclude", "reopen"):
        if band is not None:
            return f"the action {action} has no band"
    elif band is None and (action, cause) != ("rule", "product"):
        return "no band"
    if len(reason) > LONGEST_NOTE:
        return f"the reason is longer than {LONGEST_NOTE:,} characters"
    return "" if reason or action == "majority" else "no reason"
