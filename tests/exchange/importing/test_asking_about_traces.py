"""Answering for traces that do not say what the case is, in the command and on the page."""

import shutil
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile

from exchange.commands import reading
from tests.browser.visitor import Visitor
from tests.commands import attempt, run
from tests.exchange.files.traces.test_readings import A, Q, call, root
from tests.exchange.files.traces.test_traces import RUNS, written
from tests.team import RUBRIC, Team

FILES = Path(__file__).parents[1] / "files" / "traces"
GRAPH, ARGUMENTS = FILES / "other-calls.jsonl", FILES / "arguments.jsonl"
IMPORT = ("import", "cases", "support")


def said(team):
    cases = team.project.cases.order_by("pk")
    return [(case.content["input"], case.content["actual_output"]) for case in cases]


def test_a_script_is_shown_the_fields_and_its_answer_is_kept(team):
    asked = attempt(*IMPORT, GRAPH)
    assert asked.exit_code
    assert all(text in asked.stderr for text in ("output.generation", A, "FIELD=actual_output"))
    answer = ("--span", "graph", "--map", "generation=actual_output")
    run(*IMPORT, GRAPH, *answer, "--dry-run")
    assert attempt(*IMPORT, GRAPH).exit_code
    assert (
        "Left out 1 row of traces that failed: row t2." in run(*IMPORT, GRAPH, *answer)["notices"]
    )
    again = run(*IMPORT, GRAPH, "--batch", "next")
    assert "the answer from graph:output.generation" in " ".join(again["notices"])
    assert said(team) == [(Q, A)] * 2


def test_each_shape_takes_the_fields_that_it_has(team):
    maps = ("input.args.0=input", "message=input", "output=actual_output")
    run(*IMPORT, ARGUMENTS, *(word for each in maps for word in ("--map", each)))
    hold = '{"status":"ready","message":"At the desk","until":"Friday"}'
    assert said(team) == [(Q, A), ("And on Sunday?", "At 11."), ("Where is my hold?", hold)]


def test_a_wrong_name_is_refused_with_the_right_ones(team):
    for words in (("--span", "grahp"), ("--map", "nothing=actual_output")):
        done = attempt(*IMPORT, GRAPH, *words)
        assert "has no" in done.stderr
        assert "output.generation" in done.stderr
    assert "only to input or actual_output" in attempt(*IMPORT, GRAPH, "--map", "a=id").stderr
    assert not said(team)


def test_a_terminal_asks(team, monkeypatch):
    monkeypatch.setattr(reading, "is_a_terminal", lambda: True)
    assert attempt(*IMPORT, GRAPH, typed="5\n").exit_code == 0
    assert said(team) == [(Q, A)]


def test_a_guard_alone_in_a_later_file_is_not_taken_for_the_answer(team, tmp_path):
    guard = [root(), call("guard", "Guard.", Q, "safe")]
    (both := tmp_path / "a.jsonl").write_text(written(".jsonl", [*guard, call("write", "", Q, A)]))
    (alone := tmp_path / "b.jsonl").write_text(written(".jsonl", guard))
    run(*IMPORT, both, "--span", "write")
    assert "does not say" in attempt(*IMPORT, alone, "--batch", "next").stderr
    assert said(team) == [(Q, A)]


def test_a_trace_without_the_rubrics_passages_is_named_in_the_preview_and_left_out(team):
    team.add_rubric(RUBRIC.replace("actual_output]", "actual_output, retrieval_context]"))
    text = written(".jsonl", [*RUNS, root(Q, A, "t2") | {"name": RUNS[0]["name"]}])
    pages, file = team.pages(team.lead), SimpleUploadedFile("t.jsonl", text.encode())
    address = pages.post("/p/support/cases/import/", {"file": file, "kind": "cases"}).url
    assert "with no retrieval_context, which the rubric needs: row t2" in pages.get(address).text
    assert "Added 1 case." in pages.post(address, {"import": ""}, follow=True).text


def test_a_lead_answers_in_the_preview_once(browser, live_server, tmp_path):
    team, lead = Team(), Visitor(browser, live_server.url)
    lead.sign_in(team.pages(team.lead))

    def upload(name):
        lead.page.goto("/p/support/cases/import/")
        lead.page.set_input_files("[name=file]", shutil.copy(GRAPH, tmp_path / name))
        lead.click("Upload and preview")

    upload("first.jsonl")
    lead.page.get_by_label("Where is the answer?").select_option(label=f"output.generation: {A}")
    lead.click("Update the preview")
    lead.sees("Left out 1 row of traces that failed")
    lead.click("Import cases")
    lead.sees("Added 1 case.")
    upload("second.jsonl")
    lead.sees("As for an earlier file")
    assert said(team) == [(Q, A)]
    assert lead.errors == []
