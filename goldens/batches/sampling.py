"""Opening a round over a random sample of one batch, or of two."""

from collections.abc import Sequence

from django.db import transaction

from accounts.members import team
from accounts.models import User
from accounts.projects import lock_project
from adjudication.gold import awaiting_verdict
from goldsmith_core.errors import Conflict
from labeling.models.cases import Batch
from labeling.models.labels import CaseReview
from labeling.models.rounds import Round
from labeling.rounds.opening import open_round
from labeling.rounds.selection import Selection
from metrics.judge.models import Judge

SAMPLE, SAMPLE_OF_EACH, LARGEST_SAMPLE = 100, 50, 1_000_000


def open_sample(
    judge: Judge,
    batch: Batch,
    actor: User | None,
    *,
    size: int = SAMPLE,
    reviewers: int | None = None,
    second: Batch | None = None,
) -> tuple[Round, int]:
    """With a `second` batch, the round mixes a sample of this size from each."""
    round, drawn = open_round(
        batch.project,
        [judge.rubric],
        actor,
        reviewers=reviewers or (1 if team(batch.project).count() == 1 else 2),
        selection=Selection(batch=batch.name, sample=size),
        second_batch=second.name if second else None,
    )
    return round, len(drawn.case_ids)


def rounds_under_way(judge: Judge, batches: Sequence[Batch]) -> list[int]:
    """The numbers of the rounds in which a case of these batches waits for labels or a ruling."""
    reviews = CaseReview.objects.filter(
        case__batch__in=batches, rubric__slug=judge.rubric.slug, round__isnull=False
    )
    last_round = dict(reviews.order_by("round__number").values_list("case", "round__number"))
    return sorted({last_round[c] for c in awaiting_verdict(judge.rubric) & last_round.keys()})


def rounds_in_words(rounds: list[int]) -> str:
    return f"round{'s' * (len(rounds) > 1)} {' and '.join(map(str, rounds))}"


@transaction.atomic
def sample_both(
    judge: Judge,
    batches: tuple[Batch, Batch],
    actor: User | None,
    *,
    size: int = SAMPLE_OF_EACH,
    reviewers: int | None = None,
) -> tuple[Round, int]:
    lock_project(judge.project)
    if rounds := rounds_under_way(judge, batches):
        raise Conflict(
            f"A sample is being labelled already. Finish {rounds_in_words(rounds)} first."
        )
    return open_sample(judge, batches[0], actor, size=size, reviewers=reviewers, second=batches[1])
