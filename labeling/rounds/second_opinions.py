"""Which cases with one person's label could get a second, blind one from somebody else."""

from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef, Q

from accounts.models import Project
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from labeling.models.labels import CaseReview
from labeling.models.rubrics import Rubric
from labeling.rounds.capacity import able_to_label_blind


def is_single(rubrics: Sequence[Rubric]) -> Q:
    """A filter for cases that have one person's labels, and no ruling, under all these rubrics."""
    single = CaseReview.objects.filter(case=OuterRef("pk"), single=True, current_ruling=0)
    return Q(*(Exists(single.filter(rubric=rubric.labels_version_id)) for rubric in rubrics))


def with_somebody_to_ask(
    project: Project, rubrics: Sequence[Rubric], singles: Collection[int]
) -> set[int]:
    """A case has no gold while it waits, so it goes only where a member can answer."""
    if not singles:
        raise Refused("No case that matches has gold from a single label.")
    version_ids = [rubric.labels_version_id for rubric in rubrics]
    found = {
        case_id
        for chunk in chunks(singles)
        for case_id, people in able_to_label_blind(project, version_ids, chunk).items()
        if people
    }
    if not found:
        raise Refused(
            "A second opinion needs a member who has neither given these labels nor seen them. "
            "Invite a reviewer first: on the Team page, or with `goldsmith member add`."
        )
    return found
