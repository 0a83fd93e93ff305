"""Cases and rubrics as people read them."""

import json
from collections.abc import Sequence
from typing import Any

from typing_extensions import TypedDict

from goldsmith_core.web.markup import to_html
from labeling.cases.content import FIELDS, Content, shown
from labeling.models.cases import Case
from labeling.rubrics.spec import RubricSpec

PLAIN_NAMES = {
    "input": "Question",
    "actual_output": "Answer",
    "expected_output": "Reference answer",
}
TOOL_PARTS = {
    "description": "Description",
    "reasoning": "Reasoning",
    "input_parameters": "Parameters",
    "output": "Output",
}


class ShownText(TypedDict):
    raw: str
    html: str


class ShownTool(TypedDict):
    name: str
    parts: list[tuple[str, ShownText]]


class ShownTurn(TypedDict):
    role: str
    text: ShownText
    sections: list["Section"]


class Section(TypedDict, total=False):
    """One field of a case, for `labeling/content.html`. It has one of the last four keys."""

    name: str
    label: str
    turns: list[ShownTurn]
    tools: list[ShownTool]
    passages: list[ShownText]
    text: ShownText


class BandForReviewers(TypedDict):
    name: str
    scores: tuple[int, int]
    description: str
    acceptable: bool


class ExampleForReviewers(TypedDict):
    band: str
    why: str
    text: str
    case: Content  # only the rubric's fields, and no id


class RubricForReviewers(TypedDict):
    id: str
    version: int | None  # none in the preview of a version that is not saved yet
    name: str
    construct: str
    excludes: list[str]
    acceptable_from: int
    bands: list[BandForReviewers]
    examples: list[ExampleForReviewers]


def sections(content: Content, fields: Sequence[str] = tuple(FIELDS)) -> list[Section]:
    return [_section(name, value) for name, value in shown(content, fields).items()]


def _section(name: str, value: Any) -> Section:
    section = Section(name=name, label=PLAIN_NAMES.get(name, FIELDS[name]))
    if name == "turns":
        return section | {"turns": [_turn(turn) for turn in value]}
    if name in ("tools_called", "expected_tools"):
        return section | {"tools": [_tool(call) for call in value]}
    if isinstance(value, list):
        return section | {"passages": [_text(passage) for passage in value]}
    return section | {"text": _text(value)}


def _turn(turn: Content) -> ShownTurn:
    return {"role": turn["role"], "text": _text(turn["content"]), "sections": sections(turn)}


def _tool(call: Content) -> ShownTool:
    parts = [(label, _text(call[name])) for name, label in TOOL_PARTS.items() if name in call]
    return {"name": call["name"], "parts": parts}


def _text(value: Any) -> ShownText:
    raw = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return {"raw": raw, "html": to_html(raw)}


def for_reviewers(project_id: int, spec: RubricSpec, version: int | None) -> RubricForReviewers:
    keys = [example.case for example in spec.examples if example.case]
    named = Case.objects.filter(project=project_id, key__in=keys) if keys else []
    cases = {case.key: shown(case.content, spec.fields) for case in named}
    return {
        "id": spec.id,
        "version": version,
        "name": spec.name,
        "construct": spec.question,
        "excludes": spec.excludes,
        "acceptable_from": spec.acceptable_from,
        "bands": [
            {
                "name": b.name,
                "scores": b.scores,
                "description": b.description,
                "acceptable": spec.acceptable(n),
            }
            for n, b in enumerate(spec.bands)
        ],
        "examples": [
            {
                "band": e.band,
                "why": e.why,
                "text": e.text,
                "case": cases.get(e.case, {}) | e.content,
            }
            for e in spec.examples
        ],
    }


def rubric_panel(
    project_id: int, spec: RubricSpec, version: int | None = None
) -> dict[str, object]:
    """The values for `labeling/rubric_head.html`, `bands.html` and `examples.html`."""
    rubric = for_reviewers(project_id, spec, version)
    bands = [{**band, "key": key} for band, key in zip(rubric["bands"], _keys(spec), strict=True)]
    examples = [{**each, "sections": sections(each["case"])} for each in rubric["examples"]]
    return {**rubric, "bands": bands, "examples": examples}


def _keys(spec: RubricSpec) -> Sequence[str]:
    """The key that picks each band: 1, 2, 3 and so on, or its own name if that is a number."""
    names = [band.name for band in spec.bands]
    if set(names) <= {*map(str, range(11))}:
        return ["+" if name == "10" else name for name in names]
    return "1234567890+"[: len(names)]
