"""Untidy replies are read where they hold one whole answer with one score, and only there."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metrics.judge.engine.failures import ErrorCause, Unscored
from metrics.judge.engine.reading import json_in
from tests.metrics.judge.engine.asking import decision_on

REPLIES = json.loads(Path(__file__).with_name("replies.json").read_bytes())


def score_in(text):
    try:
        return json_in(text).get("score")
    except Unscored:
        return None


@pytest.mark.parametrize("reply", REPLIES, ids=lambda reply: reply["content"][:30])
def test_a_reply_gives_the_score_that_it_states(reply):
    decision = decision_on(reply["content"])
    assert decision.score == reply["score"]
    assert decision.cause == (None if reply["score"] else ErrorCause.BROKEN_JSON)


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ('Use {braces} so: {"reason": "Fine.", "score": 7}', 7),
        ('It is {"score": 1}, no.</think>\n{"reason": "Fine.", "score": 7}', 7),
        ('{"reason": "It prints </think> here.", "score": 7}', 7),
        ('{"reason": "The tool gave {\\"score\\": 3}.", "score": 7}', 7),
        ('{"reason": "Fine.", "parts": {"score": 3}, "score": 7}', 7),
        ("{'reason': 'Fine.', 'score': 7}", 7),
        ('{"score": 7.5, "reason": "Says "no", then "yes" to \\frac{1}{2}."} Done {x}', 7.5),
        ('{"reason": "An open { is fine.", "score": 10}', 10),
        ('{"step #1": {"reason": "Fine.", "score": 3}, "step', None),
        ('<think>Perhaps {"reason": "Fine.", "score": 7}', None),
        ('<think>{"reason": "Fine.", "score": 7}</think>I cannot say.', None),
        ('{"reason": "Fine.", "score": 2, "score": 7}', None),
        ('{"reason": "Fine.", "score": 2} No: {"reason": "Better.", "score": 1', None),
        ('{"reason": "Fine.", "score": 2} No, "score": 7', None),
        ('{"reason": "It says "score": 10, wrongly.", "score": 2}', None),
        ('{"reason": "Fine.", "score": 7 or 8}', None),
        ('{"reason": "Fine.", "score": 7,5}', None),
        ('{"reason": "Fine.", "score": 8/10}', None),
        ('{"score": 9, "reason": "It returns {"a": "b"} but', None),
        ('{"reason": "It returns {"a": "b", "score": 9} but', None),
    ],
)
def test_only_one_whole_answer_is_read(text, score):
    assert score_in(text) == score


WORDS = st.lists(st.sampled_from(["a", " ", '"x"', "\\(", "\n", "{1}", ", ", "7", "'"]), max_size=9)


@given(WORDS.map("".join), st.integers(0, 10), st.booleans())
def test_a_raw_reason_never_changes_the_score_and_no_cut_reply_is_read(reason, score, is_first):
    parts = [f'"score": {score}', f'"reason": "So {reason}."']
    text = f"{{{', '.join(parts if is_first else parts[::-1])}}}"
    assert score_in(text) == score
    assert {score_in(text[:end]) for end in range(len(text))} == {None}


def test_the_reason_is_kept_as_it_was_written():
    assert json_in(REPLIES[3]["content"])["reason"] == 'Calls it "free" wrongly.'


def test_a_missing_library_is_not_taken_for_the_judges_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "json_repair", None)
    assert decision_on(REPLIES[3]["content"]).cause == ErrorCause.BAD_DEFINITION
    assert decision_on(8).score == 0.8
