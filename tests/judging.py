"""Judges for tests: with given scores, or on a loopback endpoint."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connections

from exchange.files.scores import ScoreRow
from exchange.importing.scores import import_scores
from metrics.judge.judges import add_judge, find_judge
from metrics.judge.policies import PolicySpec, save_policy
from metrics.judge.spec import JudgeSpec
from metrics.runs.scores import scorers

STEPS = ["Check that the actual output answers the input."]


def judge_with(team, scores, name="recorded", repeat=1, rubric=None):
    """An imported judge. `scores` maps a Case to 0–1, to (score, reason), or to None: unscored."""
    pairs = {case: s if isinstance(s, tuple) else (s, "") for case, s in scores.items()}
    rows = [ScoreRow("test", case.key, s, repeat, why) for case, (s, why) in pairs.items()]
    import_scores(rubric or team.rubric, name, rows)
    return find_judge(team.project, name)


def policy_on(endpoint, name="house", **settings):
    settings = {"provider": "openai", "model": "small", "base_url": endpoint.url} | settings
    return save_policy(PolicySpec(name=name, **settings))


def geval(team, name="helper", **written):
    """A GEval judge on the policy `house`."""
    written = {"id": name, "rubric": "helpful", "policy": "house", "steps": STEPS} | written
    return add_judge(team.project, JudgeSpec.model_validate(written))


def work(run, calls=100, stopping=None):
    """Do in this thread what a worker does on a message. Needs `transactional_db`."""
    from metrics.runs import run_worker

    worker = f"test-{threading.get_ident()}"
    for scorer in scorers(run.judge):
        if scorer.policy:
            run_worker.work(run.pk, scorer.pk, worker, calls, stopping or threading.Event())
    run.refresh_from_db()
    return run


@contextmanager
def working(*runs, calls=100, stopping=None):
    """A worker for each run given, beside the test; leaving the block waits for them."""

    def alone(run):
        try:
            work(run, calls, stopping)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(runs)) as pool:
        futures = [pool.submit(alone, copy.copy(run)) for run in runs]
        yield
    for future, run in zip(futures, runs, strict=True):
        future.result()
        run.refresh_from_db()
