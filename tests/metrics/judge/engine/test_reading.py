import math

import pytest

from metrics.judge.engine.failures import ErrorCause
from metrics.judge.engine.reading import passes
from tests.endpoint import Endpoint, Reply, scored
from tests.metrics.judge.engine.asking import (
    TURNS,
    ask,
    decision_on,
    plain_geval,
    with_logprobs,
)


def both(reply):
    with Endpoint(lambda prompt: reply) as endpoint:
        return plain_geval(endpoint, model="gpt-4o"), ask(endpoint, model="gpt-4o")


@pytest.mark.parametrize(("stated", "score"), [(0, 0), (7, 0.7), (7.5, 0.75), ("7", 0.7), (10, 1)])
def test_a_score_in_range_is_gevals_own(stated, score):
    plain, ours = both(scored(stated))
    assert plain == ours.score == score
    assert (ours.stated, ours.reason) == (float(stated), "Because.")


@pytest.mark.parametrize("stated", [85, -3, 10.5, float("nan"), float("inf"), True, None, "8/10"])
@pytest.mark.parametrize("model", ["house", "gpt-4o"])
def test_a_score_out_of_range_is_unscored(stated, model):
    decision = decision_on(scored(stated), model=model)
    assert (decision.score, decision.cause) == (None, ErrorCause.OUT_OF_RANGE)


@pytest.mark.parametrize(("stated", "score"), [(1, 1), (0, 0), (7, None), (0.9, None)])
def test_strict_mode_takes_zero_or_one_only(stated, score):
    assert decision_on(scored(stated), strict=True).score == score


@pytest.mark.parametrize(("stated", "score"), [(10, 1), (0, 0), (7, None), (1, None)])
def test_a_strict_conversation_takes_zero_or_ten_only(stated, score):
    assert decision_on(scored(stated), TURNS, fields=["turns"], strict=True).score == score


def test_a_conversation_is_on_the_same_scale():
    assert decision_on(scored(3), TURNS, fields=["turns"]).score == 0.3


@pytest.mark.parametrize(
    "reply",
    [
        Reply("I cannot say."),
        Reply(""),
        Reply('{"reason": "Fine."}'),
        Reply('{"reason": ["Fine."], "score": 8}'),
        Reply('{"reason": "Fine.", "score": 1'),
    ],
)
def test_broken_json_is_unscored(reply):
    decision = decision_on(reply)
    assert (decision.score, decision.cause) == (None, ErrorCause.BROKEN_JSON)


def test_json_in_a_fence_or_with_a_trailing_comma_is_read():
    assert decision_on('```json\n{"reason": "a, }", "score": 4,}\n```').score == 0.4


def test_a_ten_cut_short_is_not_a_one():
    plain, ours = both(Reply('{"reason": "Fine.", "score": 1', finish_reason="length"))
    assert (plain, ours.score, ours.cause) == (0.1, None, ErrorCause.CUT_OFF)


def test_a_refusal_is_unscored():
    assert decision_on(scored(0, finish_reason="content_filter")).cause == ErrorCause.REFUSAL


def test_the_weighted_score_is_gevals_with_the_models_own_beside_it():
    plain, ours = both(with_logprobs('{"reason": "ok", "score": ', {"7": 0.75, "8": 0.25}, "}"))
    assert ours.score == pytest.approx(plain) == 0.725
    assert ours.stated == 7


def test_a_digit_in_the_reason_is_not_weighed_as_the_score():
    score, days = {"2": 0.5, "3": 0.5}, {"2": 0.4, "20": 0.6}
    plain, ours = both(with_logprobs('{"score": ', score, ', "reason": "waited ', days, ' days"}'))
    assert (plain, ours.score) == (pytest.approx(1.28), 0.25)


def test_nor_in_a_conversation_where_the_reason_comes_first():
    reply = with_logprobs('{"reason": "', {"2": 0.4, "9": 0.6}, ' days", "score": ', "2", "}")
    assert decision_on(reply, TURNS, fields=["turns"], model="gpt-4o").score == 0.2


def test_the_start_of_a_split_ten_is_not_weighed_as_one():
    plain, ours = both(with_logprobs('{"reason": "ok", "score": ', {"9": 0.55, "1": 0.45}, "}"))
    assert (plain, ours.score) == (pytest.approx(0.54), 0.9)


def test_a_split_ten_is_ten():
    reply = with_logprobs('{"reason": "ok", "score": ', {"1": 0.6, "9": 0.4}, "0", "}")
    assert decision_on(reply, model="gpt-4o").score == 1


def test_an_alternative_out_of_range_is_not_weighed():
    reply = with_logprobs('{"reason": "ok", "score": ', {"8": 0.9, "85": 0.1}, "}")
    assert decision_on(reply, model="gpt-4o").score == 0.8


def test_floating_point_cannot_fail_a_score_at_its_threshold():
    weight = next(p / 1000 for p in range(500, 1000) if 6 * _round_trip(p) / _round_trip(p) < 6)
    plain, ours = both(with_logprobs('{"reason": "ok", "score": ', {"6": weight}, "}"))
    assert plain < 0.6
    assert ours.score == 0.6
    assert passes(ours.score, 0.1 * 6)


def _round_trip(thousandths):
    return math.exp(math.log(thousandths / 1000))


def test_text_that_a_database_cannot_hold_is_cleaned():
    assert decision_on(scored(5, "a\0b\ud800")).reason == "ab?"
