"""How a release's test asks the judge."""

import json

import pytest

from goldens.runtime import judging
from metrics.judge.engine import retries_and_stops
from tests.endpoint import Endpoint, Reply
from tests.goldens.released import plan_on
from tests.metrics.judge.engine.asking import CASE


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only as the calls wait, and at once."""

    class Clock:
        now = 0.0
        monotonic = time = classmethod(lambda cls: cls.now)

    sleep = retries_and_stops.Tries.sleep

    async def skip(self, seconds):
        Clock.now += max(seconds, 0)
        await sleep(self, 0)

    monkeypatch.setattr(retries_and_stops, "time", Clock)
    monkeypatch.setattr(retries_and_stops.Tries, "sleep", skip)
    return Clock


def decided(endpoint, cases=1, provider="openai"):
    contents = {f"c{n}": CASE for n in range(cases)}
    return list(judging.score(plan_on(endpoint, provider), contents, judging.Spent()).values())


def test_a_limit_a_minute_is_waited_out_though_no_wait_is_named(clock):
    with Endpoint(lambda prompt: Reply(status=429) if clock.now < 60 else 8) as endpoint:
        assert [decision.score for decision in decided(endpoint)] == [0.8]


def test_the_wait_that_gemini_names_in_the_body_is_kept(clock):
    busy = Reply(status=429, body=json.dumps({"error": {"details": [{"retryDelay": "47s"}]}}))
    with Endpoint(lambda prompt: busy if clock.now < 47 else 8) as endpoint:
        assert [decision.score for decision in decided(endpoint, provider="gemini")] == [0.8]
    assert (len(endpoint.requests), clock.now) == (2, 47)


@pytest.mark.parametrize(
    ("reply", "cause", "calls"),
    [(Reply(status=401), "key refused", 1), ("Hmm.", "broken JSON", retries_and_stops.IN_A_ROW)],
)
def test_a_judge_that_does_not_work_is_not_asked_about_every_answer(reply, cause, calls):
    with Endpoint(lambda prompt: reply) as endpoint:
        assert [decision.cause for decision in decided(endpoint, 50)] == [cause] * 50
    assert len(endpoint.requests) == calls
