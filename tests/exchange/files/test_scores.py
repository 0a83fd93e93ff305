import pytest

from exchange.files.scores import read_scores
from goldsmith_core.errors import Refused
from tests.exchange.files.reading import to_the_end
from tests.sources import source


def scores(text):
    rows = to_the_end(read_scores, source(text, "scores.csv"))
    return [(r.case, r.score, r.repeat) for r in rows]


def test_an_empty_score_is_unscored_and_never_zero():
    assert scores("Case;Score\n007;0,5\nNA;\n") == [("007", 0.5, 1), ("NA", None, 1)]


def test_a_code_fence_is_no_unscored_case_and_wide_digits_are_digits():
    assert scores("```csv\ncase,score\na,０．５\n```\n") == [("a", 0.5, 1)]


@pytest.mark.parametrize("first", [0, 1])
def test_repeats_count_from_zero_or_from_one(first):
    text = f"case,score,repeat\na,1,{first + 1}\na,0,{first}\n"
    assert scores(text) == [("a", 1, 2), ("a", 0, 1)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("7,,", "must be from 0 to 1"),
        ("0.5,,\nb,1,,\nc,high,,", "not a number"),
        ("1,1.5,", "repeat is"),
        ("0,,timeout", "both a score and an error"),
    ],
)
def test_what_is_no_score_is_refused(cells, message):
    with pytest.raises(Refused, match=f"row [24]: .*{message}"):
        scores(f"case,score,repeat,error\na,{cells}\n")
