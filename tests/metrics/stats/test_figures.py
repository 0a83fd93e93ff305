import json

import pytest
from pydantic import TypeAdapter, ValidationError

from metrics.stats.figures import Figure, figure, plain, undefined

FIGURES = TypeAdapter(list[Figure])


def test_pydantic_reads_the_json_of_a_figure():
    figures = [figure(0.5, 0.25, 0.75, 8), undefined("None yet.")]
    assert FIGURES.validate_json(json.dumps(plain(figures)), strict=True, extra="forbid") == figures


def test_a_value_without_its_interval_is_no_figure():
    with pytest.raises(ValidationError):
        FIGURES.validate_json('[{"value": 0.5}]')


def test_the_schema_gives_both_forms():
    assert list(FIGURES.json_schema(mode="serialization")["$defs"]) == [
        "DefinedFigure",
        "UndefinedFigure",
    ]
