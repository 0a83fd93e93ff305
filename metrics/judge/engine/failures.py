"""The named ways in which a judge gives no score."""

from enum import StrEnum


class ErrorCause(StrEnum):
    # The judge's own errors. They are final, and a calibration counts them.
    MISSING_FIELD = "missing field"
    BROKEN_JSON = "broken JSON"
    UNCLEAR = "unclear reply"
    OUT_OF_RANGE = "score out of range"
    REFUSAL = "refusal"
    CUT_OFF = "reply cut off"
    TOO_LONG = "too long for the model"
    SLOW_PATTERN = "pattern too slow"
    METRIC_ERROR = "metric error"
    # Faults of the network or the provider. The case is still to be scored.
    REJECTED = "request rejected"
    NOT_SENT = "request not sent"
    TIMEOUT = "timeout"
    RATE_LIMITED = "rate limited"
    SERVER_ERROR = "server error"
    CONNECTION_LOST = "connection lost"
    # Faults that the next case would meet too.
    UNREACHABLE = "endpoint unreachable"
    BAD_KEY = "key refused"
    FORBIDDEN = "access refused"  # to the model, or from this region or network
    NO_CREDIT = "no credit"
    UNKNOWN_MODEL = "unknown model or address"
    UNSUPPORTED = "setting refused"
    BAD_DEFINITION = "unusable definition"


FATAL = {
    ErrorCause.UNREACHABLE,
    ErrorCause.BAD_KEY,
    ErrorCause.FORBIDDEN,
    ErrorCause.NO_CREDIT,
    ErrorCause.UNKNOWN_MODEL,
    ErrorCause.UNSUPPORTED,
    ErrorCause.BAD_DEFINITION,
}
FAULTS = FATAL | {
    ErrorCause.REJECTED,
    ErrorCause.NOT_SENT,
    ErrorCause.TIMEOUT,
    ErrorCause.RATE_LIMITED,
    ErrorCause.SERVER_ERROR,
    ErrorCause.CONNECTION_LOST,
}


class Unscored(Exception):
    def __init__(
        self, cause: ErrorCause, detail: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.cause = cause
        self.detail = detail
        self.retry_after = retry_after
