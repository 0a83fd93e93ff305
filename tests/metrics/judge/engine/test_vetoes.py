import pytest
from pydantic import ValidationError

from metrics.judge.engine.failures import ErrorCause
from metrics.judge.engine.vetoes import Veto
from tests.endpoint import Endpoint
from tests.metrics.judge.engine.asking import CASE, TURNS, ask, decision_on


@pytest.mark.parametrize(
    ("rule", "allowed", "vetoed"),
    [
        ({"must_contain": "Monday"}, "on MONDAY", "soon"),
        ({"must_not_contain": "a.c"}, "abc", "A.C"),
        ({"must_match": r"#\d{4}"}, "order #1234", "order #12"),
        ({"must_not_match": r"\d{16}"}, "card 12", "card 1234567812345678"),
        ({"valid_json": True}, '{"a": 1}', '{"a": NaN}'),
        ({"valid_json": True}, "[]", "[" * 100_000),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_rule_reads_the_answer(rule, allowed, vetoed):
    assert Veto(**rule).allows({"actual_output": allowed})
    assert not Veto(**rule).allows({"actual_output": vetoed})


def test_every_expected_tool_must_be_called():
    veto, expected = Veto(expected_tools_called=True), {"expected_tools": [{"name": "refund"}]}
    assert veto.allows(expected | {"tools_called": [{"name": "look"}, {"name": "refund"}]})
    assert not veto.allows(expected | {"tools_called": [{"name": "look"}]})
    assert not veto.allows(expected)


def test_in_a_conversation_only_the_assistant_is_held_to_a_rule():
    assert Veto(must_not_contain="Hi").allows(TURNS)
    assert not Veto(must_not_contain="Hello").allows(TURNS)


@pytest.mark.parametrize("rule", [{}, {"valid_json": False}, {"valid_json": 1, "must_match": "a"}])
def test_a_veto_is_one_rule(rule):
    with pytest.raises(ValidationError, match="exactly one"):
        Veto(**rule)


def test_a_veto_fails_the_case_whatever_the_model_would_say():
    with Endpoint(lambda prompt: 10) as endpoint:
        decision = ask(endpoint, vetoes=[Veto(must_not_contain="Monday")])
    assert (decision.score, decision.vetoed, endpoint.requests) == (0, True, [])
    assert decision.reason == "Vetoed by must_not_contain: Monday"


def test_a_case_with_no_answer_is_unscored_and_not_vetoed():
    decision = decision_on(9, {"input": "Well?"}, vetoes=[{"must_contain": "refund"}])
    assert (decision.score, decision.cause) == (None, "missing field")


def test_a_pattern_that_runs_away_leaves_the_case_unscored():
    content = CASE | {"actual_output": "a" * 200 + "!"}
    decision = decision_on(10, content, vetoes=[Veto(must_match=r"^(a|aa)+$")])
    assert (decision.score, decision.cause) == (None, ErrorCause.SLOW_PATTERN)
