"""Making a blind sheet for a named person, and writing its file."""

from dataclasses import dataclass
from typing import IO

from django.db import transaction

from accounts.invitations import pending
from accounts.models import Project, User
from exchange.files.labels import person_named
from exchange.importing.reviewer_names import ReviewerNames
from exchange.sheets.layout import UNSURE, Layout
from exchange.sheets.workbook import write_workbook
from exchange.tables import limits
from exchange.tables.columns import SHEET_TOKEN
from exchange.tables.writer import write_rows
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Case
from labeling.models.labels import SECOND_READING, Reviewer
from labeling.models.rounds import Round
from labeling.models.sheets import BlindSheet
from labeling.review.exposure import expose_to_waiting
from labeling.rounds.adjusting import raise_reviewers
from labeling.rounds.capacity import NAMED_CASES
from labeling.rounds.opening import lock_unclosed
from labeling.sheets.reserving import reserve
from labeling.sheets.states import expiry_of, sheets_out

MOST_CASES = 500  # its labels are stored in one transaction


@dataclass(frozen=True)
class MadeSheet:
    sheet: BlindSheet
    too_long: list[str]  # the ids of the cases that were passed over
    is_new: bool

    @property
    def summary(self) -> str:
        sheet = self.sheet
        return (
            f"Sheet {sheet.number} {'reserves' if self.is_new else 'already reserves'} "
            f"{counted(sheet.rows.count(), 'case')} for {sheet.reviewer.name} until "
            f"{expiry_of(sheet):%Y-%m-%d}. {_left_off(self.too_long)}"
        ).strip()


@transaction.atomic
def make_sheet(
    round: Round, name: str, cases: int | None, actor: User | None, *, by_two: bool = False
) -> MadeSheet:
    """Asking again gives the sheet that the person has, unless it is for another number.

    With `by_two`, a round of one reviewer a case becomes a round of two.
    """
    if cases is not None and not 1 <= cases <= MOST_CASES:
        raise Refused(f"A sheet holds 1 to {MOST_CASES} cases, not {cases:,}.")
    lock_unclosed(round)
    if round.state == Round.State.PAUSED:
        raise Refused(f"Round {round.number} is paused. Resume it first.")
    if is_raised := by_two and round.reviewers == 1:
        raise_reviewers(round, 2, actor, before_they_join=True)
    reviewer, layout = _reviewer(round.project, name), Layout(round.versions)
    out = sheets_out(round=round, reviewer=reviewer).last()
    if out and not is_raised and cases in (None, out.rows.count()):
        return MadeSheet(out, [], is_new=False)
    too_long: dict[str, int] = {}

    def fits(case: Case) -> bool:
        if not layout.fits(case.content):
            too_long[case.key] = case.pk
        return case.key not in too_long

    if sheet := reserve(round, reviewer, cases or MOST_CASES, fits, actor):
        expose_to_waiting(actor, round.project_id, too_long.values())
        return MadeSheet(sheet, sorted(too_long), is_new=True)
    if out:
        return MadeSheet(out, [], is_new=False)
    raise Refused(
        f"Round {round.number} has no case for {reviewer.name}: each is labelled, is with someone "
        f"else, or is one whose answer they have seen. {_left_off(sorted(too_long))}".strip()
    )


def write_sheet(file: IO[bytes], name: str, sheet: BlindSheet, viewer: User | None) -> int:
    """In the format that `name` gives. Returns the number of rows."""
    layout = Layout(sheet.versions)
    kept = sheet.rows.filter(assignment__case__erased_at=None).order_by("pk")
    rows = [
        {SHEET_TOKEN: token, **layout.cells(content)}
        for token, content in kept.values_list("token", "assignment__case__content")
    ]
    if not rows:
        raise Refused(f"Every case of sheet {sheet.number} has been erased.")
    if sheet.round.overlap is not None:  # the sheet shows which cases wait, and which do not
        expose_to_waiting(viewer, sheet.round.project_id)
    if name.lower().endswith(".xlsx"):
        write_workbook(file, sheet, layout, rows)
    elif name.lower().endswith(".csv"):
        write_rows(file, name, [*rows[0], *layout.criteria, layout.note], rows)
    else:
        raise Refused(f"{name}: a sheet's name must end in .xlsx or .csv.")
    return len(rows)


def what_a_csv_lacks(sheet: BlindSheet) -> str:
    bands = {each.slug: ", ".join(band.name for band in each.spec.bands) for each in sheet.versions}
    takes = [f"The column {name} takes {words} or {UNSURE}." for name, words in bands.items()]
    return " ".join(["A CSV file has no rubric and no drop-down, so send the rubric too.", *takes])


def _left_off(keys: list[str]) -> str:
    if not keys:
        return ""
    return (
        f"Left {counted(len(keys), 'case')} for the desk, as too long for a spreadsheet's cell: "
        f"{', '.join(keys[:NAMED_CASES])}{', …' * (len(keys) > NAMED_CASES)}."
    )


def _reviewer(project: Project, typed: str) -> Reviewer:
    """A member under their address, so that their sheet and their desk are one vote."""
    name = " ".join(typed.split())
    if not 0 < len(name) <= limits.NAME_CHARACTERS or not name.isprintable():
        raise Refused(f"Say who the sheet is for, in up to {limits.NAME_CHARACTERS} characters.")
    if name.lower().endswith(SECOND_READING):
        raise Refused(f"Leave{SECOND_READING} out of the name.")
    key = person_named(name)
    members = dict.fromkeys(pending(project).values_list("email", flat=True), "")
    members.update(project.members.values_list("user__email", "user__name"))
    called = [email for email, own in members.items() if person_named(own) == key]
    if len(called) == 1:
        name = called[0]
    elif alike := called or [email for email in members if email.partition("@")[0] == key]:
        raise Refused(
            f"Is {name} your colleague {' or '.join(sorted(alike))}? Then give that address. "
            "For someone else, give a fuller name."
        )
    return Reviewer.objects.get_or_create(project=project, name=ReviewerNames(project).of(name))[0]
