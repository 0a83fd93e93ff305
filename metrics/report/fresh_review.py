"""Sending the cases on which a judge disputes gold back to people. Only they change gold."""

import random

from django.db import transaction

from accounts.models import User
from adjudication.rulings import reopen
from goldsmith_core.errors import Refused
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.review.case_reviews import reviews_under
from labeling.rounds.capacity import refuse_if_stuck
from labeling.rounds.opening import open_round
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.report.errors import error_cases

CASES, MOST_CASES = 20, 400


def send_to_fresh_review(
    scored_gold: ScoredGoldSet,
    threshold: float,
    actor: User | None,
    *,
    cases: int = CASES,
    reviewers: int = 2,
) -> tuple[Round, int]:
    """Open a round over the judge's first errors and as many cases that it got right, so that
    being asked again tells a reviewer nothing. Returns the round and its number of cases."""
    if not 1 <= cases <= MOST_CASES:
        raise Refused(f"A fresh review takes 1 to {MOST_CASES} disputed cases, not {cases}.")
    rubric, errors = scored_gold.gold_set.rubric, error_cases(scored_gold, threshold)
    if not errors:
        raise Refused(f"At threshold {threshold:g} the judge agrees with all the gold on tune.")
    agreed = sorted(scored_gold.scores.keys() & set(scored_gold.gold_set.tune) - set(errors))
    if not agreed:
        raise Refused("The judge agrees with gold on no case, so there is none to mix in.")
    disputed = errors[:cases]
    mixed = disputed + random.sample(agreed, min(len(disputed), len(agreed)))
    return send_to_round(rubric, mixed, actor, reviewers=reviewers, again=True)


@transaction.atomic
def send_to_round(
    rubric: Rubric, cases: list[int], actor: User | None, *, reviewers: int, again: bool
) -> tuple[Round, int]:
    """For cases that were picked by their scores. `again` also takes those that have labels."""
    round, drawn = open_round(
        rubric.project,
        [rubric],
        actor,
        reviewers=reviewers,
        cases=cases,
        chosen=Round.Chosen.SCORE,
        again=again,
    )
    if again:
        refuse_if_stuck(round)
    # An existing ruling would override the new labels, and keep the judge's score visible.
    for review in reviews_under(rubric).filter(case__in=drawn.case_ids, current_ruling__gt=0):
        reopen(review, actor, reason=f"Sent to fresh review in round {round.number}.")
    return round, len(drawn.case_ids)
