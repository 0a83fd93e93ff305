"""A judge at the limit through its unreadable replies, and a lead who runs it again and again.

This part goes through the database, the runs and GEval, on a loopback model.
"""

import random

from benchmarks.false_verification.checks import LIMITS, MOST_OFTEN
from metrics.runs import runs
from metrics.runs.models import Run
from tests.endpoint import Endpoint
from tests.judging import geval, policy_on, work
from tests.metrics.calibration.scored import calibrated, label
from tests.team import Team

TRIALS = 200
BAD, GOOD = 37, 13  # just enough to be verified with no error


def answer(prompt: str) -> int | str:
    if "Sound" in prompt:
        return 9
    return "I cannot tell." if random.random() < LIMITS.max_false_pass else 1


def is_ever_verified(trial: int) -> bool:
    team = Team(f"team-{trial}")
    for number in range(BAD + GOOD):
        reply, band = ("Faulty", "bad") if number < BAD else ("Sound", "good")
        case = team.add_case(split="held-out", input=f"Question {number}", actual_output=reply)
        label(team, {case: [band, band]})
    judge = geval(team)
    first: Run = work(runs.start_run(judge))
    again = [
        lambda: first,
        lambda: work(runs.start_run(judge)),
        lambda: work(runs.retry_run(first)),
        lambda: work(runs.start_run(judge, scope=runs.Scope(split="held-out"))),
    ]
    return any(
        run() and calibrated(team, "helper", threshold=0.5, check=True)["verified"] for run in again
    )


def meets_its_goal() -> bool:
    random.seed(0)
    with Endpoint(answer, record=False) as endpoint:
        policy_on(endpoint, concurrency=1)  # so that the seed decides which replies are unreadable
        verified = sum(map(is_ever_verified, range(TRIALS)))
    print(f"\nRun, run again and retried: verified in {verified} of {TRIALS} trials")
    return verified / TRIALS <= MOST_OFTEN
