import io
import json

import pytest

from exchange.files.cases import read_cases, slice_columns
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from labeling.cases.identity import digest_of
from tests.exchange.files.reading import to_the_end


def cases(*rows):
    return to_the_end(read_cases, Source(io.BytesIO(json.dumps(rows).encode()), "cases.json"))


def case(**row):
    return cases({"input": "Where is it?", **row})[0]


def test_a_row_parts_into_id_group_split_content_and_slices():
    text = 'ID,Group,Split,Input,Language,Metadata\n007,g,Held out,Hi,en ,"{""Turn"": 2}"\n'
    [read] = read_cases(Source(io.BytesIO(text.encode()), "cases.csv"))
    assert (read.key, read.group, read.split) == ("007", "g", "held-out")
    assert read.content == {"input": "Hi"}
    assert read.slices == {"language": "en", "Turn": "2"}


def test_without_an_id_the_content_alone_gives_one():
    assert case(language="en").key == case(language="de").key
    assert case(actual_output="Here.").key != case(actual_output="There.").key


def test_line_ends_and_accents_as_systems_save_them_make_no_new_case():
    assert digest_of({"input": "é\nb"}) == digest_of({"input": "e\u0301\r\nb"})


def test_the_same_input_shares_a_group_whatever_its_case_and_spacing():
    assert case(actual_output="a").group == case(input="where  is it? ", actual_output="b").group
    assert case().group != case(input="Who are you?").group


def test_conversations_that_only_open_alike_are_different_groups():
    talks = [[{"role": "user", "content": text} for text in ("Hi", then)] for then in "ab"]
    first, second = cases(*({"turns": turns} for turns in talks))
    assert first.group != second.group


def test_a_golden_as_deepeval_saves_it():
    read = case(
        name="g1",
        actual_output=None,
        comments=None,
        retrieval_context=["a|b"],
        tools_called=[{"name": "find", "type": "FUNCTION", "inputParameters": {"orderId": 7}}],
        additional_metadata={"topic": "refund", "tags": ["a"], "none": None},
    )
    assert read.key == "g1"
    assert read.content == {
        "input": "Where is it?",
        "retrieval_context": ["a|b"],
        "tools_called": [{"name": "find", "input_parameters": {"orderId": 7}}],
    }
    assert read.slices == {"topic": "refund", "tags": '["a"]'}


def test_outside_deepevals_files_name_is_a_slice():
    assert case(name="Acme").slices == {"name": "Acme"}


def test_a_conversation_keeps_its_turns():
    turns = [
        {"role": "User", "content": "Hi", "user_id": None, "mcp_tools_called": None},
        {"role": "assistant", "content": "", "toolsCalled": [{"name": "find", "output": 0}]},
    ]
    assert cases({"turns": json.dumps(turns)})[0].content == {
        "turns": [
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "", "tools_called": [{"name": "find", "output": 0}]},
        ]
    }


@pytest.mark.parametrize(
    ("cell", "passages"),
    [
        ('["a", "b"]', ["a", "b"]),
        ("['a', \"it's\"]", ["a", "it's"]),
        ("['He said \"a\" \"b\"', 'c']", ['He said "a" "b"', "c"]),
        ("[]", []),
        ("| a | b |", ["| a | b |"]),
        ("[1] Refunds take 5 days.", ["[1] Refunds take 5 days."]),
    ],
)
def test_a_cell_holds_a_list_or_one_passage(cell, passages):
    assert case(context=cell).content["context"] == passages


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"input": " ", "question": "Hi"}, "row 1: no input or turns; .*question"),
        ({"split": "train"}, 'split is "train"'),
        ({"context": '["a", "b"'}, "context is not valid JSON"),
        ({"context": [{"text": "a"}]}, "context must be a text or a list of texts"),
        ({"tools_called": ["find"]}, "must be a list of objects, each with name"),
        ({"tools_called": [{"name": "a", "args": {}}]}, "tools_called 1: args would be lost"),
        ({"turns": [{"role": "system", "content": "a"}]}, 'is the role "system" the user'),
        ({"turns": [{"role": "user"}]}, "turns 1: no content"),
        ({"metadata": {f"k{n}": "v" for n in range(951)}}, "limit of 950 slices"),
        ({"topic": "a", "metadata": {"topic": "b"}}, "topic is given twice"),
    ],
)
def test_what_cannot_be_kept_whole_is_refused(row, message):
    with pytest.raises(Refused, match=message):
        case(**row)


def test_slices_of_any_name_read_back_as_they_were():
    slices = {"topic": "a", "Model Name": "b", "input": "c", "id": "d", "name": "e"}
    assert case(**slice_columns(slices)).slices == slices
