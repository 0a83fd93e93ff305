"""A judge run's speed and memory, on real workers and a loopback endpoint that takes 500 ms.

    python -m benchmarks.judge_runs [speed] [memory]

On SQLite and the embedded broker, unless TEST_DATABASE_URL and TEST_REDIS_URL are set.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from tests import services
from tests.endpoint import Endpoint, Reply, scored
from tests.installation import Installation
from tests.operating import running, set_up

LATENCY, CONCURRENCY = 0.5, 32
PLAIN_DEEPEVAL = """
import sys
from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import GEval
from deepeval.models import OpenAIModel
from deepeval.test_case import LLMTestCase, SingleTurnParams

url, cases, concurrency = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
metric = GEval(
    name="helpful",
    evaluation_params=[SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT],
    evaluation_steps=["Check that the actual output answers the input."],
    model=OpenAIModel("small", api_key="unset", base_url=url),
)
evaluate(
    [LLMTestCase(input=f"Question {n}?", actual_output=f"Reply {n}.") for n in range(cases)],
    [metric],
    async_config=AsyncConfig(max_concurrent=concurrency, throttle_value=0),
    display_config=DisplayConfig(show_indicator=False, print_results=False),
    cache_config=CacheConfig(write_cache=False),
)
"""


class Measured(NamedTuple):
    calls_a_second: float
    peak_megabytes: float
    cpu_a_call: float  # milliseconds of the first worker's


@contextmanager
def timed_endpoint() -> Iterator[tuple[Endpoint, list[float]]]:
    arrivals: list[float] = []

    def answer(prompt: str) -> Reply:
        arrivals.append(time.monotonic())
        return scored(8, delay=LATENCY)

    with Endpoint(answer, record=False) as endpoint:
        yield endpoint, arrivals


def rate(arrivals: list[float]) -> float:
    """From the first request to the last reply, so that neither side pays for its imports."""
    return len(arrivals) / (max(arrivals) + LATENCY - min(arrivals))


def goldsmith(
    cases: int, workers: int = 1, calls: int = CONCURRENCY, postgres: bool = True
) -> Measured:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = stack.enter_context(services.empty_servers(postgres=postgres))
        installation = Installation(folder / "home", servers)
        endpoint, arrivals = stack.enter_context(timed_endpoint())
        set_up(installation, folder, endpoint, cases, "--concurrency", CONCURRENCY)
        installation.run("judge", "run", "p", "--judge", "j")
        command = installation, "worker", "--calls", calls
        started = [
            stack.enter_context(running(*command, stdout=subprocess.DEVNULL))
            for _ in range(workers)
        ]
        first, peak, before = psutil.Process(started[0].pid), 0, 0.0
        while len(arrivals) < cases:
            peak = max(peak, first.memory_info().rss)
            before = before if arrivals else sum(first.cpu_times()[:2])
            time.sleep(0.2)
        busy = sum(first.cpu_times()[:2]) - before
        run = installation.run("judge", "status", "p", 1, "--wait")
        assert run["scored"] == len(arrivals) == cases, run
        assert endpoint.most_in_flight <= CONCURRENCY
    return Measured(rate(arrivals), peak / 1e6, 1000 * busy / cases)


def plain_deepeval(cases: int) -> float:
    quiet = {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "DEEPEVAL_DISABLE_DOTENV": "1"}
    with timed_endpoint() as (endpoint, arrivals), tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", PLAIN_DEEPEVAL, endpoint.url, str(cases), str(CONCURRENCY)]
        environment = {"PATH": os.environ["PATH"], "HOME": folder} | quiet
        subprocess.run(
            command, cwd=folder, env=environment, input=b"", capture_output=True, check=True
        )
    assert len(arrivals) == cases
    return rate(arrivals)


def speed(cases: int = 960) -> None:
    ours, theirs = goldsmith(cases).calls_a_second, plain_deepeval(cases)
    limit = CONCURRENCY / LATENCY
    print(f"{cases:,} cases at concurrency {CONCURRENCY}, which allows {limit:g} calls a second")
    print(f"  Goldsmith          {ours:5.1f} a second, {ours / limit:.0%} of the limit (goal: 90%)")
    print(
        f"  deepeval.evaluate  {theirs:5.1f} a second; Goldsmith is {ours / theirs:.2f} times that"
    )


def memory() -> None:
    print("A worker's peak memory")
    for cases in (1000, 10_000):
        speed, peak, cpu = goldsmith(cases)
        print(
            f"  {cases:6,} cases  {peak:4.0f} MB; {speed:.1f} calls a second, {cpu:.1f} ms CPU each"
        )


def one_and_two_workers(postgres: bool, cases: int = 640, calls: int = 8) -> list[float]:
    """Calls a second, with each worker held to `calls` at once."""
    return [goldsmith(cases, count, calls, postgres).calls_a_second for count in (1, 2)]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory)}
    print("PostgreSQL and Redis" if services.POSTGRES else "SQLite and the embedded broker")
    for name in sys.argv[1:] or parts:
        parts[name]()
