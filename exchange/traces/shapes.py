"""For each shape of trace, which span and field hold the question and which the answer.

The file says so, or else the user does, now or about an earlier file. Nothing else decides.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from exchange.tables.columns import letters
from exchange.tables.source import Source, TraceField, TraceShape
from exchange.traces.kinds import MOST_KINDS, count_kinds, prompts_of
from exchange.traces.spans import decoded
from exchange.traces.steps import ANSWER, QUESTION, Side, Step, Trace, storable
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted

TARGETS = {QUESTION: "question", ANSWER: "answer"}
MOST_SHOWN, FIELDS_OF_A_SIDE, MOST_FIELDS, SAMPLE = 10, 20, 120, 70
SEVERAL_KINDS = (
    " It has several kinds of trace, and some may be a guard's, a grader's or a title's."
)
Places = dict[str, list[str]]  # for each target, a span and a field; neither, to leave traces out


class UnclearTraces(Refused):
    def __init__(self, message: str, shapes: list[TraceShape]) -> None:
        super().__init__(message)
        self.shapes = shapes


@dataclass
class Shape:
    """Traces with the same root, and the same outermost spans with the same fields."""

    digest: str
    family: str  # a digest of the root alone
    traces: list[Trace] = field(default_factory=list)
    places: Places = field(default_factory=dict)

    @property
    def is_open(self) -> bool:
        return len(self.places) < len(TARGETS)

    @cached_property
    def steps(self) -> dict[str, list[Step]]:
        found: dict[str, list[Step]] = defaultdict(list)
        for trace in self.traces:
            for step in (*trace.outermost, *trace.steps.values()):
                if step not in found[step.label][-1:]:
                    found[step.label].append(step)
        return dict(found)

    def has(self, span: str, name: str) -> bool:
        sides = (side for step in self.steps.get(span, []) for side in (step.input, step.output))
        return any(name in side.fields for side in sides)


def shapes_of(traces: Sequence[Trace], tracer: str, source: Source) -> list[Shape]:
    """Each with its places. Raises `UnclearTraces` if any is open."""
    shapes: dict[str, Shape] = {}
    for trace, (prompt, has_rivals) in zip(traces, prompts_of(traces), strict=True):
        family = _digest(tracer, trace.root and trace.root.label)
        outline = sorted((s.label, _keys(s.input), _kind(s.output)) for s in trace.outermost)
        digest = _digest(family, outline, *filter(None, [prompt]))
        shapes.setdefault(digest, Shape(digest, family)).traces.append(trace)
        if prompt and has_rivals and (step := trace.case()):
            trace.rename(step, f"{step.label} ({prompt})")
    # Where some traces have several calls or an answer in the root, a lone call may be a guard's.
    mixed = {
        _digest(shape.family)
        for shape in shapes.values()
        if any(trace.case() in (None, trace.root) for trace in shape.traces)
    }
    flags = _Flags(source)
    kinds = count_kinds(traces)
    for shape in shapes.values():
        is_mixed = _digest(shape.family) in mixed or _digest(shape.family) in source.kept
        case = _case_of(shape, is_mixed)
        # Among several kinds of trace, one may be a guard's, a grader's or a title's. Very many
        # kinds are an application that names each trace after its request.
        is_a_call = case and shape.steps[case][0].span.kind == "model"
        if kinds > 1 and (kinds <= MOST_KINDS or is_a_call):
            case = case if shape.digest in source.kept else None
        _decide(shape, case, flags, source)
        if is_mixed and shape.digest in source.found.to_keep:
            source.found.to_keep[_digest(shape.family)] = {}
    ordered = sorted(shapes.values(), key=lambda shape: (not shape.is_open, -len(shape.traces)))
    source.found.traces = list(map(_shown, ordered[:MOST_SHOWN]))
    if shapes and (unused := flags.unused()):
        raise UnclearTraces(f"{source.name} has no {unused}.", source.found.traces)
    if count := sum(len(shape.traces) for shape in ordered if shape.is_open):
        raise UnclearTraces(
            f"{source.name} does not say where the question and the answer are in "
            f"{counted(count, 'trace')}.{SEVERAL_KINDS * (kinds > 1)}",
            [each for each in source.found.traces if len(each["places"]) < len(TARGETS)],
        )
    return ordered


def _case_of(shape: Shape, is_mixed: bool) -> str | None:
    cases = [trace.case() for trace in shape.traces]
    if not all(cases) or not cases[0] or (is_mixed and cases[0] is not shape.traces[0].root):
        return None
    return cases[0].label


def _decide(shape: Shape, case: str | None, flags: "_Flags", source: Source) -> None:
    evident = _evident(shape, case, {})
    kept = {} if source.span else _fitting(shape, source.kept.get(shape.digest, {}))
    said = flags.places(shape, case) | _fitting(shape, source.traces.get(shape.digest, {}))
    shape.places = kept | said
    span = flags.span(shape) if source.span else case
    if shape.places:
        span = span or next(iter(next(iter(shape.places.values()))), None)
    shape.places = _evident(shape, span, shape.places) if shape.places or source.span else evident
    if [] in shape.places.values():
        shape.places = {target: [] for target in TARGETS}
    # Picking one kind of trace out of a file says nothing of the others that are clear.
    is_filter = [] in said.values() and source.span and len(evident) == len(TARGETS)
    if (said or source.span) and not is_filter:
        source.found.to_keep[shape.digest] = shape.places
    elif kept and all(kept.values()) and not shape.is_open:
        places = (f"the {TARGETS[t]} from {':'.join(shape.places[t])}" for t in TARGETS)
        source.found.remark(f"As for an earlier file, took {' and '.join(places)}.")


def _fitting(shape: Shape, places: Places) -> Places:
    return {target: at for target, at in places.items() if not at or shape.has(*at)}


def _evident(shape: Shape, span: str | None, said: Places) -> Places:
    """What was said, with whatever else this span makes plain."""
    places = dict(said)
    pairs = [(trace, trace.steps[span]) for trace in shape.traces if span in trace.steps]
    for target in (each for each in (ANSWER, QUESTION) if span and each not in said):
        own = [(trace, step) for trace, step in pairs if step.side(target).fields]
        if own and all(step.side(target).is_clear for _, step in own):
            names = {own[0][1].side(target).name}
        else:
            names = {n for trace, step in own for n in _shown_to_be(target, step, trace, places)}
            names = names or _only_field([step.side(target) for _, step in own])
        if span and len(names) == 1:
            places[target] = [span, *names]
    return places


def _shown_to_be(target: str, step: Step, trace: Trace, places: Places) -> list[str]:
    """The fields of an application's own object that the trace shows to be the target."""
    side = step.side(target)
    if side.name not in side.fields or not side.fields[side.name].is_object:
        return []
    if target == ANSWER:  # all of it, if a model wrote this JSON
        return [side.name] * any(decoded(call.output.text) == side.value for call in trace.calls)
    answer = trace.text_at(*places[ANSWER]) if places.get(ANSWER) else None
    writer = None if answer is None else trace.writer_of(answer, step)
    if writer is None or writer is step:
        return []
    asked = {writer.input.text} - {""} or {call.input.text for call in trace.calls} - {""}
    return [name for name, each in side.fields.items() if {each.text} == asked]


def _only_field(sides: Sequence[Side]) -> set[str]:
    """With one value there is nothing to choose, unless it may be an id or a status."""
    leaves = [(n, each) for side in sides for n, each in side.fields.items() if not each.is_object]
    names = {name for name, _ in leaves}
    is_prose = any(each.is_chat or " " in each.text.strip() for _, each in leaves)
    return names if is_prose and len(names) == 1 and names != {sides[0].name} else set()


class _Flags:
    """--span and --map, which speak of every shape that has such a span or field."""

    def __init__(self, source: Source) -> None:
        self.spans, self.used = source.span, set[str]()
        targets = {letters(target): target for target in TARGETS}
        for name, target in source.mapping.items():
            if letters(target) not in targets:
                raise Refused(
                    f"{source.name} holds traces, so {name} can be mapped only to {QUESTION} or "
                    f"{ANSWER}, as a field of a span."
                )
        self.mapping = {name: targets[letters(to)] for name, to in source.mapping.items()}

    def span(self, shape: Shape) -> str | None:
        named = [name for name in self.spans if name in shape.steps]
        self.used.update(named)
        return next(iter(named), None)

    def places(self, shape: Shape, case: str | None) -> Places:
        span = self.span(shape)
        if self.spans and not span:
            alike = [n for n in self.spans for label in shape.steps if label.startswith(f"{n} ")]
            self.used.update(alike)
            return {} if alike else {target: [] for target in TARGETS}
        places = {}
        for target in TARGETS:
            found = list(self._matches(shape, span or case, target))
            # A field goes before the object around it.
            found = [at for at in found if not any(b[1].startswith(f"{at[1]}.") for b in found)]
            if len(found) == 1:
                places[target] = list(found[0])
        if span and ANSWER not in places and not shape.has(span, "output"):
            return {target: [] for target in TARGETS}
        return places

    def unused(self) -> str:
        spans = [f"span {name}" for name in self.spans if name not in self.used]
        fields = [f"field {name} to map" for name in self.mapping if name not in self.used]
        return ", and no ".join([*spans, *fields])

    def _matches(self, shape: Shape, span: str | None, target: str) -> Iterator[tuple[str, str]]:
        own = "input" if target == QUESTION else "output"
        for given in (name for name, to in self.mapping.items() if to == target):
            named, _, name = given.rpartition(":")
            if named not in shape.steps:
                named, name = "", given
            side, dot, rest = name.partition(".")
            spellings = (name, f"{own}.{name}", f"{side.removesuffix('s')}{dot}{rest}")
            meant = named or span
            for label in [meant] if meant else shape.steps:
                if found := next((each for each in spellings if shape.has(label, each)), None):
                    self.used.add(given)
                    if meant:  # a field's name alone does not say which span is meant
                        yield label, found


def _shown(shape: Shape) -> TraceShape:
    fields: dict[tuple[str, str], TraceField] = {}
    for label, steps in shape.steps.items():
        for side in (side for step in steps[:3] for side in (step.input, step.output)):
            inner = [n for n, each in side.fields.items() if n == side.name or not each.is_object]
            for name in sorted(inner, key=lambda name: name.count("."))[:FIELDS_OF_A_SIDE]:
                sample = _sample(side.fields[name].text) or "(calls a tool)"
                fields.setdefault((label, name), {"span": label, "field": name, "sample": sample})
    shown = [f for n, (at, f) in enumerate(fields.items()) if n < MOST_FIELDS]
    listed = [[each["span"], each["field"]] for each in shown]
    unlisted = [at for at in shape.places.values() if at and at not in listed]
    return {
        "shape": shape.digest,
        "traces": len(shape.traces),
        "example": _sample(shape.traces[0].id),
        "fields": [*shown, *(TraceField(span=a, field=b, sample="") for a, b in unlisted)],
        "places": shape.places,
    }


def _sample(text: str) -> str:
    line = " ".join(storable(text[: 4 * SAMPLE]).split())
    return line if len(line) <= SAMPLE else line[:SAMPLE] + "…"


def _kind(side: Side) -> str:
    return "clear" if side.is_clear else "own" if side.fields else ""


def _keys(side: Side) -> list[str]:
    is_own = isinstance(side.value, dict) and _kind(side) == "own"
    return sorted(map(str, side.value)) if is_own else [_kind(side)]


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(["traces", *parts]).encode()).hexdigest()
