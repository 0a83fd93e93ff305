"""A lead sorts the bad answers into kinds, and sees which the judge misses."""

import pytest

from labeling.models.labels import Exposure
from tests.commands import attempt, run
from tests.house_rules import MadeUpAnswer
from tests.judging import judge_with
from tests.metrics.diagnostics.improving.labelled import add_answers

PAGE, API = "/p/support/report/-/failures/helpful/", "/api/v1/projects/support/rubrics/helpful"
UNDER = ("support", "--rubric", "helpful")


@pytest.fixture
def cases(team):
    made = [MadeUpAnswer(f"Q{n}", f"A{n}", n == 3, f"<b>note {n}") for n in range(4)]
    return add_answers(team, made) + add_answers(team, made[:1], "held-out", " SEALED")


def counts():
    return {kind["name"]: kind["cases"] for kind in run("errors", "notes", *UNDER)["kinds"]}


def test_the_list_has_the_open_bad_cases_only_and_exposes_its_reader(team, cases):
    page = team.pages(team.lead).get(PAGE).text
    assert [f"&lt;b&gt;note {n}" in page for n in range(4)] == [True, True, True, False]
    assert "SEALED" not in page
    assert set(Exposure.objects.values_list("case", flat=True)) == {c.pk for c in cases[:3]}
    for key in ("c4", "c5"):
        assert "Only a tune case" in attempt("errors", "tag", *UNDER, "--case", key).output


def test_kinds_are_tagged_merged_and_counted(team, cases):
    pages, ids = team.pages(team.lead), [case.pk for case in cases]
    run("errors", "tag", *UNDER, "--case", "c3", "--kind", "Rude")
    # The third row is sent as it was first shown, which must not undo the tag above.
    typed = {
        f"kinds-{ids[0]}": "made  up, rude,",
        f"kinds-{ids[1]}": "invented",
        f"kinds-{ids[2]}": "",
    }
    pages.post(PAGE, typed)
    assert counts() == {"Rude": 2, "invented": 1, "made up": 1}
    refused = pages.post(PAGE, {f"kinds-{ids[0]}": "kept", f"kinds-{ids[1]}": "x" * 101})
    assert 'value="kept"' in refused.text
    team.api(team.lead).post(f"{API}/failures/merge/", {"kind": "Made up", "into": "invented"})
    pages.post(PAGE, {"action": "merge", "kind": "rude", "into": "tone"})
    assert counts() == {"invented": 2, "tone": 2}
    listed = team.api(team.lead).get(f"{API}/failures/?kind=tone").json()["results"]
    assert [row["kinds"] for row in listed] == [["invented", "tone"], ["tone"]]


def test_the_errors_page_names_the_kinds_that_the_judge_misses(team, cases):
    judge_with(team, dict(zip(cases, [0.9, 0.1, 0.1, 0.9, 0.9], strict=True)))
    for case, kind in zip(cases, ["invented", "invented", "rude"], strict=False):
        team.api(team.lead).post(f"{API}/failures/", {"case": case.pk, "kinds": [kind]})
    page = team.pages(team.lead).get("/p/support/report/recorded/?threshold=0.5&more=groups")
    assert "The judge misses “invented” (1 of 2)." in page.text
    kinds = run("errors", "kinds", "support", "--judge", "recorded", "--threshold", 0.5)["kinds"]
    assert [(kind["name"], kind["passed"]) for kind in kinds] == [("invented", 1), ("rude", 0)]


def test_a_kind_starts_a_rubric_that_replaces_none(team, cases, tmp_path):
    run("errors", "tag", *UNDER, "--case", "c1", "--kind", "Helpful")
    file = tmp_path / "rubric.yaml"
    file.write_text(attempt("errors", "draft-rubric", *UNDER, "--kind", "helpful").stdout)
    added = run("rubric", "add", "support", file)
    assert (added["id"], added["version"]) == ("helpful-2", 1)
    assert team.project.rubrics.get(slug="helpful-2").example_cases.get() == cases[0]
    assert "free of this failure: Helpful" in team.pages(team.lead).get(f"{PAGE}rubric/").text


def test_missed_kinds_name_the_threshold_and_the_good_answers_that_it_fails(team, cases):
    judge_with(team, dict(zip(cases, [0.7, None, 0.7, 0.8], strict=False)))
    run("errors", "tag", *UNDER, "--case", "c1", "--kind", "Rude")
    asked = ("errors", "kinds", "support", "--judge", "recorded")
    assert "misses “Rude” (1 of 1). That is at threshold 0.6" in run(*asked)["summary"]
    strict = run(*asked, "--threshold", 0.85)["summary"]
    assert strict.endswith(
        "Not counted: 1 on which the judge gave no usable score; 1 held out for a check."
    )


def test_turning_the_page_saves_what_was_typed(team):
    cases = add_answers(team, [MadeUpAnswer(f"Q{n}", "A", False, "") for n in range(51)])
    pages = team.pages(team.lead)
    assert '<button name="page" value="2">' in pages.get(PAGE).text
    assert pages.post(PAGE, {f"kinds-{cases[0].pk}": "rude", "page": 2}).url == f"{PAGE}?page=2"
    assert counts() == {"rude": 1}
    # The tagged answer leaves this list, so turning the page would skip one.
    turned = pages.post(f"{PAGE}?untagged=true", {f"kinds-{cases[1].pk}": "rude", "page": 2})
    assert turned.url == f"{PAGE}?untagged=true"
