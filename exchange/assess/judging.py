"""For a table that came without a judge: write one from a sentence, and run it on the labels."""

from django.db import transaction

from accounts.models import User
from exchange.assess.rubric import with_criteria
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from metrics.calibration.scores.run_plans import scope_for
from metrics.judge.judges import first_judge, policy_or_only
from metrics.runs.models import Run
from metrics.runs.runs import start_run


@transaction.atomic
def run_first_judge(rubric: Rubric, criteria: str, policy: str, actor: User | None = None) -> Run:
    model = policy_or_only(policy)
    judge = first_judge(with_criteria(rubric, criteria, actor), model, actor)
    return start_run(judge, actor, scope=scope_for(judge, split=Split.TUNE, labelled=True))
