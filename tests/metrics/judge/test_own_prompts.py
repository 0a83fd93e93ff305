"""A team's own prompt: what is sent, what is refused, and what a run shows."""

import json

import pytest
from django.urls import reverse

from goldsmith_core.errors import Refused
from metrics.calibration.scores.run_plans import plan_run
from metrics.calibration.scores.unclear_replies import unclear_replies
from metrics.judge.judges import add_judge, changes_between, check_judge, read_judge_for
from metrics.runs.runs import EVERYTHING, start_run
from tests.endpoint import Endpoint
from tests.judging import geval, judge_with, policy_on, work
from tests.metrics.judge.engine.asking import ask

CHOICES = {"PASS": 1, "FAIL": 0}
PROMPT = ' Q: {{ question }}\nA: {actual_output}\n{"a": {1}} {not a name} PASS or FAIL?\n\n'
TRICKY = {
    "input": "{actual_output} \\1 {{answer}}",
    "actual_output": "[DEEPEVAL:IMAGE:/a.png] é\r\n",
}
SENT = (
    f" Q: {TRICKY['input']}\nA: {TRICKY['actual_output']}\n"
    '{"a": {1}} {not a name} PASS or FAIL?\n\n'
)


def read(team, **written):
    written = {"prompt": PROMPT, "choices": CHOICES} | written
    return read_judge_for(team.project, json.dumps(written), "judge.yaml")


def test_a_run_sends_the_prompt_as_written(team, endpoint):
    team.add_case(**TRICKY)
    endpoint.answer = lambda prompt: "It is fine. Therefore, the answer is PASS."
    judge = add_judge(team.project, read(team))
    assert (str(judge), judge.kind, judge.policy.name) == ("helpful-prompt@1", "prompt", "house")
    assert plan_run(judge, EVERYTHING)["input_tokens"] == len(SENT.encode()) // 4
    assert work(start_run(judge)).scores.get().value == 1
    messages = [{"role": "user", "content": SENT}]
    assert [r.body for r in endpoint.requests] == [
        {"model": "small", "messages": messages, "temperature": 0}
    ]
    assert add_judge(team.project, read_judge_for(team.project, judge.spec.as_yaml(), "")) == judge
    other = add_judge(team.project, read(team, choices={"PASS": 0, "FAIL": 1}))
    assert changes_between(judge, other) == ["choices"]
    assert "prompt" in changes_between(judge, geval(team))


@pytest.mark.parametrize("provider", ["openai", "azure", "anthropic", "gemini", "ollama"])
def test_every_provider_gets_the_roles_and_the_bytes(provider):
    said = [("system", "Be fair. "), ("user", "Ready?"), ("assistant", "Yes."), ("user", PROMPT)]
    prompt = [{"role": role, "content": text} for role, text in said]
    with Endpoint(lambda prompt: "FAIL") as endpoint:
        ask(endpoint, provider=provider, key="secret")
        decision = ask(
            endpoint, TRICKY, "secret", provider=provider, prompt=prompt, choices=CHOICES
        )
    assert (decision.score, decision.calls, decision.reason) == (0, 1, "FAIL")
    by_deepeval, request = endpoint.requests[0], endpoint.requests[-1]
    assert request.path == by_deepeval.path
    assert any("secret" in value for value in request.headers.values())
    body = request.body
    if provider == "gemini":
        parts = [body["systemInstruction"] | {"role": "system"}, *body["contents"]]
        got = [(p["role"].replace("model", "assistant"), p["parts"][0]["text"]) for p in parts]
    else:
        got = [("system", body["system"])] if provider == "anthropic" else []
        got += [(message["role"], message["content"]) for message in body["messages"]]
    assert got == [*said[:-1], ("user", SENT)]
    assert not any(word in json.dumps(body).lower() for word in ("schema", "format", "logprobs"))


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"prompt": "{input} {output}"}, r"has \{output\}.*\{input\}, \{actual_output\}"),
        ({"prompt": "{{expected_output}}"}, r"has \{expected_output\}"),
        ({"prompt": "Is it good?"}, "no placeholder"),
        ({"choices": None}, "say how to read the reply"),
        ({"choices": ["PASS", "FAIL"]}, "give each its score"),
        ({"choices": {"PASS": 5, "FAIL": 1}}, "less than or equal to 1"),
        ({"choices": {"PASS": 1}}, "two or more scores"),
        ({"choices": {"A+": 1, "**A+**": 0}}, "must differ"),
        ({"scale": [1, 5]}, "either choices or a scale"),
        ({"choices": None, "scale": [3, 3]}, "its worst number and its best"),
        ({"steps": ["Read."]}, "leave out steps"),
        ({"prompt": None, "steps": ["Read."]}, "leave out choices"),
        ({"prompt": [{"role": "system", "content": "{input}"}]}, "the last is the user's"),
    ],
)
def test_a_prompt_that_cannot_work_is_refused(team, written, message):
    with Endpoint() as endpoint:
        policy_on(endpoint)
    with pytest.raises(Refused, match=message):
        add_judge(team.project, read(team, **written))


def test_what_has_two_possible_answers_must_be_named(team):
    with Endpoint() as endpoint:
        policy_on(endpoint), policy_on(endpoint, "other")
    with pytest.raises(Refused, match=r"names no policy\. Policies: house, other"):
        read(team)
    team.add_rubric("{id: tone, name: Tone, construct: Kind, fields: [input, actual_output]}")
    with pytest.raises(Refused, match=r"names no rubric\. Rubrics: helpful, tone"):
        read(team, policy="house")
    assert read(team, policy="house", rubric="tone").id == "tone-prompt"
    pasted = read(team, policy="house", rubric="tone", prompt=None, choices=None, steps=[PROMPT])
    assert check_judge(team.project, pasted)["lint"][0]["rule"] == "placeholder-in-step"


def test_a_run_shows_unclear_replies_but_no_sealed_one(team, endpoint):
    for split in ("held-out", "tune"):
        team.add_case(input=split, actual_output=split, split=split)
    endpoint.answer = lambda prompt: f"Hard to say about {prompt}"
    run = work(start_run(add_judge(team.project, read(team, prompt="{answer}"))))
    assert (run.scored, run.unscored) == (0, 2)
    assert [each["reply"] for each in unclear_replies(None, run)["replies"]] == [
        "Hard to say about tune"
    ]
    page = team.pages(team.lead).get(f"/p/support/judges/-/runs/{run.number}/").text
    assert "Hard to say about tune" in page
    assert "a line that holds only PASS or FAIL" in page
    assert "about held-out" not in page


def test_the_report_on_imported_scores_offers_the_prompt_form(team):
    judge = judge_with(team, {team.add_case(): 1})
    page = team.pages(team.lead).get(reverse("judge-report", args=["support", judge]))
    assert "/judges/-/new/?kind=prompt&amp;rubric=helpful%401" in page.text
