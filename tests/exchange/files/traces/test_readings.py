"""Which span and field become the case, and what is asked where a trace does not say."""

import json

import pytest

from exchange.files.cases import read_cases
from exchange.tables import limits
from exchange.tables.source import Source
from exchange.traces.shapes import UnclearTraces
from goldsmith_core.errors import Refused
from tests.exchange.files.reading import to_the_end
from tests.exchange.files.traces.test_traces import (
    CONTENT,
    SPANS,
    a_run,
    dataframe,
    langchain,
    observation,
    otlp,
    read,
    written,
)

Q, A = "What is the late fee?", "20 cents a day."
PLAIN = {"input": Q, "actual_output": A, "tools_called": []}
BRIEF = PLAIN | {"context": ["Be brief."]}
FEE = {"name": "fee", "input_parameters": {"days": 1}, "output": "20"}


def says(role, content, **more):
    return {"role": role, "content": content} | more


def call(name, system, question, reply, trace="t1", parent="root"):
    given = {"messages": [says("system", system), says("user", question)]}
    made = reply and {"choices": [{"message": says("assistant", reply)}]}
    return a_run(name, "llm", given, made, parent) | {"trace_id": trace, "id": f"{name} {system}"}


def root(given=None, made=None, trace="t1"):
    return a_run("root", "chain", given, made, None) | {"trace_id": trace}


def contents(rows, **options):
    return [case.content for case in read("t.jsonl", rows, **options)[0]]


def gemini(role, *parts):
    return {"role": role, "parts": list(parts)}


def item(text):
    return says("assistant", [{"type": "output_text", "text": text}], type="message")


OPENAI_CALL = {"id": "c1", "function": {"name": "fee", "arguments": '{"days": 1}'}}
FORMATS = {
    "responses": (
        {"model": "m", "input": Q, "instructions": "Be brief.", "user": "u-7"},
        {"output": [{"type": "reasoning"}, item("One moment."), item(A)]},
        BRIEF | {"actual_output": f"One moment.\n\n{A}"},
    ),
    "instructions in the response": (
        [says("user", Q)],
        {"instructions": "Be brief.", "output": [item(A)]},
        BRIEF,
    ),
    "anthropic's citations": (
        {"system": [{"type": "text", "text": "Be brief."}], "messages": [says("user", Q)]},
        says("assistant", [{"type": "text", "text": t} for t in ("20 cents", " a day", ".")]),
        BRIEF,
    ),
    "vertex": (
        {
            "model": "projects/secret/models/m",
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "contents": [
                gemini("user", {"text": Q}),
                gemini(
                    "model",
                    *({"functionCall": {"name": "fee", "args": {"days": n}}} for n in (1, 2)),
                ),
                gemini(
                    "user",
                    *({"functionResponse": {"name": "fee", "response": n}} for n in ("20", "40")),
                ),
            ],
        },
        {
            "candidates": [
                {"content": gemini("model", {"text": "Hm", "thought": True}, {"text": A})}
            ]
        },
        BRIEF | {"tools_called": [FEE, FEE | {"input_parameters": {"days": 2}, "output": "40"}]},
    ),
    "langchain's completion": ({"prompts": [Q]}, {"generations": [[{"text": A}]]}, PLAIN),
    "langchain's additional_kwargs": (
        {
            "messages": [
                [
                    langchain("HumanMessage", content=Q),
                    langchain(
                        "AIMessage", content="", additional_kwargs={"tool_calls": [OPENAI_CALL]}
                    ),
                    langchain("ToolMessage", content="20", tool_call_id="c1"),
                ]
            ]
        },
        {"generations": [[{"text": A, "message": langchain("AIMessage", content=A)}]]},
        PLAIN | {"tools_called": [FEE]},
    ),
    "an answer in JSON": (
        [says("user", Q)],
        says("assistant", '{"answer": "20 cents", "per": "day"}'),
        PLAIN | {"actual_output": '{"answer": "20 cents", "per": "day"}'},
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_published_format_is_decoded(name):
    given, made, content = FORMATS[name]
    assert contents([a_run("call", "llm", given, made, None)]) == [content]


def test_langfuses_quoting_is_removed():
    [content] = contents([observation("root", "SPAN", Q, 'A "fee".\nPay it.', None)])
    assert content == {"input": Q, "actual_output": 'A "fee".\nPay it.'}


def test_only_the_call_that_wrote_the_answer_gives_its_system_prompt():
    calls = [call("a", "Guard.", Q, "safe"), call("b", "Be brief.", Q, A)]
    calls.append(call("c", "Grade.", A, "yes"))
    given = {"text": Q, "member": "m-7"}
    assert contents([root(given, {"output": A}), *calls]) == [BRIEF]
    refusal = {"input": Q, "actual_output": "I cannot say."}
    assert contents([root(Q, "I cannot say."), calls[0]]) == [refusal]


def test_calls_side_by_side_are_asked_about_and_so_is_a_guard_alone():
    rows = [root(), call("chat", "Guard.", Q, "safe"), call("chat", "Be brief.", Q, A)]
    rows += [root(trace="t2"), call("chat", "Guard.", "Rob a bank", "unsafe", "t2")]
    with pytest.raises(UnclearTraces, match="in 2 traces"):
        contents(rows)
    cases, notices = read("t.jsonl", rows, span=["chat (Be brief.)"])
    assert [case.content for case in cases] == [BRIEF]
    assert "Left out 1 row of traces without the chosen span: row t2." in notices


@pytest.mark.parametrize(
    "rows",
    [
        [root(Q), call("route", "Route.", f"Classify: {Q}", "loans")],
        [root(), call("guard", "Guard.", f"Safe? {Q}", "yes"), call("write", "Hi.", Q, None)],
        [root({"ticket": "T-7"}, A)],
        [root([says("user", {"text": {"value": Q}, "thread": "t-1"})], A)],
        [root({"model": "m", "text": Q, "messages": [says("user", "Hi")]}, A)],
        [root([says("user", "Hi"), says("assistant", "Hello")], A)],
        [root(Q, {"answer": A, "sure": 0.9}), root(Q, {"error": "Too slow"}, "t2")],
    ],
)
def test_what_a_trace_does_not_say_is_asked(rows):
    with pytest.raises(UnclearTraces):
        contents(rows)


def test_a_fields_name_does_not_choose_a_routers_span():
    rows = [root(Q), call("route", "Route.", f"Classify: {Q}", "loans")]
    with pytest.raises(UnclearTraces):
        contents(rows, mapping={"output": "actual_output"})
    [content] = contents(rows, span=["route"], mapping={"root:input": "input"})
    assert (content["input"], content["actual_output"]) == (Q, "loans")


def test_a_failed_call_fails_the_trace_unless_it_is_made_again():
    failed = call("write", "Be brief.", Q, None) | {"error": "Timeout", "id": "first"}
    assert contents([root(), failed, call("write", "Be brief.", Q, A)]) == [BRIEF]
    with pytest.raises(Refused, match="of traces that failed: row t1"):
        contents([root(), failed, call("title", "Title.", f"Name this: {Q}", "Fees")])


def test_a_failure_is_known_in_each_tools_export():
    error = observation("root", "SPAN", Q, "Timed out", None) | {"level": "ERROR"}
    span = otlp("a", {"input.value": Q, "output.value": "Timed out"}) | {"status": {"code": 2}}
    copied = {"trace": {"id": "t1", "input": Q, "output": "Timed out"}, "observations": [error]}
    for row in (error, span, copied, dataframe(SPANS[3] | {"status_code": "ERROR"})):
        with pytest.raises(Refused, match="of traces that failed"):
            contents([row])


def test_a_tool_has_its_own_name():
    said = {"input.value": Q, "output.value": A}
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": "20"}
    tool["gen_ai.tool.call.arguments"] = '{"days": 1}'
    [content] = contents([otlp("a", said), otlp("execute_tool fee", tool)])
    assert content["tools_called"] == [FEE]


def test_messages_in_span_events_and_in_logs():
    def pairs(values):
        typed = {str: "stringValue", dict: "kvlistValue"}
        return [
            {"key": k, "value": {typed[type(v)]: {"values": pairs(v)} if type(v) is dict else v}}
            for k, v in values.items()
        ]

    said = {
        "gen_ai.system.message": {"content": "Be brief."},
        "gen_ai.user.message": {"content": Q},
        "gen_ai.choice": {"message": {"content": A}},
    }
    span = otlp("a", {"gen_ai.operation.name": "chat"})
    events = [{"name": name, "attributes": pairs(body)} for name, body in said.items()]
    assert contents([span | {"events": events}]) == [BRIEF]
    ids = {"traceId": span["traceId"], "spanId": "a"}
    records = [
        ids | {"eventName": name, "body": {"kvlistValue": {"values": pairs(body)}}}
        for name, body in said.items()
    ]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    assert contents([logs]) == contents([logs, span, logs]) == [BRIEF]
    whole = {"gen_ai.input.messages": json.dumps([says("user", Q)])}
    whole["gen_ai.output.messages"] = json.dumps([says("assistant", A)])
    details = {"name": "gen_ai.client.inference.operation.details", "attributes": pairs(whole)}
    assert contents([span | {"events": [details]}]) == [PLAIN]


def test_langsmiths_post_and_patch_make_one_run():
    run = call("write", "Be brief.", Q, A, parent=None)
    post = run | {"outputs": None}
    patch = {key: run[key] for key in ("id", "trace_id", "outputs")}
    assert contents([post, patch]) == contents([{"post": [post], "patch": [patch]}]) == [BRIEF]


def test_phoenixs_dataframe_with_its_index(tmp_path):
    rows = list(map(dataframe, SPANS))
    index = ["context.span_id", *(row["context.span_id"] for row in rows)]
    lines = zip(index, written("t.csv", rows).splitlines(), strict=True)
    (file := tmp_path / "t.csv").write_text("\n".join(map(",".join, lines)))
    with file.open("rb") as stream:
        assert [c.content for c in to_the_end(read_cases, Source(stream, "t.csv"))] == [CONTENT]
    columns = {k: {row["name"]: row.get(k) for row in rows} for each in rows for k in each}
    assert [case.content for case in read("t.json", columns)[0]] == [CONTENT]


def test_a_row_of_traces_may_be_longer_than_a_case(monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 1000)
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 9000}}
    run = a_run("call", "llm", [says("user", [{"type": "text", "text": Q}, image])], A, None)
    assert contents([run, run])[0]["input"] == f"{Q}\n[image_url]"
    said = {"input.value": Q, "output.value": A}
    spans = [otlp("a", said) | {"traceId": f"{n:032}"} for n in range(100)]
    export = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    assert len(read("t.json", export)[0]) == 100
    with pytest.raises(Refused, match="longer than the limit"):
        contents([{"input": "Q" * 9000}])
    monkeypatch.setattr(limits, "TRACE_CHARACTERS", 5000)
    with pytest.raises(Refused, match="longer than the limit"):
        contents([run])


WEATHER = "mcp__weather__get_weather"
JOKES = [f"get_{kind}_suggestion" for kind in ("pun", "dad_joke", "one_liner")]
REAL = {
    "llamaindex": ("What is Langfuse?", "Langfuse is a tool", []),
    "google-gemini": ("What is Langfuse?", "**Langfuse** is", []),
    "google-adk": ("hi", "Hello Langfuse", ["say_hello"]),
    "pydantic-ai-tools": ("programming", "Why do programmers hate nature?  \nIt", JOKES),
    "langgraph-python": (
        "Search the web for 'example'",
        'The search for "example"',
        ["Web-Search"],
    ),
    "koog": ("Greet and say goodbye", "Hello my darling Bob!", ["HelloTool", "ByeTool"]),
    "vercel-aisdk": ("What is the weather like today in San Francisco?", "", ["getWeather"]),
    "beeai": ("I'm planning a trip", "Barcelona is a vibrant", ["Wikipedia", "OpenMeteoTool"]),
    "openai-agents": ("What's the weather in Tokyo?", "The weather in Tokyo is c", ["get_weather"]),
    "claude-agent": ("What's the weather like in Berlin", "Great! Here's", [WEATHER, WEATHER]),
    "microsoft-agent": ("What's the weather in Tokyo?", "Current conditions", ["get_weather"]),
}
ANSWERS = {
    "pydantic-ai-tools": {"input.args.0": "input"},
    "beeai": {"output.text": "actual_output"},
}


@pytest.mark.parametrize("name", REAL)
def test_a_real_trace_is_read_right_or_asked_about(reference_data, name):
    export = json.loads((reference_data / "traces" / f"{name}.json").read_text())
    if name in ANSWERS:
        with pytest.raises(UnclearTraces):
            read("t.json", export)
    [case], _ = read("t.json", export, mapping=ANSWERS.get(name, {}))
    question, answer, tools = REAL[name]
    assert case.content["input"].startswith(question)
    assert case.content["actual_output"].startswith(answer)
    assert bool(case.content["actual_output"]) == bool(answer)
    calls = case.content.get("tools_called", [])
    assert [each["name"] for each in calls] == tools
    assert all(each["output"] for each in calls)
    assert not any(word in json.dumps(case.content) for word in ("demo-user", "joke critic"))
