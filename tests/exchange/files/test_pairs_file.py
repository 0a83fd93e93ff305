import pytest

from exchange.files.pairs import read_pairs
from goldsmith_core.errors import Refused
from labeling.rubrics.versions import read_rubric
from tests.sources import source
from tests.team import RUBRIC


def test_a_pair_that_cannot_be_stored_is_refused_rather_than_dropped():
    pair = {"input": "Hi", "good": "Hello", "bad": "Go away"}
    file = source([pair, pair | {"good": "x" * 1_000_001}])
    with pytest.raises(Refused, match="row 2: good is longer than the limit"):
        list(read_pairs(file, read_rubric(RUBRIC, "rubric.yaml")))
