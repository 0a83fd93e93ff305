"""What the editors and the other forms keep, save and say, driven by their own buttons."""

import pytest

from labeling.models.cases import Case
from labeling.rubrics.versions import latest_rubric
from metrics.judge.policies import PolicySpec, save_policy
from metrics.runs import runs
from metrics.runs.jobs import handlers
from metrics.runs.models import JudgeJob
from tests.endpoint import Endpoint, Reply
from tests.forms import forms_in, press
from tests.judging import geval, policy_on
from tests.team import RUBRIC

HOME, API = "/p/support/", "/api/v1/projects/support/"
EDIT, NEW_JUDGE = f"{HOME}rubrics/helpful/edit/", f"{HOME}judges/-/new/"


@pytest.fixture
def lead(team):
    return team.pages(team.lead)


@pytest.fixture
def house(db):
    prices = {"input_price": 1, "output_price": 1}
    return save_policy(PolicySpec(name="house", provider="ollama", model="small", **prices))


def shown(response, name):
    return next(form.values[name][0] for form in forms_in(response.text) if name in form.values)


def test_cases_are_added_after_a_preview_and_a_pilot_takes_no_held_out_ones(team, lead):
    team.add_cases(4)
    team.add_cases(3, split="held-out")
    api, page = team.api(team.lead), f"{HOME}rounds/1/"
    api.post(f"{API}rounds/", {"rubrics": ["helpful"], "pilot": True, "sample": 1})
    assert "Add them" not in lead.get(page).text
    checked = press(lead, page, "Check it")
    assert "3 cases, each read" in checked.text
    assert api.post(f"{API}rounds/1/cases/", {"dry_run": True}).data["cases"] == 3
    changed = press(lead, checked, "Add them", sample=2)
    assert "Nothing is added yet" in changed.text
    assert "Added 2 cases." in press(lead, changed, "Add them").text
    assert api.post(f"{API}rounds/1/cases/", {"pilot": False}).data["added"] == 1
    round = team.project.rounds.get()
    splits = Case.objects.filter(pk__in=round.slots.values("case")).values_list("split", flat=True)
    assert (list(splits), round.is_pilot) == (["tune"] * 4, True)


def test_a_round_that_changed_after_its_check_says_that_it_is_not_open(team, lead):
    team.add_cases(3)
    changed = press(lead, press(lead, f"{HOME}rounds/new/", "Check it"), "Open the", sample=2)
    assert "not open yet" in changed.text
    assert "Round 1 is open" in press(lead, changed, "Open the").text


def test_an_edit_after_the_preview_is_saved_unless_it_changes_the_cost(team, lead):
    team.labelled("good", "good")
    previewed = press(lead, EDIT, "Preview", construct="Is it right?", wording_only="on")
    dearer = press(lead, previewed, "Save this", wording_only=[])
    assert "not saved yet" in dearer.text
    assert (
        "Saved as helpful, version 2"
        in press(lead, dearer, "Save this", construct="Is it true?").text
    )
    assert latest_rubric(team.project, "helpful").spec.question == "Is it true?"


def test_saving_an_unchanged_rubric_or_judge_says_that_nothing_differs(team, lead, house):
    judge = geval(team)
    rubric = press(lead, press(lead, EDIT, "Preview"), "Save this").text
    assert "Nothing differs from helpful," in rubric
    assert "Saved" not in rubric
    again = press(lead, f"{HOME}judges/{judge.slug}/edit/", "Lock and save").text
    assert f"Nothing differs from {judge.slug}," in again


def test_a_version_takes_many_new_examples(team, lead):
    page = EDIT
    for numbers in (range(5), range(5, 10)):
        page = press(lead, page, "Preview", **{f"example{n}-text": f"No. {n}" for n in numbers})
    press(lead, page, "Save this")
    examples = latest_rubric(team.project, "helpful").spec.examples
    assert [example.text for example in examples] == [f"No. {n}" for n in range(10)]


def test_a_rubric_goes_to_yaml_and_back_with_what_was_typed(team, lead):
    half = {"construct": "Is it kind?", "band0-description": "Rude.", "band1-first": "x"}
    text = shown(press(lead, f"{HOME}rubrics/-/new/", "Use YAML", **half), "yaml")
    assert all(part in text for part in ("construct: Is it kind?", "Rude.", "[x, 5]"))
    as_yaml = press(lead, EDIT, "Use YAML", construct="Is it kind?")
    assert shown(press(lead, as_yaml, "Use the form"), "construct") == "Is it kind?"
    broken = press(lead, as_yaml, "Use the form", yaml="id: [half")
    assert ("not valid YAML" in broken.text, shown(broken, "yaml")) == (True, "id: [half")
    assert latest_rubric(team.project, "helpful").version == 1


def test_a_judge_goes_to_yaml_with_what_was_typed(team, lead, house):
    typed = {"steps": "Read: all.\r\nDecide.", "vetoes": "- must_contain: 007", "strict": "on"}
    as_yaml = press(lead, NEW_JUDGE, "Use YAML", criteria="Kind?\r\nTrue?", **typed)
    assert "# criteria: 'Kind?" in shown(as_yaml, "yaml")
    press(lead, as_yaml, "Lock and save")
    spec = team.project.judges.get().spec
    assert (spec.steps, spec.strict) == (["Read: all.", "Decide."], True)
    assert list(map(str, spec.vetoes)) == ["must_contain: 007"]


def test_a_failed_draft_leaves_the_editor_as_it_was(team, lead):
    with Endpoint(lambda prompt: Reply(status=400)) as endpoint:
        policy_on(endpoint)
        press(lead, NEW_JUDGE, "Draft steps", criteria="Kind?", steps="Read the input.")
        handlers.answer(JudgeJob.objects.get().pk)
    assert endpoint.requests
    editor = lead.get(f"{HOME}judges/-/drafts/1/")
    assert (shown(editor, "criteria"), shown(editor, "steps")) == ("Kind?", "Read the input.")
    assert "The model drafted" not in editor.text


def test_a_new_judge_follows_the_chosen_rubric_and_never_replaces_anothers(team, lead, house):
    team.add_rubric(RUBRIC.replace("id: helpful", "id: safe").replace("settle", "endanger"))
    for rubric in ("helpful@1", "safe@1"):
        press(lead, NEW_JUDGE, "Lock and save", rubric=rubric, steps="Read the input.")
    refused = press(lead, NEW_JUDGE, "Lock", id="helpful-geval", rubric="safe@1", steps="Read.")
    assert "helpful-geval is a judge of the rubric helpful" in refused.text
    assert sorted(map(str, team.project.judges.all())) == ["helpful-geval@1", "safe-geval@1"]
    press(lead, NEW_JUDGE, "Draft steps", rubric="safe@1")
    assert "endanger" in JudgeJob.objects.get().asked["criteria"]


def test_a_budget_is_lifted_by_clearing_it_and_kept_by_naming_none(team, lead, house):
    team.add_case()
    run, api = runs.start_run(geval(team), budget=2), team.api(team.lead)
    runs.cancel_run(run)
    assert api.post(f"{API}runs/1/", {"action": "resume"}).data["budget"] == 2
    runs.cancel_run(run)
    press(lead, f"{HOME}judges/-/runs/1/", "Resume", budget="")
    assert team.project.runs.values_list("state", "budget").get() == ("running", None)


def test_a_project_named_in_chinese_gets_a_slug(lead):
    made = [press(lead, "/", "Create the project", name="客服") for _ in range(2)]
    assert [one.redirect_chain[0][0] for one in made] == ["/p/project-1/", "/p/project-2/"]


def test_errors_quote_no_pattern_and_no_empty_text(team, lead, house):
    assert "id takes up to 60 of" in press(lead, NEW_JUDGE, "Lock", id="my judge", steps="Go.").text
    page = f"{HOME}disputes/{team.labelled('weak', 'good').pk}/"
    press(lead, page, "Rule", cause="product", reason="Whose call?")
    refused = press(lead, page, "Answer", reason="Ours.")
    assert "Choose a band of helpful: bad, weak, good, best." in refused.text


@pytest.mark.parametrize(
    ("query", "window", "words"),
    [
        ("split=held-out", 100, "1 matches."),
        ("split=tune", 100, "56 cases. 55 match."),
        ("q=reply", 100, "56 cases. 56 match."),
        ("q=reply", 52, "At least 52 match."),
    ],
)
def test_a_filtered_list_of_cases_counts_its_matches(team, lead, monkeypatch, query, window, words):
    monkeypatch.setattr("labeling.cases.browse.search.WINDOW", window)
    team.add_cases(55)
    team.add_case(split="held-out")
    assert words in lead.get(f"{HOME}cases/?{query}").text
