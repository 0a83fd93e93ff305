"""A rubric that Goldsmith makes shows all that its cases have, to reviewers and to the judge."""

import json
from pathlib import Path

import pytest

from accounts.models import Project
from goldsmith_core.errors import Refused
from labeling.review.assignment import next_assignment
from labeling.rubrics.versions import add_rubric, find_rubric
from tests.commands import run
from tests.endpoint import Endpoint
from tests.judging import policy_on
from tests.team import RUBRIC

AGENT = Path(__file__).parents[2] / "inputs" / "agent.jsonl"
PLAIN = {"id": "plain", "input": "Open today?", "actual_output": "Yes.", "label": "pass"}
WITH_A_TOOL = {**PLAIN, "id": "tool", "label": "fail", "tools_called": [{"name": "close_card"}]}
CHAT = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello."}]


@pytest.fixture
def assess(db, tmp_path):
    def on(*rows):
        (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return run("assess", file, "--project", "agent")

    with Endpoint() as endpoint:
        policy_on(endpoint)
        yield on


def prompts(*keys):
    run("judge", "first", "agent", "--rubric", "quality")
    asked = ("judge", "prompt", "agent", "--judge", "quality-geval", "--case")
    return [run(*asked, key)["prompt"] for key in keys]


def test_an_agents_judge_sees_the_tool_calls_and_the_system_prompt(assess):
    rows = map(json.loads, AGENT.read_text().splitlines())
    report = assess(*rows, {"id": "bare", "label": "pass", "messages": CHAT})
    assert "see the conversation, the context and the tools called." in " ".join(report["notices"])
    agent, bare = prompts("a1", "bare")
    assert "close_card" in agent
    assert "Never close a card." in agent
    assert "Hello." in bare


def test_a_field_that_only_some_cases_have_is_shown_where_they_have_it(assess):
    assess(PLAIN, WITH_A_TOOL)
    plain, with_a_tool = prompts("plain", "tool")
    assert "close_card" in with_a_tool
    assert "Open today?" in plain


def test_a_later_file_adds_its_evidence_unless_a_lead_took_that_field_out(assess):
    assert assess(PLAIN)["rubric"] == "quality@1"
    assert assess(PLAIN, WITH_A_TOOL)["rubric"] == "quality@2"
    assert "close_card" in prompts("tool")[0]
    project = Project.objects.get()
    add_rubric(project, find_rubric(project, "quality@1").spec)
    report = assess(PLAIN, WITH_A_TOOL)
    assert report["rubric"] == "quality@3"
    assert "They do not see the tools called." in " ".join(report["notices"])


def test_a_reviewer_sees_a_conversations_system_prompt_if_the_rubric_names_it(team):
    team.add_case(turns=CHAT, context=["Never close a card."])
    for member, fields in [(team.first, "[turns]"), (team.second, "[turns, context]")]:
        round = team.open_round(team.add_rubric(RUBRIC.replace("[input, actual_output]", fields)))
        page = team.pages(member).get(f"/p/support/desk/{next_assignment(member).key}/").text
        assert ("Never close a card." in page) == ("context" in fields)
        run("round", "set", "support", round.number, "--state", "closed")


def test_a_round_takes_a_case_that_lacks_an_optional_field(team):
    team.add_case()
    fields = "[input, actual_output, context]\noptional: [context]"
    rubric = team.add_rubric(RUBRIC.replace("[input, actual_output]", fields))
    assert team.open_round(rubric).case_count == 1


@pytest.mark.parametrize("optional", ["[actual_output]", "[context]"])
def test_neither_the_answer_nor_a_hidden_field_can_be_optional(team, optional):
    with pytest.raises(Refused, match="optional"):
        team.add_rubric(f"{RUBRIC}optional: {optional}")


def test_the_editor_starts_with_the_fields_of_the_projects_cases(team):
    team.add_case()
    team.add_case(input="Open?", actual_output="Yes.", tools_called=[{"name": "close_card"}])
    form = team.pages(team.lead).get("/p/support/rubrics/-/new/").context["form"]
    assert form["shown"].value() == ["input", "tools_called", "actual_output"]
    assert form["optional"].value() == ["tools_called"]
