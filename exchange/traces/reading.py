"""Recognising a file of traces by its shape, and turning it into rows of cases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from exchange.tables import limits
from exchange.tables.columns import letters
from exchange.tables.rows import Row
from exchange.tables.source import Source
from exchange.traces import langfuse, langsmith, opentelemetry
from exchange.traces.exchanges import Exchange, exchange_of
from exchange.traces.messages import ToolUse
from exchange.traces.shapes import Shape, shapes_of
from exchange.traces.spans import Span, decoded
from exchange.traces.steps import ANSWER, Trace
from goldsmith_core.errors import Refused
from labeling.cases.content import lacking

TRACERS = (langsmith, opentelemetry, langfuse)
SHAPES = [shape for tracer in TRACERS for shape in tracer.SHAPES]
NO_MESSAGES = (
    "Export them with their input and output. For OpenTelemetry, put any logs in the same file, "
    "or set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY."
)


def cases(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Other files pass through."""
    first = next(rows)
    keys = set(map(letters, first.values))
    fitting = (t for t in TRACERS for shape in t.SHAPES if keys.issuperset(map(letters, shape)))
    tracer = next(fitting, None)
    if tracer is None or letters(ANSWER) in keys:
        if source.sessions or source.span:
            lacks = "sessions" if source.sessions else "spans"
            raise Refused(f"{source.name} is not read as traces, so it has no {lacks}.")
        yield from chain([first], rows)
        return
    source.found.are_traces = True
    spans: dict[str, dict[str, Span]] = defaultdict(dict)
    # A spreadsheet or an SDK may spell traceId as Trace ID or trace_id.
    spelling = {letters(key): key for key in chain(*tracer.SHAPES[::-1], tracer.OTHER_KEYS)}
    for row in chain([first], rows):
        for span in tracer.spans({spelling.get(letters(k), k): v for k, v in row.values.items()}):
            if not span.trace:
                source.found.skip(row.where, "with no trace id")
            elif span.id in spans[span.trace]:
                spans[span.trace][span.id].add(span)
            else:
                spans[span.trace][span.id or f"span {len(spans[span.trace])}"] = span
    # Its headings are the tool's, and none of them is a case's column.
    source.found.columns, source.found.names = {}, {}
    source.found.remark(f"Read it as {tracer.NAME} traces, without any scores or feedback.")
    try:
        traces = [Trace(trace, list(own.values())) for trace, own in spans.items()]
        shapes = shapes_of(list(_answered(traces, source)), tracer.NAME, source)
        found = {each.id: each for each in _usable(list(_exchanges(shapes, source)), source)}
    except RecursionError:
        raise Refused(f"{source.name}: a span {limits.TOO_DEEP}.") from None
    usable = sorted((found[each] for each in spans if each in found), key=lambda each: each.start)
    if not usable:
        advice = [] if any(trace.steps or trace.failed for trace in traces) else [NO_MESSAGES]
        said = [f"{source.name}: no trace makes a case.", *source.found.notices(), *advice]
        raise Refused(" ".join(said))
    if not source.sessions:
        yield from (Row(_where(each.id, source), _single(each)) for each in usable)
        return
    sessions = defaultdict(list)
    for each in usable:
        sessions[each.session or each.id].append(each)
    for name, own in sessions.items():
        yield Row(_where(name, source), _conversation(name, own))


def _where(name: str, source: Source) -> str:
    return f"{source.name} trace {name[:100]!a}".replace("'", "")


def _answered(traces: list[Trace], source: Source) -> Iterator[Trace]:
    for trace in traces:
        where = _where(trace.id, source)
        if trace.failed:
            source.found.skip(where, "of traces that failed")
        elif not any(step.input.fields for step in trace.steps.values()):
            source.found.skip(where, "of traces with no question")
        elif not any(step.output.fields for step in trace.steps.values()):
            source.found.skip(where, "of traces with no answer")
        else:
            yield trace


def _exchanges(shapes: list[Shape], source: Source) -> Iterator[Exchange]:
    for shape in shapes:
        for trace in shape.traces:
            if shape.places[ANSWER] and (exchange := exchange_of(trace, shape.places)):
                yield exchange
            else:
                source.found.skip(_where(trace.id, source), "of traces without the chosen span")


def _lacks(exchange: Exchange, source: Source) -> list[str]:
    """What the trace would need to be judged under any of the project's rubrics."""
    content = {name: value for name, value in _single(exchange).items() if value is not None}
    gaps = min((lacking(content, fields) for fields in source.needs), key=len, default=[])
    return [] if source.sessions else gaps


def _usable(exchanges: list[Exchange], source: Source) -> Iterator[Exchange]:
    continued = {call for each in exchanges for call in each.goes_on_from} - {""}
    for each in exchanges:
        where = _where(each.id, source)
        if not each.question.strip():
            source.found.skip(where, "of traces with no question")
        elif each.ends_in_calls & continued:
            source.found.skip(where, "of traces whose tool call another trace goes on from")
        elif not each.answer and not each.ends_in_calls:
            source.found.skip(where, "of traces with no answer")
        elif gaps := _lacks(each, source):
            source.found.skip(
                where, f"of traces with no {' or '.join(gaps)}, which the rubric needs"
            )
        else:
            if not each.answer:
                note = "Traces that end in a tool call, kept with an empty answer: {count}."
                source.found.notes[note] += 1
            yield each


def _single(exchange: Exchange) -> dict[str, object]:
    said = {"input": exchange.question, "actual_output": exchange.answer}
    return {"id": exchange.id, **said, **_steps(exchange), **_about(exchange)}


def _conversation(name: str, exchanges: Sequence[Exchange]) -> dict[str, object]:
    turns = [
        turn
        for each in exchanges
        for turn in (
            {"role": "user", "content": each.question},
            {"role": "assistant", "content": each.answer}
            | {field: value for field, value in _steps(each).items() if value},
        )
    ]
    return {"id": name, "turns": turns, **_about(exchanges[0])}


def _steps(exchange: Exchange) -> dict[str, object]:
    tools = None if exchange.tools is None else list(map(_call, exchange.tools))
    return {"retrieval_context": exchange.passages, "tools_called": tools}


def _about(exchange: Exchange) -> dict[str, object]:
    session = exchange.session
    return {
        "context": list(filter(None, exchange.instructions)) or None,
        "group": f"session-{session}" if session else None,
        "metadata": exchange.slices,
    }


def _call(call: ToolUse) -> dict[str, object]:
    arguments = decoded(call.arguments) or {}
    # A model's broken arguments are part of what is being judged.
    parameters = arguments if isinstance(arguments, dict) else {"arguments": arguments}
    return {"name": call.name or "tool", "input_parameters": parameters, "output": call.result}
