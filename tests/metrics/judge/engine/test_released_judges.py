"""Judges that version 0.1.0 stored keep their hash and their requests.

released_requests.json holds what that version computed and sent, with a digest for the prompt.
"""

import json
from pathlib import Path

import pytest

from metrics.judge.engine.definition import Model
from metrics.judge.engine.hashing import digest
from tests.endpoint import Endpoint
from tests.metrics.judge.engine.asking import ask, defined

RELEASED = json.loads(Path(__file__).with_name("released_requests.json").read_bytes())


@pytest.mark.parametrize("then", RELEASED, ids=lambda then: f"{then['provider']} {then['model']}")
def test_the_hash_and_the_request_are_the_same(then):
    provider, name = then["provider"], then["model"]
    with Endpoint() as endpoint:
        assert ask(endpoint, provider=provider, model=name).score == 0.8
    definition = defined(endpoint).model_copy(update={"model": Model(provider=provider, name=name)})
    assert digest(definition.model_dump(mode="json")) == then["hash"]
    [request] = endpoint.requests
    assert (request.path, digest(request.prompt)) == (then["path"], then["prompt"])
    body = json.dumps(request.body).replace(json.dumps(request.prompt), '"PROMPT"')
    assert json.loads(body) == then["body"]
