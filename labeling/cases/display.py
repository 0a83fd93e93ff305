"""Cases and rubrics as people read them."""

import json
from collections.abc import Sequence
from typing import Any

from goldsmith_core.web.markup import to_html
from labeling.cases.content import FIELDS, Content, shown
from labeling.models.cases import Case
from labeling.rubrics.spec import Example, RubricSpec

TOOL_PARTS = {
    "description": "Description",
    "reasoning": "Reasoning",
    "input_parameters": "Parameters",
    "output": "Output",
}


def sections(content: Content, fields: Sequence[str] = tuple(FIELDS)) -> list[dict[str, Any]]:
    """The values for `labeling/content.html`."""
    return [_section(name, value) for name, value in shown(content, fields).items()]


def _section(name: str, value: Any) -> dict[str, Any]:
    section = {"name": name, "label": FIELDS[name]}
    if name == "turns":
        return section | {"turns": [_turn(turn) for turn in value]}
    if name in ("tools_called", "expected_tools"):
        return section | {"tools": [_tool(call) for call in value]}
    if isinstance(value, list):
        return section | {"passages": [_text(passage) for passage in value]}
    return section | {"text": _text(value)}


def _turn(turn: Content) -> dict[str, Any]:
    return {"role": turn["role"], "text": _text(turn["content"]), "sections": sections(turn)}


def _tool(call: Content) -> dict[str, Any]:
    parts = [(label, _text(call[name])) for name, label in TOOL_PARTS.items() if name in call]
    return {"name": call["name"], "parts": parts}


def _text(value: Any) -> dict[str, str]:
    raw = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return {"raw": raw, "html": to_html(raw)}


def for_reviewers(project_id: int, spec: RubricSpec) -> dict[str, Any]:
    """A rubric as the desk gives it. An example shows the rubric's fields of its case, no id."""
    keys = [example.case for example in spec.examples if example.case]
    named = Case.objects.filter(project=project_id, key__in=keys) if keys else []
    cases = {case.key: case.content for case in named}
    return {
        "id": spec.id,
        "name": spec.name,
        "construct": spec.question,
        "excludes": spec.excludes,
        "acceptable_from": spec.acceptable_from,
        "bands": [
            band.model_dump() | {"acceptable": spec.acceptable(position)}
            for position, band in enumerate(spec.bands)
        ],
        "examples": [_example(spec, e, cases.get(e.case, {})) for e in spec.examples],
    }


def _example(spec: RubricSpec, example: Example, content: Content) -> dict[str, Any]:
    case = shown(content, spec.fields) | example.content
    return {"band": example.band, "why": example.why, "text": example.text, "case": case}


def rubric_panel(project_id: int, spec: RubricSpec) -> dict[str, Any]:
    """The values for `labeling/rubric_head.html`, `bands.html` and `examples.html`."""
    panel = for_reviewers(project_id, spec)
    for band, key in zip(panel["bands"], _keys(spec), strict=True):
        band["key"] = key
    for example in panel["examples"]:
        example["sections"] = sections(example["case"])
    return panel


def _keys(spec: RubricSpec) -> Sequence[str]:
    """Bands that are called by numbers go on those keys, so that 3 never chooses "2"."""
    names = [band.name for band in spec.bands]
    if set(names) <= {*map(str, range(11))}:
        return ["+" if name == "10" else name for name in names]
    return "1234567890+"[: len(names)]
