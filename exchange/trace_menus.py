"""The preview's menus for traces: for each shape, where the question and the answer are."""

from collections import defaultdict
from typing import Any

from django import forms

from exchange.tables.source import TraceShape
from exchange.traces.shapes import TARGETS, Places
from goldsmith_core.plurals import counted

LEAVE_OUT = "none"


class TraceMenus:
    def __init__(self, shapes: list[TraceShape]) -> None:
        self.shapes = shapes
        self.fields = {
            _name(shape, target): _menu(shape, target, len(shapes) > 1)
            for shape in shapes
            for target in TARGETS
        }

    def answers(self, given: dict[str, Any]) -> dict[str, Places]:
        """For the shapes whose menus were changed."""
        answers = {}
        for shape in self.shapes:
            chosen = {target: given.get(_name(shape, target)) for target in TARGETS}
            places = {target: _places(shape)[value] for target, value in chosen.items() if value}
            if places and places != shape["places"]:
                answers[shape["shape"]] = places
        return answers


def _name(shape: TraceShape, target: str) -> str:
    return f"trace-{shape['shape'][:12]}-{target}"


def _places(shape: TraceShape) -> dict[str, list[str]]:
    fields = {str(n): [each["span"], each["field"]] for n, each in enumerate(shape["fields"])}
    return fields | {LEAVE_OUT: []}


def _menu(shape: TraceShape, target: str, is_one_of_several: bool) -> forms.ChoiceField:
    spans = defaultdict(list)
    for number, each in enumerate(shape["fields"]):
        spans[each["span"]].append((str(number), f"{each['field']}: {each['sample']}"))
    now = next((key for key, at in _places(shape).items() if at == shape["places"].get(target)), "")
    which = f" in {counted(shape['traces'], 'trace')} like {shape['example']}"
    return forms.ChoiceField(
        label=f"Where is the {TARGETS[target]}{which * is_one_of_several}?",
        choices=[*[("", "Choose…")] * (not now), *spans.items(), (LEAVE_OUT, "Leave these out")],
        initial=now,
        required=False,
    )
