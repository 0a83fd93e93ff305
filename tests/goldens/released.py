"""A GEval judge with recorded scores, calibrated and ready to release."""

from goldens.release_folder.archive import write_out
from goldens.releases.making import export_release, make_release
from metrics.judge.policies import PolicySpec, save_policy
from metrics.runs.models import Score
from metrics.runs.scores import scorers
from tests.judging import geval
from tests.metrics.calibration.scored import calibrated, label
from tests.metrics.judge.engine.asking import defined

LOOSE = {"max_false_pass": 0.6, "max_false_fail": 0.6}


def single_turn(question, reply):
    return {"input": question, "actual_output": reply}


def with_gold(team, judge, verdicts, *, repeats=1, content=single_turn, scores=(0.1, 0.9), **how):
    """Cases whose replies say whether they are acceptable. `scores` is for a bad and a good one."""
    cases = []
    for acceptable in verdicts:
        number = team.project.cases.count() + 1
        reply = f"{'Sound' if acceptable else 'Faulty'} reply {number}"
        cases.append(team.add_case(**content(f"Question {number}", reply), **how))
        for repeat in range(1, repeats + 1):
            for scorer in scorers(judge):
                value = scores[acceptable]
                Score.objects.create(judge=scorer, case=cases[-1], repeat=repeat, value=value)
    label(team, {c: ["good" if ok else "bad"] * 2 for c, ok in zip(cases, verdicts, strict=True)})
    return cases


def ready(team, url="http://127.0.0.1:9/v1", *, check=True, repeats=1, **written):
    save_policy(PolicySpec(name="house", provider="openai", model="small", base_url=url))
    judge = geval(team, **written)
    team.tune = with_gold(team, judge, [True] * 14 + [False] * 10, repeats=repeats)
    team.held_out = with_gold(team, judge, [True, False] * 6, split="held-out")
    calibrated(team, "helper", check=check, **LOOSE)
    return judge


def exported(judge, folder, **terms):
    write_out(folder, export_release(make_release(judge, None, **terms), None))
    return folder


def plan_on(endpoint, provider="openai"):
    """As much of judge.json as scoring needs."""
    member = {"definition": defined(endpoint, provider).model_dump(), "key_env": "", "timeout": 60}
    member |= {"concurrency": 1, "per_minute": None}
    return {"members": [member], "calls_each": 1, "aggregate": "all"}
