"""What both products are given, and how both are timed. It needs the standard library alone."""

import gc
import time
from collections.abc import Callable, Iterator
from statistics import median

CYCLES = 100
BANDS = ["bad", "weak", "good", "best"]
SMALL, MEDIUM, LARGE = 10_000, 100_000, 1_000_000


def cases(count: int) -> Iterator[dict[str, str]]:
    for n in range(count):
        yield {
            "input": f"Order {n} has not arrived, and the tracking page has not moved for a week.",
            "actual_output": f"I am sorry about order {n}. " + "We will send it again today. " * 6,
            "language": ["en", "de", "fr"][n % 3],
        }


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def typical(action: Callable[[int], object], times: int = CYCLES) -> float:
    """The median, after a few calls to warm up. `action` gets the call's number."""
    gc.collect()
    return median([seconds(lambda n=n: action(n)) for n in range(times + 4)][4:])
