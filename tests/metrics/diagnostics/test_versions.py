"""The quick loop by hand: edit, try on the labelled tune cases, and see what that changed."""

from html import unescape

from labeling.models.rounds import Round
from metrics.diagnostics.comparison import compare
from metrics.diagnostics.versions import versions_report
from metrics.judge.judges import imported_judge
from metrics.runs.runs import start_run
from tests.commands import attempt, run
from tests.house_rules import MadeUpAnswer
from tests.judging import geval, judge_with, policy_on, work
from tests.metrics.diagnostics.improving.labelled import add_answers

SCORES = {"First": [9, 9, 1, 9, 9], "Second": [1, 1, 1, 1, 9]}


def test_each_version_is_listed_with_what_it_fixed_and_broke(team, endpoint):
    made = [MadeUpAnswer(f"Q{n}?", "A", n > 2, "") for n in range(5)]
    cases = add_answers(team, made)
    add_answers(team, made, "held-out", " sealed")
    team.add_cases(5)
    policy_on(endpoint, input_price=1, output_price=1)
    endpoint.answer = lambda p: SCORES["First" if "First" in p else "Second"][
        int(p.split("?")[-2][-1])
    ]
    pages, judge = team.pages(team.lead), geval(team, steps=["First"])
    pages.post("/p/support/judges/helper/try/")
    work(team.project.runs.get())
    run("calibrate", "support", "--judge", "helper", "--threshold", 0.5)

    editor = f"/p/support/judges/helper/edit/?case={cases[0].pk}"
    assert "The error to fix" in pages.get(editor).text
    written = {"id": "helper", "rubric": str(judge.rubric), "policy": "house", "steps": "Second"}
    pages.post(editor, written | {"action": "try"})
    work(team.project.runs.latest("number"))
    assert len(endpoint.prompts) == 10
    run("calibrate", "support", "--judge", "helper", "--threshold", 0.5)
    geval(team, steps=["Third"])

    third, second, first = run("judge", "versions", "support", "--judge", "helper")["versions"]
    assert (third["to_score"], third["errors"], first["step"]) == (5, None, None)
    assert (second["step"]["fixed"], second["step"]["broke"]) == (2, 1)
    assert [each["error_cost"]["value"] for each in (first, second)] == [2.0, 0.2]
    assert 0.2 < second["dollars_per_1000"] < 0.6
    assert "Fixed 2, broke 1" in pages.get("/p/support/judges/helper/improve/").text
    assert "2 of 3" in attempt("judge", "versions", "support", "--judge", "helper").output


def test_cases_picked_for_one_versions_scores_do_not_make_another_better(team):
    aimed = team.add_cases(24)[:20]
    team.open_round(cases=[case.pk for case in aimed], chosen=Round.Chosen.AIMED)
    for member in (team.first, team.second):
        team.label_all(member, "good")
    old, new = (
        judge_with(team, dict.fromkeys(aimed, score), name)
        for name, score in (("old", 0.1), ("new", 0.9))
    )
    report, flipped = compare(new, old, 0.5)
    assert (report["better"], report["errors"]["old"].false_fail, len(flipped)) == (None, 0, 20)


def scored_twice(team, first, second):
    """Two versions on two bad answers and two good ones. A short list leaves the rest not run."""
    cases = add_answers(team, [MadeUpAnswer(f"Q{n}?", "A", n > 1, "") for n in range(4)])
    team.add_case(split="held-out")
    old = judge_with(team, dict(zip(cases, first, strict=True)))
    imported_judge(team.rubric, "recorded", anew=True)
    return cases, old, judge_with(team, dict(zip(cases, second, strict=False)))


def test_identical_scores_fix_and_break_nothing_whatever_the_thresholds(team):
    _, old, new = scored_twice(team, [0.7, 0.7, 0.9, 0.9], [0.7, 0.7, 0.9, 0.9])
    run("calibrate", "support", "--judge", old, "--threshold", 0.8)
    report, (compared, flipped) = versions_report(new), compare(new, old)
    step = report["versions"][0]["step"]
    assert (step["fixed"], step["broke"], step["by_threshold"], step["better"]) == (0, 0, 2, None)
    assert (compared["now_pass"], compared["by_threshold"], flipped) == (0, 2, [])
    assert [row["errors"] for row in report["versions"]] == list(compared["errors"].values())
    assert "at threshold 0.6, recorded@2 passes 2 of 2 bad" in report["summary"]
    assert "At threshold 0.8, recorded@1 passes 0 of 2 bad" in compared["summary"]


def test_a_version_that_stopped_early_says_what_is_left_out_and_draws_no_conclusion(team):
    _, old, new = scored_twice(team, [0.1, 0.1, 0.9, 0.9], [0.1, None])
    summary = versions_report(new)["summary"]
    for said in (summary, compare(new, old)[0]["summary"]):
        assert "1 on which the judge gave no usable score; 2 that the judge has not scored" in said
    assert "fixed" not in summary


def test_the_editor_keeps_an_error_that_was_seen_at_another_threshold(team, endpoint):
    [case] = add_answers(team, [MadeUpAnswer("Q?", "A", True, "")])
    endpoint.answer = lambda prompt: 7
    work(start_run(geval(team)))
    query = f"?case={case.pk}&threshold=0.8"
    page = team.pages(team.lead).get(f"/p/support/judges/helper/edit/{query}").text
    assert "The error to fix" in page
    assert f"/yaml/{query}" in unescape(page)
