import csv
import io
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exchange.files.cases import read_cases
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from tests.commands import run
from tests.endpoint import Endpoint, Reply
from tests.exchange.files.reading import to_the_end

TIME = "2026-03-02T10:00:00+00:00"
CALL = {"name": "look_up", "input_parameters": {"order": 7}, "output": {"status": "shipped"}}
CONTENT = {
    "input": "Where is it?",
    "actual_output": "On its way.",
    "context": ["Be brief."],
    "retrieval_context": ["Parcels take 3 days."],
    "tools_called": [CALL],
}
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Where is it?"}]
REPLY = {"role": "assistant", "content": "On its way."}


def observation(name, kind, given, made, parent="root"):
    at = {"id": name, "traceId": "t1", "startTime": TIME, "parentObservationId": parent}
    return at | {"name": name, "type": kind, "input": json.dumps(given), "output": json.dumps(made)}


def a_run(name, kind, given, made, parent="t1"):
    at = {"id": name, "trace_id": "t1", "parent_run_id": parent, "start_time": TIME[:19]}
    extra = {"metadata": {"thread_id": "s1", "plan": "pro", "ls_provider": "openai"}}
    return at | {"name": name, "run_type": kind, "inputs": given, "outputs": made, "extra": extra}


def langchain(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": fields}


def phoenix(name, kind, attributes, parent="root"):
    at = {"context": {"trace_id": "t1", "span_id": name}, "parent_id": parent, "start_time": TIME}
    return at | {"name": name, "span_kind": kind, "attributes": attributes}


def dataframe(span):
    ids = {f"context.{key}": value for key, value in span["context"].items()}
    rest = {key: value for key, value in span.items() if key not in ("context", "attributes")}
    return ids | rest | {f"attributes.{k}": v for k, v in span["attributes"].items()}


def otlp(name, attributes):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    ids = {"traceId": "AAAAAAAAAAAAAAAAAAAAAQ==", "spanId": name, "parentSpanId": "missing"}
    return ids | {"name": name, "startTimeUnixNano": "1772445600000000000", "attributes": pairs}


TRACE = {"id": "t1", "timestamp": TIME, "sessionId": "s1", "metadata": '{"plan": "pro"}'}
TRACE |= {"input": '{"args": ["Where is it?"], "kwargs": {}}', "output": "On its way."}
TRACE |= {"userId": "u1", "tags": ["web"]}
OBSERVATIONS = [
    observation("root", "SPAN", {"question": "Where is it?"}, REPLY, None)
    | {"sessionId": "s1", "metadata": {"plan": "pro"}},
    observation("search", "RETRIEVER", "it", [{"text": "Parcels take 3 days."}]),
    observation("look_up", "TOOL", {"order": 7}, {"status": "shipped"}),
    observation("write", "GENERATION", CHAT, REPLY),
]
PROMPT = [
    langchain("SystemMessage", content="Be brief."),
    langchain("HumanMessage", content="Passages: … Question: Where is it?"),
]
RUNS = [
    a_run("t1", "chain", {"question": "Where is it?"}, {"output": "On its way."}, None),
    a_run("search", "retriever", {}, {"documents": [{"page_content": "Parcels take 3 days."}]}),
    a_run("look_up", "tool", {"order": 7}, {"output": {"status": "shipped"}}),
    a_run("write", "llm", {"messages": [PROMPT]}, {"choices": [{"message": REPLY}]}),
]
SPANS = [
    phoenix(
        "root",
        "CHAIN",
        {"input.value": "Where is it?", "session.id": "s1", "metadata": {"plan": "pro"}},
        None,
    ),
    phoenix(
        "search",
        "RETRIEVER",
        {"retrieval.documents": [{"document.content": "Parcels take 3 days."}]},
    ),
    phoenix(
        "look_up", "TOOL", {"input.value": '{"order": 7}', "output.value": '{"status": "shipped"}'}
    ),
    phoenix(
        "write",
        "LLM",
        {
            "llm.input_messages": [{f"message.{k}": v for k, v in m.items()} for m in CHAT],
            "llm.output_messages.0.message.content": "On its way.",
        },
    ),
]
FILES = {
    "langfuse.json": {"trace": TRACE, "observations": OBSERVATIONS},
    "langfuse-new.json": {"observations": OBSERVATIONS, "scores": [{"name": "ok", "value": 1}]},
    "langfuse-api.json": {"data": OBSERVATIONS[::-1], "meta": {"page": 1}},
    "langfuse.csv": OBSERVATIONS,
    "langfuse-retyped.csv": [{k.upper(): v for k, v in row.items()} for row in OBSERVATIONS],
    "langsmith.jsonl": RUNS,
    "langsmith-tree.json": RUNS[0] | {"child_runs": RUNS[1:]},
    "langsmith.csv": RUNS,
    "phoenix.json": {"data": SPANS},
    "phoenix.csv": list(map(dataframe, SPANS)),
}


def written(name, data):
    if name.endswith(".jsonl"):
        return "\n".join(map(json.dumps, data))
    if name.endswith(".json"):
        return json.dumps(data)
    table = csv.DictWriter(text := io.StringIO(), {key: 0 for row in data for key in row})
    table.writeheader()
    table.writerows(data)  # an object as pandas writes it
    return text.getvalue()


def read(name, data, **options):
    source = Source(io.BytesIO(written(name, data).encode()), name, **options)
    return to_the_end(read_cases, source), source.found.notices()


@pytest.mark.parametrize("name", FILES)
def test_each_tools_export_gives_the_same_case(name):
    [case], _ = read(name, FILES[name])
    assert (case.key, case.group, case.content) == ("t1", "session-s1", CONTENT)
    assert case.slices.items() >= {"time": TIME, "plan": "pro"}.items()
    assert "s1" not in case.slices.values()


def test_a_teams_own_log_is_a_plain_table():
    row = {"id": "a", "timestamp": TIME, "input": "Q", "output": "A", "session_id": "s", "ok": "y"}
    assert read("log.csv", [row])[0][0].slices["ok"] == "y"


def test_tempos_file_with_older_attributes_and_no_root_span():
    said = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Hi"}
    spans = [otlp("a", said | {"gen_ai.completion.0.content": "Hello"}), otlp("b", {})]
    [case], _ = read("t.json", {"batches": [{"instrumentationLibrarySpans": [{"spans": spans}]}]})
    assert (case.key, case.slices["time"]) == (f"{1:032}", TIME)
    assert case.content == {"input": "Hi", "actual_output": "Hello", "tools_called": []}


def test_a_session_is_one_conversation_and_what_is_left_out_is_named():
    later = TRACE | {"id": "t2", "timestamp": "2026-03-02T11:00:00Z", "input": "Thanks"}
    rows = [later, TRACE, TRACE | {"id": "t3", "output": None}]
    [case], notices = read("traces.csv", rows, sessions=True)
    assert [turn["content"] for turn in case.content["turns"][::2]] == ["Where is it?", "Thanks"]
    assert "Left out 1 row of traces with no answer: row t3." in notices
    assert not any("column" in notice for notice in notices)
    with pytest.raises(Refused, match="CAPTURE_MESSAGE_CONTENT"):
        read("t.jsonl", [{"resourceSpans": [{"scopeSpans": [{"spans": [otlp("a", {})]}]}]}])


KEYS = "role content parts type messages kwargs args lc id function tool_calls output choices"
JUNK = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "user", "tool", "[", "tool_call", "\0"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=150)
@given(st.sampled_from([OBSERVATIONS, RUNS, SPANS]), st.data())
def test_a_damaged_span_is_read_or_refused(rows, data):
    damaged = data.draw(st.sampled_from(rows))
    junk = data.draw(st.dictionaries(st.sampled_from(sorted(damaged)), JUNK, max_size=3))
    with suppress(Refused):
        cases, _ = read("t.jsonl", [row | junk if row is damaged else row for row in rows])
        assert all(case.content["input"].strip() for case in cases)


def calls_a_tool_for_an_order(body):
    last = body["messages"][-1]
    if last["role"] != "user" or "order" not in last["content"]:
        return None
    function = {"name": "look_up", "arguments": '{"order": 7}'}
    call = {"id": f"call-{last['content'][-2]}", "type": "function", "function": function}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    return Reply(body=json.dumps({"id": "r", "model": "small", "choices": [choice]}))


@pytest.mark.slow
def test_what_the_real_sdk_and_instrumentation_write_is_imported(team, tmp_path):
    with Endpoint(lambda prompt: "On its way.", vet=calls_a_tool_for_an_order) as endpoint:
        subprocess.run(
            [sys.executable, Path(__file__).with_name("instrumented.py"), endpoint.url, tmp_path],
            env=os.environ | {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY"},
            check=True,
        )
    files = sorted(tmp_path.iterdir())
    assert len(files) == 4
    call = CALL | {"output": '{"status": "shipped"}'}
    for file in files:
        assert run("import", "cases", "support", file, "--batch", file.stem)["added"] == 3
        assert run("import", "cases", "support", file, "--batch", file.stem)["added"] == 0
        cases = team.project.cases.filter(batch__name=file.stem).order_by("pk")
        asked = {"Where is order 7?": [call], "Danke schön": [], "And order 8?": [call]}
        said = {"actual_output": "On its way.", "context": ["Be brief."]}
        assert [case.content for case in cases] == [
            said | {"input": question, "tools_called": calls} for question, calls in asked.items()
        ], file.name
        assert [case.group == "session-s1" for case in cases] == [True, True, False]
        assert cases[0].slices["model"] == "small-0001"
