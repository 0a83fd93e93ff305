"""Telling kinds of trace apart, since a guard's or a grader's call may be a trace of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from exchange.traces.steps import Trace, plain_name

MOST_KINDS = 10  # more are names or prompts that are written anew for each request
PROMPT_START = 60  # characters


def count_kinds(traces: Sequence[Trace]) -> int:
    """By the root and the span that would be the case, unless all have one span and prompt."""
    names = set(map(_names, traces))
    if len({case for _, case in names}) == 1:
        prompts = set(map(_instructions, traces))
        if len(prompts) == 1 and all(prompts):
            return 1
    return max(len({root for root, _ in names}), sum(bool(case) for _, case in names))


def prompts_of(traces: Sequence[Trace]) -> Iterator[tuple[str, bool]]:
    """For each trace, its prompt if that marks a kind, and whether others of its name differ."""
    marks = [(_names(trace), _prompt(trace)) for trace in traces]
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for names, prompt in marks:
        counts[names][prompt] += 1
    totals = {names: seen.total() for names, seen in counts.items()}
    for names, prompt in marks:
        seen = counts[names]
        recurs = len(seen) <= MOST_KINDS or MOST_KINDS * seen[prompt] >= totals[names]
        yield prompt if recurs else "", len(seen) > 1


def _names(trace: Trace) -> tuple[str, str]:
    case = trace.case()
    return trace.root.label if trace.root else "", case.label if case else ""


def _instructions(trace: Trace) -> tuple[str, ...]:
    return tuple(case.instructions) if (case := trace.case()) else ()


def _prompt(trace: Trace) -> str:
    """How the system prompt starts, if the case is one model call or a tool's copy of it."""
    case = trace.case()
    for call in trace.calls if case and len(trace.calls) == 1 else ():
        if case and call.instructions and call.span.name == case.span.name:
            return plain_name(call.instructions[0][:PROMPT_START])
    return ""
