"""A trace's tool calls, each once, from its messages and its tools' spans."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from exchange.tables.rows import as_text
from exchange.traces.messages import ChatMessage, ToolUse, messages_in
from exchange.traces.spans import Span, decoded
from exchange.traces.steps import Step, Trace


def tool_calls(trace: Trace, answering: Sequence[Step]) -> list[ToolUse]:
    """A call that nothing ran counts only in `answering`: elsewhere it is a router's verdict."""
    calls: list[ToolUse] = []
    known: dict[object, ToolUse] = {}
    wanted = set()
    for step in trace.all_steps:
        turn = _this_turn([*step.input.messages, *step.output.messages])
        seen: Counter[object] = Counter()
        made = []
        for given in (call for message in turn for call in message.calls):
            seen[content := (given.name, as_text(given.arguments or {}))] += 1
            call = known.get(given.id) or known.get((content, seen[content]))
            if call is None or (call.id and given.id and call.id != given.id):
                calls.append(call := replace(given))
            call.id = call.id or given.id
            known |= dict.fromkeys(filter(None, (call.id, (content, seen[content]))), call)
            made.append(call)
        wanted |= set(map(id, made)) if step in answering else set()
        for result in (result for message in turn for result in message.results):
            named = next((call for call in made if call.name == result.name), None)
            if call := known.get(result.id) or named:
                call.result = result.result
                made = [each for each in made if each is not call]
    unrun = list(calls)
    for ran in _ran(trace.spans):
        call = known.get(ran.id) or _like(ran, unrun)
        if call is None:
            calls.append(call := ran)
        elif ran.result not in (None, "", {}) or call.result is None:
            call.result = ran.result
        unrun = [each for each in unrun if each is not call]
        wanted.add(id(call))
    return [call for call in calls if id(call) in wanted or call.result is not None]


def _this_turn(messages: Sequence[ChatMessage]) -> Sequence[ChatMessage]:
    spoke = [at for at, m in enumerate(messages) if m.role == "user" and m.text and not m.results]
    return messages[max(spoke, default=0) :]


def _like(ran: ToolUse, calls: Sequence[ToolUse]) -> ToolUse | None:
    named = [call for call in calls if call.name == ran.name]
    return next(
        (call for call in named if call.arguments == ran.arguments), next(iter(named), None)
    )


def _ran(spans: Sequence[Span]) -> list[ToolUse]:
    tools = [span for span in spans if span.kind == "tool"]
    by_id = {span.id: span for span in tools}
    ran: dict[object, ToolUse] = {}
    for span in tools:
        name, outer = span.tool or span.name, by_id.get(span.parent)
        if outer and (outer.tool or outer.name) == name:
            continue  # two libraries traced one call
        result = decoded(span.output)
        if isinstance(result, dict) and result.keys() == {"output"}:
            result = result["output"]
        if results := [each for m in messages_in(result, "assistant") for each in m.results]:
            result = results[0].result
        key = span.call or id(span)
        ran.setdefault(key, ToolUse(span.call, name, decoded(span.input), result))
    return list(ran.values())
