"""A rough count of tokens that needs neither DeepEval nor a tokenizer."""

import json
from typing import Any

from labeling.cases.content import Content, shown
from metrics.judge.engine.definition import JudgeDefinition
from metrics.judge.engine.prompts import filled

BYTES_A_TOKEN = 4
# For each metric: its calls for one decision, and the size of DeepEval's own words in them.
CALLS = {"faithfulness": 4, "answer_relevancy": 3}
TEMPLATE_BYTES = {"geval": 900, "faithfulness": 4700, "answer_relevancy": 3400}
USUAL_TEMPLATE_BYTES = 800
TOOL_CALL_BYTES = 36
USUAL_REPLY_TOKENS = 100


def usual_tokens(definition: JudgeDefinition, content: Content) -> tuple[int, int]:
    """Read and written, for one decision."""
    if definition.arguments:
        return 0, 0
    if definition.prompt:
        size = sum(len(each.content.encode()) for each in filled(definition.prompt, content))
        return size // BYTES_A_TOKEN, USUAL_REPLY_TOKENS
    calls = calls_of(definition)
    case = _in_prompt(shown(content, [*definition.fields, *definition.turn_fields]))
    told = [definition.steps, [band.outcome for band in definition.bands], definition.dag]
    own = len(json.dumps(told, ensure_ascii=False).encode())
    template = TEMPLATE_BYTES.get(definition.metric, USUAL_TEMPLATE_BYTES * calls)
    # The built-in metrics send each field about once, and then what they drew from it.
    readings = 2 if definition.metric in CALLS else calls
    return (template + own + readings * case) // BYTES_A_TOKEN, calls * USUAL_REPLY_TOKENS


def calls_of(definition: JudgeDefinition) -> int:
    if definition.dag:
        return 1 + sum(node["type"] != "VerdictNode" for node in definition.dag["nodes"].values())
    return CALLS.get(definition.metric, 1)


def _in_prompt(fields: dict[str, Any]) -> int:
    """The bytes that a case's or a turn's fields take, in the form that DeepEval gives them."""
    size = 0
    for name, value in fields.items():
        if name == "turns":
            size += sum(map(_in_prompt, value))
        elif name in ("tools_called", "expected_tools"):
            size += sum(map(_tool_call, value))
        else:
            size += len(str(value).encode())
        size += len(name) + 6
    return size


def _tool_call(call: dict[str, Any]) -> int:
    """Objects are written as indented JSON, which can take several times the room."""
    lines = [
        f"{name}={json.dumps(v, indent=4, ensure_ascii=False) if isinstance(v, dict) else repr(v)},"
        for name, v in call.items()
    ]
    return TOOL_CALL_BYTES + len("\n".join(lines).replace("\n", "\n    ").encode())
