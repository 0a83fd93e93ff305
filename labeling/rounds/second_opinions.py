"""Which cases with one person's label could get a second, blind one from somebody else."""

from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef, Q

from accounts.models import Project
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from labeling import tallies
from labeling.models.labels import CaseReview
from labeling.models.rubrics import Rubric
from labeling.rounds.capacity import able_to_label_blind
from labeling.rubrics.versions import distinct_versions

# A label that a closed round left without a second one, or that came after the round closed.
LEFT_OVER = Q(complete=False, waiting=False, revision__gt=0, round__isnull=False)


class NobodyToAsk(Refused):
    """Its page adds a link to the Team page."""


def has_one_opinion(review: CaseReview) -> bool:
    left_over = review.revision and review.round_id and not (review.complete or review.waiting)
    return bool(review.single or left_over) and not review.current_ruling


def is_single(rubrics: Sequence[Rubric]) -> Q:
    """A filter for cases that have one person's labels, and no ruling, under all these rubrics."""
    single = CaseReview.objects.filter(
        Q(single=True) | LEFT_OVER, case=OuterRef("pk"), current_ruling=0
    )
    return Q(*(Exists(single.filter(rubric=rubric.labels_version_id)) for rubric in rubrics))


def with_one_opinion(project: Project) -> list[Rubric]:
    """The rubric versions that have such cases, each rubric's newest first."""
    totals = tallies.read(project.pk)
    left_over = CaseReview.objects.filter(LEFT_OVER, current_ruling=0)
    return [
        version
        for version in distinct_versions(project)
        if totals[tallies.reviews(version.labels_version_id, "single")]
        or left_over.filter(rubric=version.labels_version_id).exists()
    ]


def with_somebody_to_ask(
    project: Project, rubrics: Sequence[Rubric], singles: Collection[int]
) -> set[int]:
    """A case has no gold while it waits, so it goes only where a member can answer."""
    version_ids = [rubric.labels_version_id for rubric in rubrics]
    if not singles:
        others = [v for v in with_one_opinion(project) if v.labels_version_id not in version_ids]
        named = " and ".join(map(str, others))
        where = f" There are some under {named}: choose that as the rubric." if others else ""
        raise Refused(f"No case that matches has a verdict from a single label.{where}")
    found = {
        case_id
        for chunk in chunks(singles)
        for case_id, people in able_to_label_blind(project, version_ids, chunk).items()
        if people
    }
    if not found:
        raise NobodyToAsk(
            "A second opinion needs a member who has neither given these labels nor seen them. "
            "Invite a reviewer first: on the Team page, or with `goldsmith member add`. To "
            "send someone a spreadsheet instead, give `round open` the option --for-a-sheet."
        )
    return found
