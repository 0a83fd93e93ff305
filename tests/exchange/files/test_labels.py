import io

import pytest

from exchange.files.labels import read_labels
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from labeling.rubrics.versions import read_rubric
from tests.exchange.files.reading import to_the_end
from tests.sources import source
from tests.team import RUBRIC

NAMED = RUBRIC.replace("weak", "very-poor")
NUMBERED = RUBRIC.replace("name: bad", "name: 1").replace("weak", "2").replace("good", "3")


def band(label, rubric=NAMED):
    file = io.BytesIO(f"case;reviewer;label\nc1;a;{label}\nc2;a;9\n".encode())
    spec = read_rubric(rubric, "rubric.yaml")
    first, *_ = to_the_end(read_labels, Source(file, "labels.csv"), spec)
    return spec.bands[first.band].name


@pytest.mark.parametrize("label", ["very-poor", " Very Poor ", "very_poor", "3", "5.0", "5,5"])
def test_a_label_is_a_bands_name_or_a_score_inside_it(label):
    assert band(label) == "very-poor"


@pytest.mark.parametrize("label", ["3", "3.0"])
def test_a_band_named_by_a_number_wins_over_the_score(label):
    assert band(label, NUMBERED) == "3"


@pytest.mark.parametrize("label", ["fine", "11", "-1", "inf"])
def test_any_other_label_is_refused_with_the_choices(label):
    with pytest.raises(Refused, match=r"labels\.csv row 2: .*bad, very-poor, good, best"):
        band(label)


def labels(text, **options):
    file = source(text, "labels.csv", **options)
    rows = to_the_end(read_labels, file, read_rubric(RUBRIC, "rubric.yaml"))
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
    ("heading", "cell"),
    [("Consensus", "good"), ("gpt-4o", "good"), ("taken", "7"), ("Status", "Good")],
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


@pytest.mark.parametrize(
    "text",
    [
        "case,ana,Priority\nc1,8,9\n",
        "case,ana,sla\nc1,8,1\nc2,2,2\nc3,9,3\n",
        "case,ana,zendesk\nc1,good,Good\nc2,bad,Open\nc3,bad,Pending\n",
        "case,ana,\nc1,8,7\n",
    ],
)
def test_a_column_that_is_unlike_a_reviewers_is_asked_about(text):
    file = source(text, "labels.csv")
    with pytest.raises(Refused, match="one person's own labels"):
        read_labels(file, read_rubric(RUBRIC, "rubric.yaml"))
    [asked] = file.found.unclear_columns()
    assert {row[1] for row in labels(text, mapping={asked: "ignore"})} == {"ana"}


@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize(("header", "row"), [("reviewer,label", "ana,{}"), ("ana", "{}.0")])
def test_stars_out_of_five_are_asked_about_at_any_size(count, header, row):
    text = f"case,{header}\n" + "".join(f"c{n},{row.format(5 - n % 2)}\n" for n in range(count))
    with pytest.raises(Refused, match=r"may be stars.* means: (4, )?5\.$"):
        labels(text)
    assert labels(text, values={"5": "best", "4": "good"})[0][2] == 3
    assert labels(f"{text}last,{row.format(9)}\n")[0][2] == 1


@pytest.mark.parametrize(
    ("header", "notes"),
    [
        ("Ana label,Ana note,Ben label,Ben note", ["a", "b"]),
        ("Rater 1,Comment 1,Rater 2,Comment 2", ["a", "b"]),
        ("Ana,Ana Lee why,Ana Lee,Why (Ana)", ["b", "a"]),
        ("Ana,Notes,Ben,Comments", ["a\n\nb", "a\n\nb"]),
        ("Ana,Notes,Ben,Ben's notes", ["a", "a\n\nb"]),
    ],
)
def test_a_note_goes_to_the_reviewer_in_its_heading_or_else_to_all(header, notes):
    assert [row[3] for row in labels(f"case,{header}\nc1,good,a,bad,b\n")] == notes


def test_several_columns_can_be_mapped_to_note():
    text = "case,Ana,Ana said,Ben,Ben said\nc1,good,a,bad,b\n"
    read = labels(text, mapping={"Ana said": "note", "Ben said": "note"})
    assert [row[3] for row in read] == ["a", "b"]


def test_columns_and_rows_that_give_no_label_are_named():
    file = source("case,ana,Topic,Notes\nc1,good,a,\nc2,,b,Later\n", "labels.csv")
    assert len(list(read_labels(file, read_rubric(RUBRIC, "rubric.yaml")))) == 1
    assert file.found.notices()[-2:] == [
        "Left out 1 row with a note but no label: row 3.",
        "Left out 1 column: Topic.",
    ]
