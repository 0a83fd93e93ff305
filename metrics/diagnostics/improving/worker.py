"""Carrying out an improvement, in a process that may import DeepEval.

Given the same replies, the search takes the same steps. So a worker that takes over starts from the
top, and pays only for the calls that are not stored yet.
"""

import threading

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import Max

from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from goldsmith_core.leases import Lease, LeaseLost, holding
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scored_gold import scored_gold_of
from metrics.diagnostics.improving.calls import PaidModels, running
from metrics.diagnostics.improving.material import GoldCase, OverBudget
from metrics.diagnostics.improving.parts import material_for
from metrics.diagnostics.improving.plans import spec_of
from metrics.diagnostics.improving.reports import outcome_of
from metrics.diagnostics.improving.search import Search
from metrics.diagnostics.models import Improvement, improvements_under
from metrics.judge.judges import add_proposal
from metrics.runs.models import Run
from metrics.runs.runs import check_runnable
from metrics.stats.comparison import Candidate
from metrics.stats.figures import plain

State = Run.State


def work(improvement_id: int, stopping: threading.Event) -> None:
    with holding(Improvement.objects.filter(pk=improvement_id, state=State.RUNNING)) as lease:
        if lease is None:
            return
        improvement = Improvement.objects.get(pk=improvement_id)
        try:
            _improve(improvement, lease, stopping)
        except OverBudget:
            _stop(improvement, "The budget ran out while the current judge was scoring the cases.")
        except Refused as refusal:
            _stop(improvement, str(refusal))
        except (LeaseLost, DatabaseError):
            raise  # the sweep queues it again
        except Exception:
            _stop(improvement, "The worker met a fault. Its log has the details.")
            raise


def _stop(improvement: Improvement, why: str) -> None:
    running(improvement).update(state=State.STOPPED, why=why, stage="")


def _improve(improvement: Improvement, lease: Lease, stopping: threading.Event) -> None:
    judge = improvement.judge
    check_runnable(judge, improvement.budget)
    material = material_for(scored_gold_of(judge), improvement.parts)
    if not (material.learn and material.choose):
        raise Refused("The cases that it was to use no longer have people's verdicts.")
    models = PaidModels(improvement, material, lease, stopping)
    models.begin(f"Scoring {judge} as it is.")
    # A resumed search gets the same seed, and so the same calls. A later one gets a new seed.
    search = Search(material, models, judge.improvements.filter(state=State.DONE).count())
    for attempt in range(1, improvement.attempts + 1):
        models.begin(f"Attempt {attempt} of {improvement.attempts}.")
        if not search.attempt():
            break
    tested = None
    if search.best is not search.start and material.can_show_a_gain:
        models.begin("Testing the best wording on cases that the search did not use.")
        try:
            tested = search.on_test_cases()
        except OverBudget:
            search.over_budget = True
    doubts = search.doubted_gold()
    _conclude(improvement, search, tested, doubts)


@transaction.atomic
def _conclude(
    improvement: Improvement,
    search: Search,
    tested: tuple[Candidate, Candidate] | None,
    doubts: dict[GoldCase, str],
) -> None:
    judge = improvement.judge
    lock_project(judge.project)
    if not running(improvement).select_for_update(no_key=True).exists():
        return
    last = improvements_under(judge.rubric).aggregate(last=Max("test"))["last"] or 0
    outcome = outcome_of(search, tested, last + 1, threshold_of(judge))
    is_proposed = outcome["finding"] in ("gain", "unproven")
    running(improvement).update(
        state=State.DONE,
        stage="",
        test=last + 1 if tested else None,
        outcome=plain(outcome),
        doubts={str(case.pk): why for case, why in doubts.items()},
        proposal=add_proposal(judge.project, spec_of(judge, search.best.wording))
        if is_proposed
        else None,
    )
    judge.paid_replies.all().delete()
