"""What an endpoint answered, in one form for every provider.

DeepEval passes on neither the model that answered, nor the tokens of a model whose price it does
not know, nor Retry-After, so these are read from the HTTP response.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .failures import ErrorCause, Unscored
from .provider_errors import error_in, failure_of
from .reading import Token

# The ways in which a reply can end badly, in each provider's words. Gemini's are in capitals.
BAD_ENDINGS = {
    # DeepEval closes an open brace, which would turn a 10 cut short into a 1.
    ErrorCause.CUT_OFF: {"length", "max_tokens", "MAX_TOKENS"},
    ErrorCause.TOO_LONG: {"model_context_window_exceeded", "model_length"},
    ErrorCause.REFUSAL: {
        *("content_filter", "refusal", "SAFETY", "PROHIBITED_CONTENT", "RECITATION"),
        *("BLOCKLIST", "SPII", "LANGUAGE", "ESCALATION", "OTHER"),
    },
    ErrorCause.BROKEN_JSON: {"schema_enforcement_failed", "MALFORMED_RESPONSE"},
    ErrorCause.SERVER_ERROR: {"error", "abort", "insufficient_system_resource"},
}
# On its OpenAI-style path Ollama cannot be told to keep a prompt whole. It cuts one to the size of
# its context, or to half of that size plus 2 tokens.
CUT_PROMPTS = {2**power + extra for power in range(11, 21) for extra in (0, 2)}


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    input_tokens: int
    output_tokens: int
    ending: str | None
    logprobs: list[Token] = field(default_factory=list)

    def require_whole(self) -> None:
        for cause, endings in BAD_ENDINGS.items():
            if self.ending in endings:
                # A fault's detail is shown on the run's page, so it must not reveal a verdict.
                text = "" if cause == ErrorCause.SERVER_ERROR else self.text
                raise Unscored(cause, f"ended with {self.ending}: {text}".removesuffix(": "))


def read_reply(provider: str, response: Any) -> Reply:
    if not response.is_success:
        raise failure_of(response.status_code, response.text, response.headers)
    try:
        body = response.json()
        if error := error_in(body):
            raise failure_of(*error, response.headers)
        return READERS[provider](body)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        kind = response.headers.get("content-type", "no content type")
        detail = f"the response ({kind}) is not a reply in {provider}'s format"
        raise Unscored(ErrorCause.SERVER_ERROR, detail) from None


def _openai(body: dict[str, Any]) -> Reply:
    choice, usage = body["choices"][0], body.get("usage") or {}
    if body.get("system_fingerprint") == "fp_ollama" and usage["prompt_tokens"] in CUT_PROMPTS:
        raise Unscored(ErrorCause.REJECTED, "Ollama cut the prompt short; use --provider ollama")
    refusal = choice["message"].get("refusal")
    return Reply(
        _text_of(refusal or choice["message"].get("content") or ""),
        str(body.get("model") or ""),
        int(usage.get("prompt_tokens") or 0),
        int(usage.get("completion_tokens") or 0),
        "refusal" if refusal else choice.get("finish_reason"),
        (choice.get("logprobs") or {}).get("content") or [],
    )


def _text_of(content: str | list[dict[str, Any]]) -> str:
    """A reasoning model may send a list of parts, with its thinking beside its answer."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] in ("text", "output_text"))


def _anthropic(body: dict[str, Any]) -> Reply:
    text, usage = _text_of(body["content"]), body["usage"]
    return Reply(
        text, body["model"], usage["input_tokens"], usage["output_tokens"], body["stop_reason"]
    )


def _gemini(body: dict[str, Any]) -> Reply:
    blocked = body.get("promptFeedback", {}).get("blockReason")
    candidate: Any = {"finishReason": "refusal"} if blocked else body["candidates"][0]
    parts, usage = candidate.get("content", {}).get("parts", []), body.get("usageMetadata", {})
    return Reply(
        blocked or "".join(part.get("text", "") for part in parts if not part.get("thought")),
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
