"""Every kind of judge that can be released, run from its folder."""

import json

import pytest

from metrics.judge.judges import add_judge
from metrics.judge.models import Judge
from metrics.judge.own_metrics import register_metric
from metrics.judge.spec import JudgeSpec
from tests.endpoint import Endpoint, Reply
from tests.goldens.release_folder.running import run
from tests.goldens.released import LOOSE, exported, single_turn, with_gold
from tests.judging import STEPS, geval, policy_on
from tests.metrics.calibration.scored import calibrated, sound
from tests.metrics.judge.engine.test_decide import DAG
from tests.team import RUBRIC

OWN_METRIC = """
from deepeval.metrics import BaseMetric

class Own(BaseMetric):
    def __init__(self, model):
        self.model = model

    async def a_measure(self, test_case):
        await self.model.a_generate(test_case.actual_output)
        self.score = float("Sound" in test_case.actual_output)
"""
PROMPT = '  Grade {{question}} → {actual_output}\n{"as": 1} PASS or FAIL?\n'
FUNCTION = "def grade(answer):\n    return 'Sound' in answer\n"
KINDS = {
    "geval": {"steps": STEPS},
    "strict": {"steps": STEPS, "strict": True},
    "vetoes": {"steps": STEPS, "vetoes": [{"must_not_match": "(?i)voucher"}]},
    "conversation": {"steps": STEPS},
    "strict conversation": {"steps": STEPS, "strict": True},
    "faithfulness": {"metric": "faithfulness"},
    "answer_relevancy": {"metric": "answer_relevancy"},
    "dag": {"dag": DAG},
    "prompt": {"prompt": PROMPT, "choices": {"PASS": 1, "FAIL": 0}},
    "function": {"metric": "grade"},
    "plugin": {"metric": "own"},
    "panel": {"panel": {"judges": ["one", "two"], "aggregate": "all"}},
}


def conversation(question, reply):
    turns = [("user", question), ("assistant", reply)]
    return {"turns": [{"role": role, "content": text} for role, text in turns]}


def with_passages(question, reply):
    return single_turn(question, reply) | {"retrieval_context": ["Refunds take 5 days."]}


def reply_to(prompt, top):
    """One reply that each of the metrics can read."""
    is_sound = "Sound" in prompt
    if prompt.endswith("PASS or FAIL?\n"):
        return "PASS" if is_sound else "FAIL"
    said, verdict = (["Sound"], "yes") if is_sound else (["Faulty"], "no")
    return {"reason": "So.", "score": top * is_sound, "verdict": is_sound} | {
        "truths": ["It is so."],
        "claims": said,
        "statements": said,
        "verdicts": [{"verdict": verdict, "reason": "So."}],
    }


def released(team, kind, folder):
    content = {"faithfulness": with_passages}.get(kind, single_turn)
    content = conversation if "conversation" in kind else content
    if content is not single_turn:
        fields = ", ".join(content("", ""))
        team.rubric = team.add_rubric(RUBRIC.replace("input, actual_output", fields))
    for name in KINDS[kind].get("panel", {}).get("judges", []):
        geval(team, name, steps=[f"Step {name}."])
    written = {"id": "helper", "rubric": "helpful"} | KINDS[kind]
    written |= {} if kind in ("panel", "function") else {"policy": "house"}
    judge = add_judge(team.project, JudgeSpec.model_validate(written))
    cases = with_gold(team, judge, [True] * 6 + [False] * 2, content=content)
    calibrated(team, "helper", threshold=0.5, **LOOSE)
    answers = {case.key[1:]: "Sound" if n < 6 else "Faulty" for n, case in enumerate(cases)}
    (folder.parent / "answers.json").write_text(json.dumps(answers))
    return exported(judge, folder)


def test_no_kind_is_left_out():
    assert {*KINDS, "imported"} >= set(Judge.Kind.values)


@pytest.mark.parametrize(
    "kind",
    [pytest.param(k, marks=[pytest.mark.slow] * (k != "geval")) for k in KINDS if k != "function"],
)
def test_it_is_green_only_when_it_has_judged_an_unbroken_application(
    team, tmp_path, monkeypatch, kind
):
    (tmp_path / "own_metric.py").write_text(OWN_METRIC)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("GOLDSMITH_ALLOW_UNVERIFIED", "1")
    register_metric("own", "own_metric:Own")
    with Endpoint(lambda prompt: reply_to(prompt, 1 if kind == "strict" else 10)) as endpoint:
        policy_on(endpoint)
        folder = released(team, kind, tmp_path / "evals")
        unchanged = run(folder, "unchanged")
        assert unchanged.failures == []
        assert "The judge passes 6 of 8 answers" in unchanged.summary
        assert "passes 0 of 2 bad answers" in unchanged.summary
        assert len(endpoint.requests) >= 16
        assert run(folder, "broken", GOLDSMITH_SCOPE="merge").failures == ["QUALITY DROPPED"]
        endpoint.answer = lambda prompt: Reply(status=401)
        assert run(folder, "unchanged", GOLDSMITH_SCOPE="merge").failures == ["JUDGE ERROR"]
    (folder / "contract.yaml").write_text("threshold: 0")
    assert run(folder, "unchanged").failures == ["RELEASE EDITED"]


def test_the_released_test_sends_the_teams_prompt_as_written(team, tmp_path):
    with Endpoint(lambda prompt: reply_to(prompt, 1)) as endpoint:
        policy_on(endpoint)
        folder = released(team, "prompt", tmp_path / "evals")
        assert run(folder, "unchanged", GOLDSMITH_ALLOW_UNVERIFIED="1").failures == []
    sent = [request.body["messages"] for request in endpoint.requests]
    for case in team.project.cases.all():
        question, answer = case.content["input"], case.content["actual_output"]
        text = f'  Grade {question} → {answer}\n{{"as": 1}} PASS or FAIL?\n'
        assert [{"role": "user", "content": text}] in sent
    assert {key for r in endpoint.requests for key in r.body} == {
        "model",
        "messages",
        "temperature",
    }


@pytest.mark.slow
def test_a_function_is_found_in_a_checkout_at_another_path(team, tmp_path, monkeypatch):
    laptop, ci = tmp_path / "laptop", tmp_path / "ci"
    for each in (laptop, ci):
        each.mkdir()
        (each / "metrics.py").write_text(FUNCTION)
    monkeypatch.setenv("GOLDSMITH_ALLOW_UNVERIFIED", "1")
    monkeypatch.chdir(laptop)
    register_metric("grade", "metrics:grade")
    folder = released(team, "function", ci / "evals")
    (laptop / "metrics.py").unlink()
    unchanged = run(folder, "unchanged")
    assert (unchanged.failures, "passes 6 of 8 answers" in unchanged.summary) == ([], True)
    assert run(folder, "broken", GOLDSMITH_SCOPE="merge").failures == ["QUALITY DROPPED"]
    (ci / "metrics.py").write_text(FUNCTION.replace("'Sound' in answer", "True"))
    edited = run(folder, "broken", GOLDSMITH_SCOPE="merge")
    assert (edited.failures, "has changed since" in edited.summary) == (["JUDGE ERROR"], True)


def test_imported_scores_cannot_judge_and_the_folder_is_still_checked(team, tmp_path):
    sound(team)
    calibrated(team, check=True)
    folder = exported(team.project.judges.get(), tmp_path / "evals")
    assert run(folder, "good").failures == ["CANNOT JUDGE"]
    (folder / "contract.yaml").write_text("threshold: 0")
    assert run(folder, "good").failures == ["RELEASE EDITED", "CANNOT JUDGE"]
    assert "so it always fails" in (folder / "README.md").read_text()


@pytest.mark.parametrize(
    ("field", "said"), [("input", "reads nothing"), ("actual_output", "No golden has an input")]
)
def test_a_rubric_without_an_input_or_an_answer_cannot_judge(team, tmp_path, field, said):
    team.rubric = team.add_rubric(RUBRIC.replace("input, actual_output", field))
    with Endpoint() as endpoint:
        policy_on(endpoint)
        with_gold(team, judge := geval(team), [True, False], content=lambda _, a: {field: a})
        calibrated(team, "helper")
        result = run(exported(judge, tmp_path / "evals"), "good", GOLDSMITH_ALLOW_UNVERIFIED="1")
    assert (result.failures, said in result.summary) == (["CANNOT JUDGE"], True)
