"""What an endpoint's error means: a fault of the provider, or a case that the model cannot judge.

The status alone does not say. A 400 may be an empty account, an unknown setting or a case that is
too long, so the error's own words are read too.
"""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from .failures import ErrorCause, Unscored

# Some servers quote the request after their message. A case's words must not be read as the error.
OWN_WORDS = 400
LONGEST = 4000
NO_CREDIT = re.compile(
    r"insufficient_quota|credit balance is too low|specified (workspace )?API usage limits"
    r"|budget.exceeded|budget has been exceeded|ExceededBudget|key limit exceeded"
    r"|billing_(hard_limit_reached|not_active|error)",
    re.IGNORECASE,
)
REFUSED = re.compile(
    r"content.?filter|content.?(management )?policy|invalid_prompt|moderation|flagged"
    r"|(violat|block)\w* (by )?guardrail",
    re.IGNORECASE,
)
TOO_LONG = re.compile(
    r"context.?(length|window|size)|(prompt|input) is too long|string_above_max_length"
    r"|exceeds the maximum number of tokens|reduce the length|maximum (prompt|model) length"
    r"|request too large",  # for the account's tokens a minute, so waiting does not help
    re.IGNORECASE,
)
SETTING = re.compile(
    r"temperature|log.?probs|response_format|json_schema|output_config|structured output"
    r"|unsupported.(parameter|value)|api.version",
    re.IGNORECASE,
)
PART_OF_A_KEY = re.compile(r"\b[\w-]+(\*{3,}|\.{3}\b)[\w-]*|\b(sk-|gsk_|AIza)[\w-]+")
WAIT_IN_BODY = re.compile(r'(?:"retryDelay":\s*"|(?:retry|try again) in )(\d+(?:\.\d+)?)s')


class Stated(NamedTuple):
    """An error's message, and its machine-readable names, such as `context_length_exceeded`."""

    message: str
    names: str = ""
    is_json: bool = False


def failure_of(status: int, text: str, headers: Mapping[str, str]) -> Unscored:
    error = _stated(text)
    words = f"{error.names} {error.message[:OWN_WORDS]}"
    detail = f"HTTP {status}: {PART_OF_A_KEY.sub('[key]', error.message[:LONGEST])}".rstrip(": ")
    # An error about the account is not quoted: providers put part of the key in it.
    if found := NO_CREDIT.search(words):
        return Unscored(ErrorCause.NO_CREDIT, f"HTTP {status}: {found[0]}")
    if status == 402:
        return Unscored(ErrorCause.NO_CREDIT, "HTTP 402")
    if status == 429 and "PerDay" in text:
        return Unscored(ErrorCause.NO_CREDIT, "HTTP 429: the daily quota is used up")
    if status in (400, 403, 422) and error.is_json and REFUSED.search(words):
        return Unscored(ErrorCause.REFUSAL, detail)
    if status == 401 or "API_KEY_INVALID" in text:
        return Unscored(ErrorCause.BAD_KEY, f"HTTP {status}")
    # A 403 that is not JSON comes from a firewall, which may object to this one case.
    if status == 403 and error.is_json:
        return Unscored(ErrorCause.FORBIDDEN, detail)
    if status in (404, 405) or status < 400:
        return Unscored(ErrorCause.UNKNOWN_MODEL, detail if error.is_json else f"HTTP {status}")
    if status == 429 and "request too large" not in words.lower():
        return Unscored(ErrorCause.RATE_LIMITED, detail, _wait(headers, text))
    if status >= 500 or status == 408:
        return Unscored(ErrorCause.SERVER_ERROR, detail, _wait(headers, text))
    return Unscored(_rejection(status, words), detail)


def error_in(body: Any) -> tuple[int, str] | None:
    """The status and text of an error that came with HTTP 200, as OpenRouter's do."""
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    for holder in [body, *(choices[:1] if isinstance(choices, list) else [])]:
        if isinstance(holder, dict) and (error := holder.get("error")):
            code = str(error.get("code") if isinstance(error, dict) else "")
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
            return status, json.dumps({"error": error})
    return None


def _rejection(status: int, words: str) -> ErrorCause:
    if status == 413 or TOO_LONG.search(words):
        return ErrorCause.TOO_LONG
    if "json_validate_failed" in words:  # Groq checks the model's reply itself
        return ErrorCause.BROKEN_JSON
    return ErrorCause.UNSUPPORTED if SETTING.search(words) else ErrorCause.REJECTED


def _stated(text: str) -> Stated:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return Stated(text)
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error", body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return Stated(str(error), is_json=True)
    message = str(error.get("message", error.get("detail", "")) or "")
    names = [str(error.get(name) or "") for name in ("code", "type", "status", "param")]
    if isinstance(metadata := error.get("metadata"), dict):
        # OpenRouter passes on here what the provider behind it said.
        names += [*metadata, str(metadata.get("error_type", ""))]
        message = f"{message} {metadata.get('raw') or ''}".strip()
    return Stated(message, " ".join(names), is_json=True)


def _wait(headers: Mapping[str, str], text: str) -> float | None:
    """Retry-After holds seconds or a date. Gemini puts the wait in the body instead."""
    value = headers.get("retry-after", "")
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        found = WAIT_IN_BODY.search(text)
        return float(found[1]) if found else None
