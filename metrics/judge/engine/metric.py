"""Builds DeepEval's metric and test case. A metric keeps its result, so each call gets its own."""

from collections.abc import Mapping
from typing import Any

from deepeval.metrics import (
    AnswerRelevancyMetric,
    ConversationalGEval,
    DAGMetric,
    FaithfulnessMetric,
    GEval,
)
from deepeval.metrics.dag import DeepAcyclicGraph
from deepeval.metrics.g_eval import Rubric
from deepeval.test_case import (
    ConversationalTestCase,
    LLMTestCase,
    MultiTurnParams,
    SingleTurnParams,
    ToolCall,
    Turn,
)

from .definition import JudgeDefinition, load_plugin
from .text import inert

EVERY_TURN = ("role", "content")
BUILT_IN = {"faithfulness": FaithfulnessMetric, "answer_relevancy": AnswerRelevancyMetric}


def build_metric(definition: JudgeDefinition, model: Any, content: Mapping[str, object]) -> Any:
    if definition.plugin:
        return load_plugin(definition.plugin)(model=model)
    if definition.dag:
        graph = DeepAcyclicGraph.from_dict(inert(definition.dag))
        return DAGMetric(definition.name, graph, model=model, eval_mode="llm")
    if definition.metric in BUILT_IN:
        return BUILT_IN[definition.metric](model=model, eval_mode="llm")
    return build_geval(definition, model, content, evaluation_steps=inert(definition.steps))


def build_geval(
    definition: JudgeDefinition, model: Any, content: Mapping[str, object], **how: Any
) -> Any:
    kind = ConversationalGEval if definition.conversational else GEval
    bands = [
        Rubric(score_range=band.scores, expected_outcome=inert(band.outcome))
        for band in definition.bands
    ]
    return kind(
        name=definition.name,
        evaluation_params=_parameters(definition, content),
        rubric=bands,
        strict_mode=definition.strict,
        model=model,
        **how,
    )


def build_case(definition: JudgeDefinition, content: Mapping[str, object]) -> Any:
    """Holds the definition's fields and no others, so no metric can read more."""
    if not definition.conversational:
        shown = inert({field: content[field] for field in _single_turn_fields(definition, content)})
        return LLMTestCase(**{"input": "", **_with_tool_calls(shown)})
    kept = (*EVERY_TURN, *definition.turn_fields)
    turns = [
        Turn(**_with_tool_calls({field: turn[field] for field in kept if field in turn}))
        for turn in inert(content["turns"])
    ]
    if not _shows_context(definition, content):
        return ConversationalTestCase(turns=turns)
    # ConversationalGEval cannot put a conversation's context in its prompt, but can its metadata.
    context = inert(content["context"])
    return ConversationalTestCase(turns=turns, context=context, metadata={"context": context})


def _single_turn_fields(definition: JudgeDefinition, content: Mapping[str, object]) -> list[str]:
    return [*definition.fields, *filter(content.get, definition.turn_fields)]


def _shows_context(definition: JudgeDefinition, content: Mapping[str, object]) -> bool:
    return "context" in definition.turn_fields and bool(content.get("context"))


def _parameters(definition: JudgeDefinition, content: Mapping[str, Any]) -> list[Any]:
    if not definition.conversational:
        return [SingleTurnParams(field) for field in _single_turn_fields(definition, content)]
    # DeepEval refuses a field that no turn has.
    turns = content.get("turns", [])
    extras = [field for field in definition.turn_fields if any(turn.get(field) for turn in turns)]
    whole = ["metadata"] if _shows_context(definition, content) else []
    return [MultiTurnParams(field) for field in (*EVERY_TURN, *extras, *whole)]


def _with_tool_calls(fields: dict[str, Any]) -> dict[str, Any]:
    calls = {
        field: [ToolCall(**_in_order(call)) for call in fields[field]]
        for field in ("tools_called", "expected_tools")
        if fields.get(field)
    }
    return fields | calls


def _in_order(value: Any) -> Any:
    """PostgreSQL reorders the keys of stored JSON; the prompt must not depend on that."""
    if isinstance(value, dict):
        return {key: _in_order(value[key]) for key in sorted(value)}
    return [_in_order(item) for item in value] if isinstance(value, list) else value
