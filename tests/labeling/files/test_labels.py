import io

import pytest

from accounts.refusals import Refused
from labeling.files.labels import read_labels
from labeling.files.source import Source
from labeling.rubrics import read_rubric
from tests.sources import source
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


def labels(text, **options):
    rows = read_labels(source(text, "labels.csv", **options), read_rubric(RUBRIC, "rubric.yaml"))
    return [(row.case, row.reviewer, row.band, row.note) for row in rows]


def test_a_wide_file_has_a_column_for_each_reviewer_and_may_hold_the_case_too():
    text = (
        "ID,Input,Topic,Ana Lee,Ben,Ben note\n007,good,refunds,Good,,\n8,Hi,other,weak,bad,Rude\n"
    )
    assert labels(text) == [
        ("007", "Ana Lee", 2, ""),
        ("8", "Ana Lee", 1, ""),
        ("8", "Ben", 0, "Rude"),
    ]


def test_a_reviewer_who_starts_far_down_a_wide_file_is_not_lost():
    text = "case,ana,ben\n" + "".join(f"c{n},good,\n" for n in range(2500)) + "last,,bad\n"
    assert labels(text)[-1] == ("last", "ben", 0, "")


@pytest.mark.parametrize(
    ("heading", "cell"), [("Consensus", "good"), ("gpt-4o", "good"), ("turns_taken", "3")]
)
def test_a_column_that_may_be_no_person_has_to_be_mapped(heading, cell):
    text = f"case,ana,{heading}\nc1,good,{cell}\n"
    with pytest.raises(Refused, match="one person's own labels"):
        labels(text)
    assert len(labels(text, mapping={heading: "ignore"})) == 1
    assert len(labels(text, mapping={heading: "keep"})) == 2


def test_a_slip_in_a_wide_file_is_refused_with_its_row():
    with pytest.raises(Refused, match="row 3: 'godo' is not a band"):
        labels("case,ana\nc1,good\nc2,godo\n")


def test_stars_out_of_five_are_not_read_as_scores_out_of_ten():
    text = "case,reviewer,label\n" + "".join(f"c{n},ana,{n % 5 + 1}\n" for n in range(30))
    with pytest.raises(Refused, match="another scale"):
        labels(text)
    assert len(labels(text + "c30,ana,9\n")) == 31
