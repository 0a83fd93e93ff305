"""Wherever a judge's errors on `tune` are counted, the counts are the same."""

import re
from collections import Counter

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests import commands
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, label

CELLS = ("true_pass", "false_pass", "true_fail", "false_fail")
BANDS = {"good": ["good"] * 2, "bad": ["bad"] * 2, "disputed": ["good", "bad"], "unlabelled": []}
API, JUDGE = "/api/v1/projects/support", ("support", "--judge", "recorded")
a_case = st.tuples(
    st.sampled_from(["tune", "tune", "tune", "held-out", "monitor"]),
    st.sampled_from(["good", "good", "bad", "bad", "disputed", "unlabelled", "waiting"]),
    st.sampled_from([0.0, 0.3, 0.6, 0.7, 0.9, 1.0, "error", "not run"]),
)
ALWAYS = [("tune", "good", 0.8), ("tune", "bad", 0.4)]


def expected(rows, threshold):
    """Worked out from the rows alone."""
    cells, left_out = Counter(), Counter()
    reasons = {"disputed": "in_dispute", "unlabelled": "no_verdict", "waiting": "waiting"}
    for split, people, score in rows:
        why = {"held-out": "held_out", "monitor": "other"}.get(split) or reasons.get(people)
        if why := why or {"error": "unscored", "not run": "to_score"}.get(score):
            left_out[why] += 1
        else:
            passed = score >= threshold
            right = "true" if passed == (people == "good") else "false"
            cells[f"{right}_{'pass' if passed else 'fail'}"] += 1
    return {name: cells[name] for name in CELLS}, left_out


def build(team, rows):
    cases = [
        team.add_case(split=split, batch="may" * (split == "monitor"), slices={"all": "yes"})
        for split, _, _ in rows
    ]
    pairs = list(zip(cases, rows, strict=True))
    label(team, {case: BANDS[row[1]] for case, row in pairs if row[1] != "waiting"})
    if waiting := [case.pk for case, row in pairs if row[1] == "waiting"]:
        team.open_round(cases=waiting)
    given = {case: None if row[2] == "error" else row[2] for case, row in pairs}
    judge_with(team, {case: score for case, score in given.items() if score != "not run"})


def in_words(text):
    found = re.findall(
        r"(?:It|\d it) passes (\d+) of (\d+) bad answers? and fails (\d+) of (\d+) good", text
    )
    false_pass, bad, false_fail, good = map(int, found[0])
    return dict(
        zip(CELLS, (good - false_fail, false_pass, bad - false_pass, false_fail), strict=True)
    )


@pytest.mark.usefixtures("db")
@settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(a_case, min_size=6, max_size=20), st.sampled_from([None, 0.3, 0.75]))
@pytest.mark.slow
def test_every_page_command_and_call_gives_the_same_counts(team, rows, saved):
    with transaction.atomic():
        build(team, rows := ALWAYS + rows)
        if saved:
            calibrated(team, threshold=saved)
        cells, left_out = expected(rows, saved or 0.6)
        api, pages = team.api(team.lead), team.pages(team.lead)
        assessed = api.get(f"{API}/assessment/").json()["judges"]["recorded"]
        listed = commands.run("errors", "list", *JUDGE)
        tables = [
            assessed,
            commands.run("agreement", *JUDGE, "--rubric", "helpful")["judge"]["confusion"],
            api.get(f"{API}/agreement/?rubric=helpful&judge=recorded").json()["judge"]["confusion"],
            commands.run("judge", "versions", *JUDGE)["versions"][0]["errors"],
            in_words(commands.attempt("errors", "list", *JUDGE).stdout),
            in_words(pages.get("/p/support/report/recorded/").text),
            *([commands.run("calibrate", *JUDGE, "--show")["tune"]] if saved else []),
        ]
        if assessed["state"] == "measured":
            tables.append(in_words(pages.get("/p/support/").text))
        for table in tables:
            assert {name: table[name] for name in CELLS} == cells
        errors = +Counter({name: cells[name] for name in ("false_pass", "false_fail")})
        for shown in (
            listed["errors"],
            api.get(f"{API}/calibrations/recorded/errors/").json()["results"],
        ):
            assert Counter(row["kind"] for row in shown) == errors
        [everything] = commands.run("errors", "slices", *JUDGE)["rows"]
        assert everything["false_pass"]["rate"] == assessed["false_pass_rate"]
        assert everything["false_fail"]["rate"] == assessed["false_fail_rate"]
        for found in (assessed["left_out"], listed["left_out"]):
            assert +Counter(found) == left_out
            assert sum(found.values()) + sum(cells.values()) == team.project.cases.count()
        transaction.set_rollback(True)


def test_the_page_repeats_that_people_saw_the_verdict_first(team, tmp_path):
    rows = ["question,answer,judge,agrees", "Q1,A1,pass,yes", "Q2,A2,fail,no", "Q3,A3,fail,yes"]
    (file := tmp_path / "agreed.csv").write_text("\n".join(rows))
    commands.run("assess", file)
    commands.run("member", "add", "agreed", team.lead.user.email, "--role", "lead")
    shown = team.pages(team.lead).get("/p/agreed/report/judge/").text
    assert "On 3 answers, people saw the judge" in shown
