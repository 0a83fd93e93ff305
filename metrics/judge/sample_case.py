"""A made-up case with a right answer, for trying a model without touching a project's cases."""

from labeling.cases.content import Content
from metrics.judge.engine.definition import JudgeDefinition

QUESTION, ANSWER = "What is two and two?", "Four."
CASE = {
    "input": QUESTION,
    "actual_output": ANSWER,
    "expected_output": ANSWER,
    "context": ["Two and two make four."],
    "retrieval_context": ["Two and two make four."],
    "tools_called": [],
    "expected_tools": [],
    "turns": [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}],
}


def made_up_case(definition: JudgeDefinition) -> Content:
    return {field: CASE.get(field, QUESTION) for field in definition.fields}
