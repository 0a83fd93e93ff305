"""Errors and endings in each provider's own form, and what they are taken to mean."""

import json

import pytest

from metrics.judge.engine.failures import FAULTS, ErrorCause
from tests.endpoint import Reply
from tests.metrics.judge.engine.asking import decision_on


def error(status, message="", /, **fields):
    return Reply(status=status, body=json.dumps({"error": {"message": message, **fields}}))


def whole(**body):
    return Reply(body=json.dumps(body))


def gemini_quota(name):
    details = [{"violations": [{"quotaId": name}]}, {"retryDelay": "37s"}]
    message = "You exceeded your current quota, please check your plan and billing details."
    return error(429, message, status="RESOURCE_EXHAUSTED", details=details)


def claude_ends(reason):
    usage = {"input_tokens": 9, "output_tokens": 1}
    return whole(model="claude", content=[], stop_reason=reason, usage=usage)


PROVIDERS_FAULTS = [
    ("anthropic", error(400, "Your credit balance is too low."), ErrorCause.NO_CREDIT),
    ("anthropic", error(400, "You reached your specified API usage limits."), ErrorCause.NO_CREDIT),
    ("anthropic", error(529, "Overloaded"), ErrorCause.SERVER_ERROR),
    ("openai", error(429, code="insufficient_quota"), ErrorCause.NO_CREDIT),
    ("openai", error(422, "Spent 11 of 10", type="budget_exceeded"), ErrorCause.NO_CREDIT),
    ("openai", error(400, "Budget has been exceeded!"), ErrorCause.NO_CREDIT),
    ("openai", error(403, "Key limit exceeded"), ErrorCause.NO_CREDIT),
    ("openai", error(200, "Provider returned error", code=502), ErrorCause.SERVER_ERROR),
    ("openai", error(200, code=429), ErrorCause.RATE_LIMITED),
    ("openai", error(200, code=402), ErrorCause.NO_CREDIT),
    ("openai", error(200, "No code."), ErrorCause.SERVER_ERROR),
    ("openai", whole(choices=[{"message": {}, "error": {"code": 502}}]), ErrorCause.SERVER_ERROR),
    ("openai", Reply('{"reason": "Fi', finish_reason="error"), ErrorCause.SERVER_ERROR),
    ("openai", whole(choices=[]), ErrorCause.SERVER_ERROR),
    ("openai", Reply(body="<html>Sign in</html>"), ErrorCause.SERVER_ERROR),
    ("openai", error(403, "Project has no access to this model."), ErrorCause.FORBIDDEN),
    ("openai", Reply(status=403, body="<html>Blocked</html>"), ErrorCause.REJECTED),
    ("openai", error(404), ErrorCause.UNKNOWN_MODEL),
    ("openai", error(400, "Unsupported value: 'temperature'"), ErrorCause.UNSUPPORTED),
    ("openai", error(400, "Something is amiss."), ErrorCause.REJECTED),
    ("openai", error(400, f"Bad: {'.' * 900} my credit balance is too low"), ErrorCause.REJECTED),
    ("gemini", error(400, details=[{"reason": "API_KEY_INVALID"}]), ErrorCause.BAD_KEY),
    ("gemini", gemini_quota("GenerateRequestsPerDayPerProjectPerModel"), ErrorCause.NO_CREDIT),
    (
        "gemini",
        gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"),
        ErrorCause.RATE_LIMITED,
    ),
    ("gemini", whole(usageMetadata={}), ErrorCause.SERVER_ERROR),
]
JUDGES_ERRORS = [
    ("openai", error(413, "Too large for the tokens per minute"), ErrorCause.TOO_LONG),
    ("openai", error(429, "Request too large for m: Limit 3, Requested 4"), ErrorCause.TOO_LONG),
    ("openai", error(403, "Your input was flagged", metadata={"reasons": []}), ErrorCause.REFUSAL),
    ("openai", error(200, code=403, metadata={"flagged_input": "…"}), ErrorCause.REFUSAL),
    ("openai", error(400, code="context_length_exceeded"), ErrorCause.TOO_LONG),
    ("openai", error(400, metadata={"raw": "maximum context length is 8192"}), ErrorCause.TOO_LONG),
    ("openai", error(400, code="json_validate_failed"), ErrorCause.BROKEN_JSON),
    ("azure", error(400, code="content_filter"), ErrorCause.REFUSAL),
    ("anthropic", error(400, "prompt is too long: 210000 tokens"), ErrorCause.TOO_LONG),
    ("anthropic", claude_ends("model_context_window_exceeded"), ErrorCause.TOO_LONG),
    ("anthropic", claude_ends("refusal"), ErrorCause.REFUSAL),
    ("gemini", whole(candidates=[{"finishReason": "BLOCKLIST"}]), ErrorCause.REFUSAL),
    ("gemini", whole(candidates=[{"finishReason": "SPII"}]), ErrorCause.REFUSAL),
    ("gemini", whole(promptFeedback={"blockReason": "JAILBREAK"}), ErrorCause.REFUSAL),
]


@pytest.mark.parametrize(("provider", "reply", "cause"), PROVIDERS_FAULTS)
def test_a_providers_fault_is_not_the_judges(provider, reply, cause):
    assert decision_on(reply, provider=provider).cause == cause
    assert cause in FAULTS


@pytest.mark.parametrize(("provider", "reply", "cause"), JUDGES_ERRORS)
def test_a_case_that_the_model_cannot_judge_is_the_judges_error(provider, reply, cause):
    assert decision_on(reply, provider=provider).cause == cause
    assert cause not in FAULTS


def test_a_wait_is_read_from_the_body_where_there_is_no_header():
    assert decision_on(gemini_quota("PerMinute"), provider="gemini").retry_after == 37
    assert decision_on(error(429, "Please try again in 1.5s.")).retry_after == 1.5


def test_an_ending_is_named_in_the_providers_own_word():
    ended = whole(candidates=[{"finishReason": "SPII"}])
    assert decision_on(ended, provider="gemini").reason == "ended with SPII"


def test_refused_access_gives_the_providers_message_without_any_part_of_a_key():
    refused = decision_on(error(403, "Key sk-ab***yz is not allowed in this region."))
    assert refused.reason == "HTTP 403: Key [key] is not allowed in this region."


def test_a_reply_in_parts_is_read_without_its_thinking():
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": '{"score": 1}'}]},
        {"type": "text", "text": '{"reason": "Fine.", '},
        {"type": "text", "text": '"score": 9}'},
    ]
    assert decision_on(whole(choices=[{"message": {"content": parts}}])).score == 0.9
