"""The named ways in which a judge gives no score."""

from enum import StrEnum


class Cause(StrEnum):
    MISSING_FIELD = "missing field"
    BROKEN_JSON = "broken JSON"
    OUT_OF_RANGE = "score out of range"
    REFUSAL = "refusal"
    CUT_OFF = "reply cut off"
    REJECTED = "request rejected"
    TIMEOUT = "timeout"
    RATE_LIMITED = "rate limited"
    SERVER_ERROR = "server error"
    CONNECTION_LOST = "connection lost"
    SLOW_PATTERN = "pattern too slow"
    METRIC_ERROR = "metric error"
    # The rest say nothing about one case: the next would fail the same way.
    UNREACHABLE = "endpoint unreachable"
    BAD_KEY = "key refused"
    NO_CREDIT = "no credit"
    UNKNOWN_MODEL = "unknown model or address"
    BAD_DEFINITION = "unusable definition"


FATAL = {
    Cause.UNREACHABLE,
    Cause.BAD_KEY,
    Cause.NO_CREDIT,
    Cause.UNKNOWN_MODEL,
    Cause.BAD_DEFINITION,
}


class Unscored(Exception):
    def __init__(self, cause: Cause, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.cause = cause
        self.detail = detail
        self.retry_after = retry_after
