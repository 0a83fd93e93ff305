"""Label Studio's, Argilla's and OpenAI's shapes. DeepEval's are tested on files that it writes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exchange.files.cases import read_cases
from exchange.files.labels import read_labels
from exchange.files.scores import read_scores
from goldsmith_core.errors import Refused
from labeling.rubrics.versions import read_rubric
from tests.exchange.files.reading import to_the_end
from tests.sources import source
from tests.team import RUBRIC

SPEC = read_rubric(RUBRIC, "rubric.yaml")
TEXT = {"input": "Hi", "actual_output": "Hello"}


def labels(rows, name="export.json", **mapping):
    read = to_the_end(read_labels, source(rows, name, mapping=mapping), SPEC)
    return [(row.case, row.reviewer, SPEC.name_of(row.band), row.note) for row in read]


def choice(band, question="quality", **more):
    return {"from_name": question, "type": "choices", "value": {"choices": [band]}} | more


def task(*annotations, **data):
    return {
        "id": 12,
        "data": TEXT | data,
        "meta": {},
        "annotations": list(annotations),
        "drafts": [{"user": "d", "result": [choice("best")]}],
        "predictions": [{"model_version": "m", "result": [choice("best")]}],
    }


def test_label_studio_gives_only_what_people_submitted():
    note = {"from_name": "comment", "type": "textarea", "value": {"text": ["Too short"]}}
    export = task(
        {"completed_by": 1, "result": [choice("weak"), note]},
        {"completed_by": {"id": 2, "email": "ben@x.example"}, "result": [choice("good")]},
        {"completed_by": 3, "was_cancelled": True, "result": [choice("best")]},
        {"completed_by": 4, "result": [choice("best", origin="prediction")]},
        {"completed_by": 5, "result": [{"from_name": "quality", "value": {"rating": 1}}]},
        {"completed_by": 6, "result": []},
    )
    assert labels([export]) == [
        ("12", "1", "weak", "Too short"),
        ("12", "ben@x.example", "good", ""),
        ("12", "5", "bad", ""),
    ]


def test_label_studios_cases_and_labels_name_a_case_alike():
    export = [task({"completed_by": 1, "result": [choice("good")]}, id="007", topic="a")]
    [case] = read_cases(source(export))
    assert (case.key, case.content, case.slices) == ("007", TEXT, {"topic": "a"})
    assert labels(export)[0][0] == "007"


def test_of_two_questions_the_rubrics_own_or_the_mapped_one_is_read():
    def export(first):
        return [task({"completed_by": 1, "result": [choice("good", first), choice("bad", "tone")]})]

    with pytest.raises(Refused, match="Map one of quality, tone to label"):
        labels(export("quality"))
    assert labels(export("quality"), tone="label")[0][2] == "bad"
    assert labels(export("helpful"))[0][2] == "good"


FLAT = """actual_output,annotation_id,annotator,created_at,id,input,lead_time,quality,topic
Hello,1,ana,2026-01-01,12,Hi,3.5,good,a
Hello,2,ben,2026-01-02,12,Hi,7,"[{""rating"": 1}]",a
Bye,,,,13,Ciao,,,a
"""


def test_label_studios_csv_gives_labels_and_never_turns_an_answer_into_a_slice():
    assert labels(FLAT, "export.csv") == [("12", "ana", "good", ""), ("12", "ben", "bad", "")]
    read = read_cases(source(FLAT, "export.csv", mapping={"topic": "keep"}))
    assert [(case.key, case.slices) for case in read] == [
        (k, {"topic": "a"}) for k in ("12", "12", "13")
    ]


def test_a_tasks_own_label_does_not_pass_for_the_answers():
    text = "annotation_id,annotator,id,label,quality\n1,1,1,good,bad\n2,2,1,good,good\n"
    with pytest.raises(Refused, match="Map one of label, quality to label"):
        labels(text, "export.csv")
    assert [row[2] for row in labels(text, "export.csv", quality="label")] == ["bad", "good"]
    assert [row[2] for row in labels(text, "export.csv", label="label")] == ["good", "good"]


def test_label_studios_id_and_the_datas_own_are_told_apart():
    text = "ID,annotation_id,annotator,id,quality\nT7,1,1,12,good\n"
    assert labels(text, "export.csv", ID="case")[0][0] == "T7"


def record(*responses, **more):
    return {
        "id": "r1",
        "fields": TEXT,
        "metadata": {"topic": "a"},
        "suggestions": {"quality": {"value": "best", "score": 1, "agent": "gpt"}},
        "responses": {"quality": list(responses)},
        "vectors": {},
        "status": "completed",
        "_server_id": "5f0c",
    } | more


def test_argilla_gives_only_what_people_submitted():
    statuses = {"ana": "submitted", "ben": "draft", "cy": "discarded"}
    nested = record(*({"value": "good", "user_id": u, "status": s} for u, s in statuses.items()))
    flat = {
        "id": "r1",
        **TEXT,
        "topic": "a",
        "status": "pending",
        "_server_id": "5f0c",
        "quality.responses": ["good"] * 3,
        "quality.responses.users": list(statuses),
        "quality.responses.status": list(statuses.values()),
        "quality.suggestion": "best",
    }
    for export in (nested, flat):
        assert labels([export]) == [("r1", "ana", "good", "")]
        [case] = read_cases(source([export]))
        assert (case.key, case.content, case.slices) == ("r1", TEXT, {"topic": "a"})


def test_argilla_responses_without_a_status_count_on_completed_records_only():
    response = {"value": "good", "user_id": "ana"}
    assert len(labels([record(response), record(response, id="r2", status="pending")])) == 1
    with pytest.raises(Refused, match=r"no label by a person.*may be drafts"):
        labels([record(response, status="pending")])


CALL = {"id": "1", "type": "function", "function": {"name": "find", "arguments": '{"order": 7}'}}
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Where is order 7?"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "shipped"},
    {"role": "assistant", "content": "On its way."},
]
TOOLS = [{"name": "find", "input_parameters": {"order": 7}, "output": "shipped"}]


@pytest.mark.parametrize("messages", [MESSAGES, json.dumps(MESSAGES)])
def test_openai_messages_become_turns_with_nothing_lost(messages):
    assert next(read_cases(source([{"messages": messages}]))).content == {
        "context": ["Be brief."],
        "turns": [
            {"role": "user", "content": "Where is order 7?"},
            {"role": "assistant", "content": "On its way.", "tools_called": TOOLS},
        ],
    }


def test_one_exchange_of_messages_can_be_a_single_turn_case():
    [case] = read_cases(source([{"messages": MESSAGES}], mapping={"messages": "input"}))
    assert (case.content["input"], case.content["actual_output"]) == (
        "Where is order 7?",
        "On its way.",
    )
    assert case.content["tools_called"] == TOOLS


def test_an_image_in_a_message_is_refused_rather_than_dropped():
    message = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}
    with pytest.raises(Refused, match='holds "image_url"; only text'):
        to_the_end(read_cases, source([{"messages": [message]}]))


def spots(value):
    """Every place in a JSON value, as its holder and key."""
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(part, dict | list):
            yield from spots(part)


@given(st.data())
def test_a_damaged_export_is_read_or_refused_and_never_crashes(data):
    run = TEXT | {"name": "a", "metricsData": [{"name": "m", "score": 1, "reason": "r"}]}
    whole = [
        task({"completed_by": {"id": 1}, "result": [choice("good")]}),
        record({"value": "good", "user_id": "ana"}),
        {"messages": MESSAGES},
        run,
    ]
    for export in json.loads(json.dumps(whole)):
        holder, key = data.draw(st.sampled_from(list(spots(export))))
        holder[key] = data.draw(
            st.sampled_from([None, 1, "x", "\0", "\ud83d", [], [[1]], {"a": {}}])
        )
        for read in (read_cases, read_scores, lambda file: read_labels(file, SPEC)):
            try:
                told = repr(rows := to_the_end(read, source([export])))
            except Refused:
                continue
            assert rows or "metricsData" in export
            assert "\\x00" not in told
            assert "\\ud83d" not in told
