"""What must be true of cases, labels, slots and totals, worked out again from their causes."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Count, Exists, F, Max, OuterRef, Q

from accounts.models import Project
from goldsmith_core.chunks import chunks
from labeling import tallies
from labeling.cases.identity import digest_of
from labeling.models.cases import Case, Split
from labeling.models.labels import CaseReview, Label
from labeling.models.rounds import Assignment, Round, Slot
from labeling.models.rubrics import Rubric
from labeling.models.sheets import SheetRow
from labeling.review import case_reviews


def problems() -> Iterator[str]:
    yield from _cases()
    yield from _labels()
    yield from _reviews()
    for round in Round.objects.select_related("project").prefetch_related("rubrics"):
        for what, key in _slots(round):
            yield f"{round.project.slug}: in round {round.number}, {key} {what}"
    for project in Project.objects.all():
        yield from _totals(project)


def place(review: CaseReview) -> str:
    return f"{review.project.slug}: {review.case.key} under {review.rubric.latest_wording()}"


def _cases() -> Iterator[str]:
    rows = Case.objects.filter(erased_at=None).values_list(
        "project__slug", "key", "content", "digest"
    )
    for slug, key, content, digest in rows.iterator():
        if digest_of(content) != digest:
            yield f"{slug}: the content of {key} has changed since it was imported"
    groups = Case.objects.exclude(split=Split.MONITOR).values_list("project__slug", "group")
    for slug, group, _ in groups.annotate(n=Count("split", distinct=True)).filter(n__gt=1):
        yield f"{slug}: the group {group} is on both sides of the split"


def _labels() -> Iterator[str]:
    runs = Label.objects.values_list("review", "reviewer").annotate(
        n=Count("id"), last=Max("number")
    )
    for review in CaseReview.objects.filter(pk__in=[row[0] for row in runs.exclude(n=F("last"))]):
        yield f"{place(review)} has lost one of a reviewer's labels"
    at_the_desk = Label.objects.filter(assignment__isnull=False)
    on_its_sheet = SheetRow.objects.filter(
        sheet=OuterRef("blind_sheet"), assignment=OuterRef("assignment")
    )
    given = Q(reviewer__user=F("assignment__user"), blind_sheet=None) | Exists(on_its_sheet)
    for label in at_the_desk.exclude(given, review__case=F("assignment__case")):
        yield f"{place(label.review)} has a label from someone who was not given the case"
    for rubric in Rubric.objects.all():
        misfit = Q(band__gte=len(rubric.spec.bands)) | ~Q(review__rubric=rubric.labels_version_id)
        for label in rubric.labels.filter(misfit):
            yield f"{place(label.review)} has a label that is no band of its rubric"


def _reviews() -> Iterator[str]:
    for chunk in chunks(CaseReview.objects.order_by("id").iterator()):
        for review, state in case_reviews.derive(chunk):
            if state != case_reviews.stored(review):
                yield f"{place(review)} is stored in a state that its labels and slots do not give"


def _slots(round: Round) -> Iterator[tuple[str, str]]:
    waiting = round.slots.filter(state=Slot.State.OPEN)
    checks = [("is open in a closed round", waiting)] if round.state == Round.State.CLOSED else []
    for rubric in round.versions:
        review = CaseReview.objects.filter(
            case=OuterRef("case"), rubric=rubric.labels_version_id, round=round
        )
        labels = Label.objects.filter(
            review__case=OuterRef("case"), review__rubric=rubric.labels_version_id
        )
        own = Q(reviewer__user=OuterRef("holder")) | Q(assignment__user=OuterRef("holder"))
        empty = ~Exists(labels.filter(own))
        checks += [
            ("has an open slot that no review waits for", waiting.filter(~Exists(review))),
            ("has a filled slot with no label", round.slots.filter(empty, state=Slot.State.FILLED)),
        ]
        done = round.assignments.filter(state=Assignment.State.DONE).exclude(
            labels__review__rubric=rubric.labels_version_id
        )
        yield from (("is done with no label", k) for k in done.values_list("case__key", flat=True))
    for what, found in checks:
        yield from ((what, key) for key in found.values_list("case__key", flat=True))


def _totals(project: Project) -> Iterator[str]:
    stored, counted = tallies.read(project.pk), recount(project)
    for name in sorted(stored.keys() | counted.keys()):
        if stored[name] != counted[name]:
            yield f"{project.slug}: the total {name} is {stored[name]}, not {counted[name]}"


def recount(project: Project) -> Counter[str]:
    totals = Counter({tallies.CASES: project.cases.filter(removed_at=None).count()})
    states = project.reviews.values_list(
        "rubric", "current_ruling", "complete", "dispute", "single"
    )
    for version_id, *state, count in states.annotate(Count("id")):
        if stage := case_reviews.stage(*state):
            totals[tallies.reviews(version_id, stage)] += count
    for round in project.rounds.all():
        totals[tallies.wanted(round.pk)] = round.slots.exclude(state=Slot.State.CANCELLED).count()
        totals[tallies.cancelled(round.pk)] = round.slots.filter(state=Slot.State.CANCELLED).count()
        totals[tallies.filled(round.pk)] = round.slots.filter(state=Slot.State.FILLED).count()
        done = round.assignments.filter(state=Assignment.State.DONE)
        for user_id, count in done.values_list("user").annotate(Count("id")):
            totals[tallies.done(round.pk, user_id)] = count
    return totals
