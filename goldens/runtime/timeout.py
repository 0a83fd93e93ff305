"""Stopping an application that hangs."""

import faulthandler
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

VARIABLE, USUAL_SECONDS, MOST_SECONDS = "GOLDSMITH_TIMEOUT", 300, 86_400


class TimedOut(BaseException):
    """Not an Exception, so that the application's own retries do not catch it."""


def seconds_allowed() -> float:
    given = os.environ.get(VARIABLE) or str(USUAL_SECONDS)
    if not (given.replace(".", "", 1).isdecimal() and 0 < float(given) <= MOST_SECONDS):
        raise ValueError(f"{VARIABLE} must be seconds, above 0 and at most {MOST_SECONDS:,}.")
    return float(given)


@contextmanager
def time_limit(seconds: float, doing: Callable[[], str]) -> Iterator[Callable[[], object]]:
    """Raises `TimedOut` in the block after `seconds`. It yields a function that restarts them.

    A signal is used so that the application stays in the thread that imported it. Where there is
    none, as on Windows, Python prints where the process is stuck, and ends it.
    """
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():

        def restart() -> None:
            faulthandler.dump_traceback_later(seconds, file=sys.__stderr__ or 2, exit=True)

        restart()
        try:
            yield restart
        finally:
            faulthandler.cancel_dump_traceback_later()
        return

    def stop(*_: object) -> None:
        raise TimedOut(
            f"THE APPLICATION HUNG: {doing()} took over {seconds:g} seconds. "
            f"If it needs longer, set {VARIABLE}."
        )

    handler = signal.signal(signal.SIGALRM, stop)
    earlier = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield lambda: signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    finally:
        signal.setitimer(signal.ITIMER_REAL, *earlier)
        signal.signal(signal.SIGALRM, handler)
