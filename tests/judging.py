"""Judges for tests: with given scores, or on a loopback endpoint."""

from labeling.files.scores import ScoreRow
from metrics.judge.judges import add_judge, find_judge
from metrics.judge.policies import PolicySpec, save_policy
from metrics.judge.spec import JudgeSpec
from metrics.workbench.imports import import_scores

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
