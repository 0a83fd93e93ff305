"""Storing the labels of a sheet that has come back, by the desk's rules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from goldsmith_core.plurals import counted
from labeling.models.labels import SECOND_READING, CaseReview, Exposure, Label
from labeling.models.sheets import BlindSheet, SheetRow
from labeling.review import case_reviews
from labeling.review.exposure import expose_to_cases
from labeling.review.labels import LabelChoice, save_labels
from labeling.sheets.reserving import as_member, named, release

# A label is `hidden` if it replaces one that nobody but its author may see. It is `outdated` if the
# person has labelled the case since, at the desk or on a later sheet.
Outcome = Literal["added", "changed", "unchanged", "hidden", "outdated"]


@transaction.atomic
def take_back(
    sheet: BlindSheet, filled: Mapping[SheetRow, Sequence[LabelChoice]], actor: User | None
) -> Counter[Outcome]:
    """Each choice names its rubric's version. Cases that lack a label go back in the queue."""
    project, rubrics = sheet.round.project, {str(rubric): rubric for rubric in sheet.versions}
    lock_project(project)
    member, outcomes = as_member(sheet.reviewer, sheet.user), Counter[Outcome]()
    reviews = CaseReview.objects.filter(
        case__in=sheet.rows.values("assignment__case"), rubric__in=sheet.round.version_ids
    )
    complete = {review.pk for review in case_reviews.lock(reviews) if review.complete}
    names = [sheet.reviewer.name, sheet.reviewer.name + SECOND_READING]
    own = Label.objects.filter(review__in=reviews, reviewer__name__in=names).order_by("number")
    last = {
        (label.reviewer.name, label.review.case_id, label.review.rubric_id): label
        for label in own.select_related("reviewer", "review")
    }
    _pass_exposures_on(sheet)
    sheet.round.refresh_from_db()  # a lead may just have closed it
    for row, choices in filled.items():
        given, current = row.assignment, []
        given.round = sheet.round
        given.refresh_from_db(fields=["state"])
        for choice in choices:
            rubric = rubrics[choice.rubric]
            before = last.get(
                (names[given.second_reading], given.case_id, rubric.labels_version_id)
            )
            outcome = _outcome(
                sheet, before, (rubric.spec.band_for(choice.band), choice.note), complete
            )
            outcomes[outcome] += 1
            current += [choice] * (outcome != "outdated")
        if current:
            save_labels(member, given, current, sheet)
    release(sheet)
    BlindSheet.objects.filter(pk=sheet.pk, returned_at=None).update(returned_at=timezone.now())
    detail = f"{named(sheet)}: {counted(outcomes.total(), 'label')}"
    audit.record(project, actor, "took a sheet back", detail)
    return outcomes


def _pass_exposures_on(sheet: BlindSheet) -> None:
    """Someone who has joined since they got the sheet may have been shown answers."""
    digests = sheet.rows.values("assignment__case__digest")
    seen = Exposure.objects.filter(user__email=sheet.reviewer.name, case__digest__in=digests)
    for rubric in sheet.versions:
        cases = seen.filter(rubric=rubric.labels_version_id).values_list("case", flat=True)
        expose_to_cases(sheet.user, rubric, cases)


def _outcome(
    sheet: BlindSheet, before: Label | None, said: tuple[int, str], complete: set[int]
) -> Outcome:
    if before is None:
        return "added"
    if before.blind_sheet_id is None:
        if before.assignment_id and before.created_at >= sheet.created_at:
            return "outdated"
    elif before.blind_sheet_id > sheet.pk:
        return "outdated"
    if before.blind_sheet_id != sheet.pk and sheet.round.again:
        return "added"
    if before.review_id not in complete:
        return "hidden"
    return "unchanged" if (before.band, before.note) == said else "changed"
