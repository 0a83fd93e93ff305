"""A model's key, from this process's environment at the moment of use."""

import os

from .failures import ErrorCause, Unscored


def key_in(variable: str) -> str:
    """Empty if no variable is named."""
    key = os.environ.get(variable, "").strip()
    if variable and not key:
        raise Unscored(ErrorCause.BAD_KEY, f"{variable} is not set where the judge runs")
    # Refused here, because an HTTP library would quote the key in its own error.
    if not (key.isascii() and key.isprintable()):
        raise Unscored(ErrorCause.BAD_KEY, f"{variable} holds a character that no key has")
    return key
