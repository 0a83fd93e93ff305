import pytest

from metrics.judge.lint import lint
from metrics.judge.policies import PolicySpec, save_policy
from metrics.judge.spec import JudgeSpec
from tests.team import RUBRIC

FINE = "Check that the reply answers the question."


def rules(rubric, *steps):
    spec = JudgeSpec(id="j", rubric="helpful", policy="house", steps=list(steps))
    return [finding["rule"] for finding in lint(spec, rubric)]


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ([FINE], []),
        ([FINE, "Compare it with the Retrieval Context."], ["field-not-given"]),
        ([FINE, "It should match expected_output."], ["field-not-given"]),
        (["Is the actual output true?"], ["field-unused"]),
        ([FINE, "Penalise a cold tone."], ["excluded-quality"]),
        ([FINE, "Ignore length. Reward polite wording."], ["excluded-quality"]),
        ([FINE, "Ignore tone.", "Don't judge politeness."], []),
    ],
)
def test_steps_are_held_to_the_fields_and_exclusions(team, steps, found):
    assert rules(team.rubric, *steps) == found


@pytest.mark.parametrize(
    ("expected", "found"),
    [
        ("Refunds take five days.", []),
        ("it left  us on monday.", ["reference-is-answer"]),
        ("The answer is incorrect: refunds take five days.", ["reference-has-verdict"]),
        ("FAIL", ["reference-has-verdict"]),
    ],
)
def test_an_expected_output_is_flagged_and_its_leaks_are_found(team, expected, found):
    rubric = team.add_rubric(RUBRIC.replace("actual_output]", "actual_output, expected_output]"))
    team.add_case(input="Refund?", actual_output="It left us on Monday.", expected_output=expected)
    assert rules(rubric, FINE, "Use the expected output.") == ["expected-output", *found]


@pytest.mark.parametrize(
    ("slices", "wrote"),
    [
        ({"model": "openai/GPT-4o-2024-08-06"}, "answer"),
        ({"reference_model": "gpt-4o"}, "reference"),
        ({"model": "gpt-4o-mini"}, None),
    ],
)
def test_a_model_that_judges_its_own_writing_is_warned_of(team, slices, wrote):
    save_policy(PolicySpec(name="house", provider="openai", model="gpt-4o"))
    team.add_cases(2, slices=slices)
    spec = JudgeSpec(id="j", rubric="helpful", policy="house", steps=[FINE])
    messages = [finding["message"] for finding in lint(spec, team.rubric)]
    assert [f"also wrote the {wrote}" in message for message in messages] == [True] * bool(wrote)
