"""Writing judges and policies."""

import pytest

from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import validated
from metrics.judge.describing import diff
from metrics.judge.judges import (
    add_judge,
    add_pending_judges,
    add_when_possible,
    changes_between,
    find_judge,
    read_judge,
)
from metrics.judge.own_metrics import register_metric
from metrics.judge.policies import PolicySpec, save_policy
from metrics.judge.tokens import usual_tokens
from metrics.runs.jobs.model_calls import prompt_for
from tests.judging import geval
from tests.team import RUBRIC

HEAD = "id: j\nrubric: helpful\npolicy: house\n"
CASE = {"input": "Where is my refund?", "actual_output": "It left us on Monday."}
GRAPH = """dag:
  nodes:
    asks: {type: BinaryJudgementNode, criteria: Does it answer, children: [it-does, it-fails],
           evaluation_params: [input, actual_output]}
    it-does: {type: VerdictNode, verdict: true, score: 9}
    it-fails: {type: VerdictNode, verdict: false, score: 1}
"""


@pytest.fixture
def house(db):
    return save_policy(PolicySpec(name="house", provider="ollama", model="small"))


def added(team, text):
    return add_judge(team.project, read_judge(text, "judge.yaml"))


def policy(**given):
    return validated(PolicySpec, {"name": "p", "provider": "openai", "model": "m"} | given)


def test_the_same_definition_is_the_same_version_and_a_change_is_named(team, house):
    first = geval(team)
    assert geval(team) == first
    second = geval(team, steps=["Be strict."])
    assert (str(second), changes_between(first, second)) == ("helper@2", ["steps"])
    assert {"kind": "added", "text": "- Be strict."} in diff(first, second)
    assert find_judge(team.project, "helper@1") == first


def test_the_hash_covers_all_that_can_change_a_score(team, house):
    hashes = [geval(team).hash, geval(team, strict=True).hash]
    hashes.append(geval(team, vetoes=[{"valid_json": True}]).hash)
    for old, new in [("Wrong.", "False."), ("[input, actual_output]", "[actual_output]")]:
        team.add_rubric(RUBRIC.replace(old, new))
        hashes.append(geval(team).hash)
    for change in [{"model": "big"}, {"temperature": 1}, {"base_url": "http://localhost:1"}]:
        save_policy(
            PolicySpec(**{"name": "house", "provider": "ollama", "model": "small"} | change)
        )
        hashes.append(geval(team).hash)
    assert len(set(hashes)) == len(hashes)
    house = {"provider": "ollama", "model": "small", "base_url": "http://localhost:1"}
    save_policy(PolicySpec(name="house", concurrency=99, **house))
    assert geval(team).hash == hashes[-1]


def test_strict_mode_is_told_the_pass_line_that_geval_leaves_out(team, house):
    prompt = prompt_for(geval(team, strict=True).definition, CASE)
    assert prompt.count("Right but for a detail.") == 1
    passing, failing = prompt.split("Give the score 1 if")[1].split("Give the score 0 if")
    assert "Right and complete." in passing
    assert "Leaves the question open." in failing


@pytest.mark.parametrize("shown", ["[turns]", "[turns, retrieval_context]"])
def test_a_conversations_judge_sees_of_each_turn_what_reviewers_see(team, house, shown):
    team.add_rubric(RUBRIC.replace("[input, actual_output]", shown))
    turn = {"role": "assistant", "content": "Hello", "retrieval_context": ["PASSAGE"]}
    turn["tools_called"] = [{"name": "TOOL"}]
    prompt = prompt_for(geval(team).definition, {"turns": [turn]})
    assert ("Hello" in prompt, "TOOL" in prompt) == (True, False)
    assert ("PASSAGE" in prompt) == ("retrieval" in shown)


def test_the_estimate_of_tokens_follows_the_real_prompt(team, house):
    definition = geval(team).definition
    for content in (CASE, CASE | {"actual_output": "Long. " * 2000}):
        real = len(prompt_for(definition, content)) / 4
        assert usual_tokens(definition, content)[0] == pytest.approx(real, rel=0.1)


def test_a_graph_written_in_yaml_is_one_that_deepeval_builds(team, house):
    judge = added(team, HEAD + GRAPH)
    assert judge.definition.dag["nodes"]["it-fails"]["verdict"] is False
    assert "Does it answer" in prompt_for(judge.definition, CASE)


def test_a_step_with_a_colon_needs_no_quotes(team, house):
    judge = added(team, f"{HEAD}Steps:\n- Check: is it right?\n-\n")
    assert judge.definition.steps[0] == "Check: is it right?"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps: [A]\ncriteria: B", "either steps or criteria"),
        ("criteria: B", "drafted"),
        ("metric: faithfulness", "reads retrieval_context, which the rubric helpful does not"),
        ("metric: answer_relevancy\nsteps: [A]", "leave out steps"),
        ("metric: os:system", "There is no metric 'os:system'"),
        ("steps: [A]\nvetoes: [{must_match: '('}]", "not a valid pattern"),
        ("steps: [A]\nvetoes: [{must_match: '((a{999}){999}){999}'}]", "multiply"),
        (GRAPH.replace("score: 9", "child: {type: geval, model: other}"), "should be 'node'"),
        (GRAPH.replace("score: 9", "child: {type: node, ref: asks}"), "form a loop"),
        (GRAPH.replace("verdict: false", "verdict: maybe"), "true and false"),
        (GRAPH.replace("[input,", "[expected_output,"), "reads expected_output"),
    ],
)
def test_a_definition_that_cannot_work_is_refused_with_the_cause(team, house, text, message):
    with pytest.raises(Refused, match=message):
        added(team, HEAD + text)


def test_a_teams_metric_is_named_by_the_operator_alone(team, house, tmp_path, monkeypatch):
    (tmp_path / "own_tone.py").write_text("class Tone: pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    register_metric("tone", "own_tone:Tone")
    assert added(team, f"{HEAD}metric: tone").definition.plugin.path == "own_tone:Tone"
    with pytest.raises(Refused, match="cannot be loaded"):
        register_metric("tone", "own_tone:Other")


def test_a_judge_that_waits_is_added_with_the_first_policy(team):
    add_when_possible(team.project, read_judge(f"{HEAD}steps: [A]", "judge.yaml"))
    with pytest.raises(Refused, match="goldsmith policy add"):
        find_judge(team.project, "j")
    add_pending_judges(save_policy(policy(name="any")))
    assert find_judge(team.project, "j").policy.name == "any"


def test_the_usual_key_goes_only_to_the_providers_own_address(db):
    assert save_policy(policy()).key_env == "OPENAI_API_KEY"
    assert save_policy(policy(base_url="http://localhost:1/v1")).key_env == ""


@pytest.mark.parametrize(
    "given",
    [
        {"key_env": "sk-SECRET"},
        {"key_env": "gsk_SECRET"},
        {"base_url": "https://me:SECRET@example.com"},
        {"base_url": "https://example.com/?key=SECRET"},
    ],
)
def test_a_key_given_by_mistake_is_neither_stored_nor_repeated(given):
    with pytest.raises(Refused) as refusal:
        policy(**given)
    assert "SECRET" not in str(refusal.value)
