import pytest

from exchange.files.cases import read_cases, slice_columns
from goldsmith_core.errors import Refused
from tests.sources import source


def case(text, **mapping):
    return next(iter(list(read_cases(source(text, "cases.csv", mapping=mapping)))))


def test_another_tools_word_is_taken_for_a_missing_column_and_reported():
    file = source("Question,Response\nHi,Hello\n", "cases.csv")
    assert next(read_cases(file)).content == {"input": "Hi", "actual_output": "Hello"}
    assert file.found.notices()[0] == "Read the column Question as input."


def test_it_stays_a_slice_beside_the_column_itself():
    assert case("input,prompt\nHi,v2\n").slices == {"prompt": "v2"}


def test_two_words_for_one_column_are_not_chosen_between():
    with pytest.raises(Refused, match="no column named input"):
        case("question,prompt\nHi,v2\n")
    assert case("question,prompt\nHi,v2\n", prompt="input").content == {"input": "v2"}


def test_a_mapping_overrules_a_columns_own_name_and_loses_nothing():
    read = case(
        "id,Ticket No,input,split,junk\n1,T7,Hi,train,x\n",
        **{"ticket_no": "ID", "split": "keep", "junk": "ignore"},
    )
    assert (read.key, read.slices) == ("T7", {"original_id": "1", "original_split": "train"})


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"reply": "actual_ouput"}, "cannot be read as actual_ouput"),
        ({"replies": "actual_output"}, "has no column replies to map. It has input, reply, b"),
        ({"reply": "group", "b": "group"}, "two columns are named group"),
    ],
)
def test_a_slip_in_a_mapping_is_refused(mapping, message):
    with pytest.raises(Refused, match=message):
        case("input,reply,b\nHi,Hello,x\n", **mapping)


def test_headings_that_differ_only_in_letter_case_are_mapped_one_by_one():
    text = "ID,id,input\nT7,1,Hi\n"
    file = source(text, "cases.csv")
    with pytest.raises(Refused, match=r"named id \(ID and id\)"):
        list(read_cases(file))
    assert file.found.unclear_columns() == ["ID", "id"]
    assert (case(text, ID="id").key, case(text, id="id").key) == ("T7", "1")
    assert case(text, ID="id", id="ignore").slices == {}


def test_slices_named_like_a_tools_columns_read_back_as_slices():
    names = [
        "answer",
        "messages",
        "ignore",
        "annotation_id",
        "annotator",
        "_server_id",
        "gold.band",
    ]
    slices = dict.fromkeys(names, "x")
    kept = dict.fromkeys(["annotation_id", "annotator", "gold.band"], "keep")
    file = source([{"input": "Hi"} | slice_columns(slices)], mapping=kept)
    assert next(read_cases(file)).slices == slices
