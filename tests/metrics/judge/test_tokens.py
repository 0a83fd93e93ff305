import asyncio

import pytest

from metrics.judge.engine.decide import first_prompt
from metrics.judge.tokens import BYTES_A_TOKEN, usual_tokens
from tests.endpoint import Endpoint
from tests.metrics.judge.engine.asking import CASE, defined

ROWS = {"rows": [{"id": n, "tags": ["a", "b"], "at": {"x": n}} for n in range(30)]}
CALLS = [{"name": "look", "input_parameters": ROWS, "output": ROWS}, {"name": "a", "output": [1]}]
TURN = {"role": "assistant", "content": "Found it. " * 50}


@pytest.mark.parametrize(
    "content",
    [
        CASE | {"input": 'A "quoted" line.\n' * 400},
        CASE | {"retrieval_context": ["Rückerstattung am Montag. " * 40] * 9},
        CASE | {"tools_called": CALLS, "expected_tools": CALLS},
        CASE | {"tools_called": [{"name": "ping"}] * 90},
        {"turns": [TURN] * 30},
        {"turns": [TURN | {"tools_called": CALLS}] * 3},
    ],
)
def test_the_estimate_measures_the_prompt(content):
    with Endpoint() as endpoint:
        in_turns = ["tools_called"] * ("turns" in content)
        definition = defined(endpoint, fields=list(content), turn_fields=in_turns)
    prompt = asyncio.run(first_prompt(definition, content))
    read, _ = usual_tokens(definition, content)
    assert read * BYTES_A_TOKEN == pytest.approx(len(prompt.encode()), rel=0.05)
