import io

import pytest

from accounts.refusals import Refused
from labeling.files.labels import read_labels
from labeling.files.source import Source
from labeling.rubrics import read_rubric
from tests.team import RUBRIC

NAMED = RUBRIC.replace("weak", "very-poor")
NUMBERED = RUBRIC.replace("name: bad", "name: 1").replace("weak", "2").replace("good", "3")


def band(label, rubric=NAMED):
    file = io.BytesIO(f"case;reviewer;label\nc1;a;{label}\n".encode())
    spec = read_rubric(rubric, "rubric.yaml")
    return spec.bands[next(read_labels(Source(file, "labels.csv"), spec)).band].name


@pytest.mark.parametrize("label", ["very-poor", " Very Poor ", "very_poor", "3", "5.0", "5,5"])
def test_a_label_is_a_bands_name_or_a_score_inside_it(label):
    assert band(label) == "very-poor"


@pytest.mark.parametrize("label", ["3", "3.0"])
def test_a_band_named_by_a_number_wins_over_the_score(label):
    assert band(label, NUMBERED) == "3"


@pytest.mark.parametrize("label", ["fine", "11", "-1", "NaN"])
def test_any_other_label_is_refused_with_the_choices(label):
    with pytest.raises(Refused, match=r"labels\.csv row 2: .*bad, very-poor, good, best"):
        band(label)
