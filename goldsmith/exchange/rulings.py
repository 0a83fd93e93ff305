"""Rulings out and in, each case's in order, so that another project reaches the same gold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts import audit
from accounts.models import User
from accounts.plurals import counted
from accounts.projects import lock_project
from accounts.refusals import Refused
from adjudication.disputes import open_to_leads
from adjudication.models import Cause, Ruling
from labeling import sheets
from labeling.bulk import growing
from labeling.exposure import expose
from labeling.files import quotes
from labeling.files.columns import Columns
from labeling.files.quotes import Quotes, quotes_in
from labeling.files.reader import read_rows
from labeling.files.rows import Row, keyword, quoted
from labeling.files.source import Source
from labeling.labels import LONGEST_NOTE
from labeling.models.labels import Label, Sheet
from labeling.models.rubrics import Rubric
from labeling.spec import RubricSpec
from labeling.transfer.keys import case_ids
from labeling.transfer.outcome import Export, Imported

Action = Ruling.Action
COLUMNS = Columns(
    ["case", ("band", "action")],
    ["cause", "reason", "owner", *quotes.FIELDS],
    {"case": ["id", "case_id"]} | quotes.ALIASES,
)
EXPORTED = ("case", "action", "band", "cause", "reason", "owner", "lead", "ruled_at")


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


def export_rulings(rubric: Rubric, viewer: User | None = None) -> Export:
    """Not those on a case that waits for labels again: an import would need its hidden labels."""
    rulings = Ruling.objects.filter(sheet__in=sheets.sheets_under(rubric))
    shown = Q(sheet__in=open_to_leads().filter(waiting=False))
    held = rulings.exclude(shown).values("sheet").distinct().count()
    withheld = f"Withheld: the rulings on {counted(held, 'case')} not yet complete."
    return Export(EXPORTED, _rows(rubric, rulings.filter(shown), viewer), withheld if held else "")


def _rows(
    rubric: Rubric, rulings: QuerySet[Ruling], viewer: User | None
) -> Iterator[dict[str, Any]]:
    rulings = rulings.order_by("sheet__case", "number")
    own = ("action", "band", "cause", "reason", "owner", "created_at")
    shown = set()
    for ruling in rulings.values("sheet__case", "sheet__case__key", "lead__email", *own).iterator():
        shown.add(ruling["sheet__case"])
        yield {
            "case": ruling["sheet__case__key"],
            "action": ruling["action"],
            "band": rubric.spec.name_of(ruling["band"]),
            **{name: ruling[name] for name in ("cause", "reason", "owner")},
            "lead": ruling["lead__email"] or "the operator",
            "ruled_at": ruling["created_at"].isoformat(timespec="seconds"),
        }
    expose(viewer, rubric, shown)


def read_rulings(source: Source, spec: RubricSpec) -> Iterator[RulingRow]:
    return (_ruling(row, spec) for row in read_rows(source, COLUMNS))


def _ruling(row: Row, spec: RubricSpec) -> RulingRow:
    action, cause = keyword(row.text("action")) or Action.RULE, keyword(row.text("cause"))
    cause, reason = cause.replace("labeling", "labelling"), row.prose("reason")
    try:
        band = spec.band_for(row.text("band")) if row.text("band") else None
    except Refused as refusal:
        raise Refused(f"{row.where}: {refusal}") from None
    if fault := _fault(action, band, cause, reason):
        raise row.refusal(fault)
    owner = row.name("owner", required=False) if cause == Cause.PRODUCT else ""
    return RulingRow(
        row.where, row.name("case"), action, band, cause, reason, owner, quotes_in(row)
    )


def _fault(action: str, band: int | None, cause: str, reason: str) -> str:
    if action not in Action.values:
        return f"action is {quoted(action)}, but must be {', '.join(Action.values)}"
    if action in (Action.RULE, Action.ANSWER) and cause not in Cause.values:
        return f"cause is {quoted(cause)}, but must be {', '.join(Cause.values)}"
    if action == Action.ANSWER and cause != Cause.PRODUCT:
        return "the action answer has the cause product"
    if action not in (Action.RULE, Action.ANSWER) and cause:
        return f"the action {action} has no cause"
    if action in (Action.EXCLUDE, Action.REOPEN):
        if band is not None:
            return f"the action {action} has no band"
    elif band is None and (action, cause) != (Action.RULE, Cause.PRODUCT):
        return "no band"
    if len(reason) > LONGEST_NOTE:
        return f"the reason is longer than {LONGEST_NOTE:,} characters"
    return "" if reason or action == Action.MAJORITY else "no reason"


@transaction.atomic
def import_rulings(rubric: Rubric, source: Source, actor: User | None = None) -> Imported:
    """Add what the file has beyond each case's history here. It never replaces a ruling."""
    lock_project(rubric.project)
    done = Imported()
    places: Counter[int] = Counter()
    for rows in growing(read_rulings(source, rubric.spec), Sheet, Ruling):
        ids = case_ids(rubric.project, rows)
        locked = sheets.lock_or_create(rubric, ids.values())
        expose(actor, rubric, locked)
        histories = defaultdict(list)
        for ruling in Ruling.objects.filter(sheet__in=locked.values()).order_by("number"):
            histories[ruling.sheet_id].append(ruling)
        labelled = _labelled_by(actor, locked.values())
        for row in rows:
            sheet = locked[ids[row.case]]
            places[sheet.pk] += 1
            if places[sheet.pk] <= len(histories[sheet.pk]):
                _compare(row, histories[sheet.pk][places[sheet.pk] - 1])
                done.unchanged += 1
            else:
                history = histories[sheet.pk]
                history.append(_append(row, sheet, history, actor, sheet.pk in labelled))
                done.added += 1
    if done.added:
        detail = f"{counted(done.added, 'ruling')} under {rubric}"
        audit.record(rubric.project, actor, "imported rulings", detail)
    return done


def _labelled_by(lead: User | None, among: Iterable[Sheet]) -> set[int]:
    if lead is None:
        return set()
    theirs = Label.objects.filter(sheet__in=among, reviewer__name=lead.email)
    return set(theirs.values_list("sheet", flat=True))


def _compare(row: RulingRow, ruling: Ruling) -> None:
    if (row.action, row.band, row.cause) != (ruling.action, ruling.band, ruling.cause):
        raise Refused(
            f"{row.where}: {row.case} has another ruling here. An import never replaces one: "
            "remove the row, or reopen the ruling and rule again."
        )


def _append(
    row: RulingRow, sheet: Sheet, history: list[Ruling], actor: User | None, lead_labelled: bool
) -> Ruling:
    if sheet.waiting or not (sheet.complete or row.action in (Action.EXCLUDE, Action.REOPEN)):
        raise Refused(f"{row.where}: {row.case} is not complete. Import its labels first.")
    if sheet.standing and row.action not in (Action.REOPEN, Action.ANSWER):
        raise Refused(f"{row.where}: an earlier row has ruled on {row.case}. Keep one of the two.")
    if sheet.standing and row.action == Action.ANSWER and not history[-1].is_question:
        raise Refused(f"{row.where}: {row.case} has a ruling, and no open product question.")
    number = len(history) + 1
    ruling = sheet.rulings.create(
        number=number,
        **{name: getattr(row, name) for name in ("action", "band", "cause", "reason", "owner")},
        lead=actor,
        lead_labelled=lead_labelled,
        revision=sheet.revision,
        lowest=sheet.lowest,
        highest=sheet.highest,
    )
    sheets.store([sheet], standing=0 if row.action == Action.REOPEN else number)
    return ruling
