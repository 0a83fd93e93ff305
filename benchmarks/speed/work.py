"""What both products are given, and how both are timed. It needs the standard library alone."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import count

A_TURN = 10
ANSWER = "answer: "  # Label Studio prints other things too
PAGES = {
    "Project home": "",
    "Dispute queue": "disputes/",
    "Case browser": "cases/",
    "Case browser, a state that no case has": "cases/?state=excluded",
    "Case browser, a word that no case has": "cases/?q=zeppelin",
}
BANDS = ["bad", "weak", "good", "best"]
SMALL, MEDIUM, LARGE = 10_000, 100_000, 1_000_000


def cases(size: int) -> Iterator[dict[str, str]]:
    for n in range(size):
        yield {
            "input": f"Order {n} has not arrived, and the tracking page has not moved for a week.",
            "actual_output": f"I am sorry about order {n}. " + "We will send it again today. " * 6,
            "language": ["en", "de", "fr"][n % 3],
        }


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def turns(action: Callable[[int], object]) -> Callable[[], list[float]]:
    """Each turn times a few calls, after two to warm up. `action` gets the number of the call."""
    numbers = count()
    return lambda: [seconds(lambda: action(next(numbers))) for _ in range(A_TURN + 2)][2:]


def obey(orders: Mapping[str, Callable[[], object]]) -> None:
    """Carry out each order that comes on standard input, and print its result."""
    print(f"{ANSWER}null", flush=True)  # it has started
    for line in sys.stdin:
        print(ANSWER + json.dumps(orders[line.strip()]()), flush=True)
