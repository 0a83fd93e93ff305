import io

import pytest

from accounts.refusals import Refused
from labeling.files.labels import read_labels

BANDS = {"harmful": 0, "very-poor": 3, "resolved": 6}


def band(label, bands=BANDS):
    file = io.BytesIO(f"case;reviewer;label\nc1;a;{label}\n".encode())
    return next(read_labels(file, "labels.csv", bands)).band


@pytest.mark.parametrize("label", ["very-poor", " Very Poor ", "very_poor", "3", "5.0", "5,5"])
def test_a_label_is_a_bands_name_or_a_score_inside_it(label):
    assert band(label) == "very-poor"


@pytest.mark.parametrize("label", ["3", "3.0"])
def test_a_band_named_by_a_number_wins_over_the_score(label):
    assert band(label, {"1": 0, "2": 3, "3": 6}) == "3"


@pytest.mark.parametrize("label", ["good", "11", "-1", "NaN"])
def test_any_other_label_is_refused_with_the_choices(label):
    with pytest.raises(Refused, match=r"labels\.csv row 2: .* harmful, very-poor, resolved or a"):
        band(label)
