"""Reading a blind sheet that has come back, and importing its labels."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from django.db import transaction

from accounts.models import Project, User
from exchange.assess.combined.loading import NO_LABEL
from exchange.files.outcome import Finish, Imported
from exchange.reading.places import first_look
from exchange.sheets.layout import UNSURE, Layout, is_same_text
from exchange.tables.columns import IGNORE, SHEET_TOKEN, Columns
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row, as_number, as_text, keyword, quoted
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.cases.content import opening_words
from labeling.models.rounds import Assignment, Round, Slot
from labeling.models.sheets import BlindSheet, SheetRow
from labeling.review.exposure import expose_to_cases
from labeling.review.labels import LONGEST_NOTE, LabelChoice
from labeling.rubrics.spec import RubricSpec
from labeling.sheets.reserving import named
from labeling.sheets.returning import Outcome, take_back

TOKENS = Columns([SHEET_TOKEN])
MOST_ROWS = 5_000
NOTICES: dict[Outcome, str] = {
    "changed": "{labels} changed what came back before.",
    "hidden": "{labels} came again for cases that still wait for others. The newer ones count. "
    "Such labels are hidden, so they are called unchanged whether or not they differ.",
    "outdated": "Passed over {labels}, because {name} has labelled those cases since, at the desk "
    "or on a later sheet.",
}


@dataclass
class ReturnedSheet:
    sheet: BlindSheet
    filled: dict[SheetRow, list[LabelChoice]] = field(default_factory=dict)
    shown: set[int] = field(default_factory=set)  # the cases on which the file has an opinion

    def expose(self, viewer: User | None) -> None:
        if viewer and viewer.email != self.sheet.reviewer.name:
            for rubric in self.sheet.versions:
                expose_to_cases(viewer, rubric, self.shown)


def is_a_sheet(source: Source) -> bool:
    return SHEET_TOKEN in first_look(source, TOKENS).columns.values()


def import_sheet(project: Project, source: Source, actor: User | None, finish: Finish) -> Imported:
    returned = read_sheet(project, source)
    source.refuse_unusable()
    sheet, name = returned.sheet, returned.sheet.reviewer.name
    with transaction.atomic():
        outcomes = take_back(sheet, returned.filled, actor)
        returned.expose(actor)
        added = outcomes["added"] + outcomes["changed"]
        done = Imported(added, outcomes.total() - added, reviewers={name: outcomes.total()})
        done.notices += [
            text.format(labels=counted(outcomes[outcome], "label"), name=name)
            for outcome, text in NOTICES.items()
            if outcomes[outcome]
        ]
        done.notices += _still_to_do(sheet)
        finish(done)
    return done


def sheet_preview(project: Project, source: Source, viewer: User) -> Iterator[dict[str, object]]:
    """A row for each label. Its columns are Goldsmith's own, so none is offered for mapping."""
    try:
        returned = read_sheet(project, source)
    finally:
        source.found.columns = {h: to for h, to in source.found.columns.items() if to == IGNORE}
    returned.expose(viewer)
    fields = returned.sheet.versions[0].spec.fields
    for row, choices in returned.filled.items():
        for choice in choices:
            yield {
                "case": opening_words(row.assignment.case.content, fields),
                "reviewer": returned.sheet.reviewer.name,
                "criterion": choice.rubric.partition("@")[0],
                "label": choice.band,
                "note": choice.note,
            }


def read_sheet(project: Project, source: Source) -> ReturnedSheet:
    """Each row that gives no label is named in `source.found`."""
    sheet = _sheet_of(project, source)
    if source.reviewer:
        raise Refused(f"{source.name} was made for {sheet.reviewer.name}, so name no reviewer.")
    layout, returned = Layout(sheet.versions), ReturnedSheet(sheet)
    known = {row.token: row for row in sheet.rows.select_related("assignment__case")}
    columns = Columns(
        [SHEET_TOKEN, *layout.criteria],
        [*layout.headings.values(), layout.note, layout.remark],
        {layout.note: ["notes", "comment", "comments"]},
    )
    source.found.remark(f"This is {named(sheet)}, for {sheet.reviewer.name}.")
    seen, in_doubt = set(), set()
    for row in read_rows(source, columns):
        if (own := known.get(row.text(SHEET_TOKEN).lower())) is None:
            source.found.skip(row.where, f"whose {SHEET_TOKEN} is empty or was changed")
            continue
        seen.add(own)
        if any(map(row.text, [*layout.criteria, layout.note])):
            returned.shown.add(own.assignment.case_id)
        with source.rejecting(row.where):
            choices = _choices(row, own, layout, source)
            if choices and returned.filled.setdefault(own, choices) != choices:
                in_doubt.add(own)
                raise row.refusal("an earlier row has the same case with another label or note")
    for own in in_doubt:
        del returned.filled[own]
    if missing := len(known) - len(seen):
        source.found.remark(
            f"The file lacks {missing:,} of the sheet's {counted(len(known), 'row')}."
        )
    if not returned.shown:
        raise Refused(
            f"{source.name} has no label to take: nobody has filled it in. To free its cases, "
            "cancel the sheet."
        )
    return returned


def _sheet_of(project: Project, source: Source) -> BlindSheet:
    tokens = set()
    with closing(read_rows(replace(source, progress=None, mapping={}), TOKENS)) as rows:
        for count, row in enumerate(rows, 1):
            if count > MOST_ROWS:
                raise Refused(f"{source.name} has over {MOST_ROWS:,} rows, which no sheet has.")
            tokens.add(row.text(SHEET_TOKEN).lower()[:100])
    ours = BlindSheet.objects.filter(round__project=project, rows__token__in=tokens)
    sheets = list(ours.distinct().order_by("pk"))
    if not sheets:
        raise Refused(
            f"{source.name} is not a sheet of {project.slug}: none of its tokens is known here."
        )
    if sheets[1:]:
        both = " and of ".join(map(named, sheets))
        raise Refused(f"{source.name} has rows of {both}. Import each in a file of its own.")
    return sheets[0]


def _choices(row: Row, own: SheetRow, layout: Layout, source: Source) -> list[LabelChoice]:
    case, skip = own.assignment.case, source.found.skip
    if case.erased_at:
        skip(row.where, "whose case has been erased")
        return []
    for heading, text in layout.cells(case.content).items():
        if heading in row.values and not is_same_text(text, as_text(row.values[heading])):
            skip(row.where, "whose text was edited, or sorted apart from the first column")
            return []
    if len(note := row.prose(layout.note)) > LONGEST_NOTE:
        raise row.refusal(f"the note is longer than {LONGEST_NOTE:,} characters")
    bands = {rubric: _band(row, rubric.spec, source) for rubric in layout.rubrics}
    choices = [LabelChoice(str(rubric), band, note) for rubric, band in bands.items() if band]
    lacking = [rubric.slug for rubric, band in bands.items() if not band]
    if lacking and own.assignment.state != Assignment.State.DONE:
        how = f"marked {UNSURE}" if any(map(row.text, lacking)) else "with no label"
        rest = (
            f" for {', '.join(lacking)}"
            if choices
            else ", whose note you must read in the file" * bool(note)
        )
        skip(row.where, how + rest)
    elif lacking:
        source.found.notes += Counter(
            {"Rows that lack a label but keep an earlier one: {count}.": 1}
        )
    return choices


def _band(row: Row, spec: RubricSpec, source: Source) -> str | None:
    """By name alone: someone who types 1 for a good answer does not mean a score of 1 in 10."""
    if not (text := row.text(spec.id)):
        return None
    meant = {keyword(written): band for written, band in source.values.items()}
    if keyword(text) in meant:
        return spec.name_of(spec.band_for(meant[keyword(text)]))
    names = [band.name for band in spec.bands]
    for name in names:
        is_same_number = as_number(name) is not None and as_number(name) == as_number(text)
        if keyword(name) in (keyword(text), keyword(text).removesuffix(".")) or is_same_number:
            return name
    if keyword(text) in NO_LABEL:
        return None
    raise row.refusal(f"{spec.id} is {quoted(text)}, but must be {', '.join(names)} or {UNSURE}")


def _still_to_do(sheet: BlindSheet) -> Iterator[str]:
    round = sheet.round
    if round.state == Round.State.CLOSED:
        return
    waiting = sheet.rows.filter(assignment__case__erased_at=None)
    if left := waiting.exclude(assignment__state=Assignment.State.DONE).count():
        yield (
            f"{counted(left, 'case')} went back to the queue, for the desk or another sheet. A "
            "judge's check waits for them."
        )
    if (
        round.overlap is not None
        and round.slots.filter(second=True, state=Slot.State.OPEN).exists()
    ):
        yield (
            "Bad answers, and a random share of the others, now wait for a second label. Make "
            "another sheet, label them at the desk, or close the round to make the first labels "
            "final."
        )
