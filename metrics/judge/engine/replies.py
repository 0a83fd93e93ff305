"""What an endpoint answered, in one form for every provider.

DeepEval passes on neither the model that answered, nor the tokens of a model whose price it does
not know, nor Retry-After, so these are read from the HTTP response.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

from .failures import Cause, Unscored

CUT_OFF = {"length", "max_tokens", "MAX_TOKENS"}
REFUSED = {"content_filter", "refusal", "SAFETY", "PROHIBITED_CONTENT", "RECITATION"}


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    input_tokens: int
    output_tokens: int
    ending: str | None
    logprobs: list[dict[str, Any]] = field(default_factory=list)

    def require_whole(self) -> None:
        if self.ending in REFUSED:
            raise Unscored(Cause.REFUSAL, self.text)
        # DeepEval closes an open brace, which would turn a 10 cut short into a 1.
        if self.ending in CUT_OFF:
            raise Unscored(Cause.CUT_OFF, self.text)


def read_reply(provider: str, response: Any) -> Reply:
    if not response.is_success:
        raise _refusal(response)
    try:
        return READERS[provider](response.json())
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unscored(Cause.BROKEN_JSON, f"not a {provider} reply: {response.text}") from None


def _openai(body: dict[str, Any]) -> Reply:
    choice, usage = body["choices"][0], body.get("usage") or {}
    refusal = choice["message"].get("refusal")
    return Reply(
        str(refusal or choice["message"].get("content") or ""),
        str(body.get("model") or ""),
        int(usage.get("prompt_tokens") or 0),
        int(usage.get("completion_tokens") or 0),
        "refusal" if refusal else choice.get("finish_reason"),
        (choice.get("logprobs") or {}).get("content") or [],
    )


def _anthropic(body: dict[str, Any]) -> Reply:
    text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
    usage = body["usage"]
    return Reply(
        text, body["model"], usage["input_tokens"], usage["output_tokens"], body["stop_reason"]
    )


def _gemini(body: dict[str, Any]) -> Reply:
    # A blocked prompt has no candidate.
    candidate = (body.get("candidates") or [{"finishReason": "SAFETY"}])[0]
    parts, usage = candidate.get("content", {}).get("parts", []), body.get("usageMetadata", {})
    return Reply(
        "".join(part.get("text", "") for part in parts if not part.get("thought")),
        body.get("modelVersion", ""),
        usage.get("promptTokenCount", 0),
        usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0),
        candidate.get("finishReason"),
    )


def _ollama(body: dict[str, Any]) -> Reply:
    return Reply(
        body["message"]["content"],
        body["model"],
        body.get("prompt_eval_count", 0),
        body.get("eval_count", 0),
        body.get("done_reason"),
    )


READERS: dict[str, Callable[[dict[str, Any]], Reply]] = {
    "openai": _openai,
    "azure": _openai,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "ollama": _ollama,
}


def _refusal(response: Any) -> Unscored:
    status, text = response.status_code, response.text
    # These bodies are left out: providers quote part of the key in them.
    if status in (401, 403) or (status == 400 and "API_KEY_INVALID" in text):
        return Unscored(Cause.BAD_KEY, f"HTTP {status}")
    if status == 402 or (status == 429 and "insufficient_quota" in text):
        return Unscored(Cause.NO_CREDIT, f"HTTP {status}")
    if status in (404, 405) or status < 400:
        return Unscored(Cause.UNKNOWN_MODEL, f"HTTP {status}")
    detail = f"HTTP {status}: {text}"
    if status == 429:
        return Unscored(Cause.RATE_LIMITED, detail, _retry_after(response))
    if status >= 500 or status == 408:
        return Unscored(Cause.SERVER_ERROR, detail, _retry_after(response))
    return Unscored(Cause.REJECTED, detail)


def _retry_after(response: Any) -> float | None:
    """The header holds either seconds or a date."""
    value = response.headers.get("retry-after", "")
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
