"""Exporting and importing into a new project gives the same data and the same gold."""

import io
import re

import pytest

from adjudication import rulings
from adjudication.gold import excluded_cases, gold_for
from adjudication.settling import settle_by_majority
from exchange.exporting.exports import write_export
from exchange.importing.imports import KINDS, Options, run_import
from exchange.tables import limits
from exchange.tables.formats import FORMATS
from goldsmith.erasure.cases import erase_case
from goldsmith_core.errors import Refused
from labeling.cases.identity import digest_of
from labeling.review.answers import blind_answers, current_answers
from labeling.review.exposure import expose
from labeling.review.labels import LabelChoice, save_labels
from metrics.judge.judges import find_judge
from metrics.runs.scores import scores_of
from tests.judging import judge_with
from tests.sources import source
from tests.team import Team

AWKWARD = {
    "input": "=SUM(A1)",
    "actual_output": '007, "NA"\n| a | b |',
    "retrieval_context": ["a|b", "[1] c"],
    "tools_called": [{"name": "find", "input_parameters": {"n": 7}}],
}


@pytest.fixture
def busy(team):
    slices = {"topic": "NA", "Model Name": "007", "answer": "x", "gold": "yes"}
    agreed = team.labelled("good", "best", slices=slices, **AWKWARD)
    ruled, answered, excluded, amended = (team.labelled("good", "bad") for _ in range(4))
    rulings.rule(ruled, None, band="best", cause="labelling", reason="First thought.")
    rulings.reopen(ruled, None, reason="On second thought.")
    rulings.rule(ruled, None, band="weak", cause="rubric", reason="-1: no next step,\nat all.")
    rulings.rule(answered, None, band="", cause="product", reason="Do we refund?", owner="Sales")
    rulings.answer(answered, None, band="good", reason="We do.")
    rulings.exclude(excluded, None, reason="Cut off.")
    expose(team.second.user, team.rubric, [amended.case_id])
    assignment = amended.case.assignments.get(user=team.second.user)
    save_labels(team.second, assignment, [LabelChoice("helpful", "good", "I misread it.")])
    sealed = team.labelled("good", "bad", "weak", split="held-out", batch="march")
    settle_by_majority(team.rubric, None)
    judge_with(team, {agreed.case: (2 / 3, "=Fine"), ruled.case: None, sealed.case: 0.1})
    judge_with(team, {agreed.case: 0.0}, repeat=2)
    return team


def exported(team, kind, format):
    file = io.BytesIO()
    write_export(team.project, kind, file, f"out.{format}")
    # A slice called gold could give a verdict away, so it has to be asked for.
    has_it = kind in ("cases", "gold") and "gold" in cases_of(team)[0]["slices"]
    kept = {"gold": "keep"} if has_it else {}
    return source(file.getvalue(), f"out.{format}", mapping=kept)


def cases_of(team):
    return list(
        team.project.cases.order_by("id").values("key", "content", "slices", "group", "split")
    )


def answers_of(team):
    keys = dict(team.project.cases.values_list("pk", "key"))
    return {
        "blind": [(keys[a.case_id], a.reviewer, a.band) for a in blind_answers(team.rubric)],
        "current": [(keys[a.case_id], a.reviewer, a.band) for a in current_answers(team.rubric)],
        "gold": {keys[pk]: gold for pk, gold in gold_for(team.rubric).items()},
        "excluded": [keys[pk] for pk in excluded_cases(team.rubric)],
    }


def scores(team, repeat):
    found = scores_of(find_judge(team.project, "recorded"), repeat)
    keys = dict(team.project.cases.values_list("pk", "key"))
    return {keys[pk]: found.scored.get(pk) for pk in (*found.scored, *found.unscored)}


@pytest.mark.parametrize("format", FORMATS)
def test_a_new_project_gets_all_but_the_sealed_scores(busy, format):
    copy = Team("copy")
    for kind in KINDS:
        for expected in (True, False):
            options = Options(kind, judge="recorded")
            assert (
                bool(run_import(copy.project, options, [exported(busy, kind, format)]).added)
                == expected
            )
    assert cases_of(copy) == cases_of(busy)
    assert answers_of(copy) == answers_of(busy)
    assert answers_of(copy)["blind"] != answers_of(copy)["current"]
    assert scores(copy, 1) == {key: s for key, s in scores(busy, 1).items() if key != "c6"}
    assert scores(copy, 2) == {"c1": 0}


@pytest.mark.parametrize("format", FORMATS)
def test_gold_imports_as_its_cases_with_no_verdict_among_the_slices(busy, format):
    copy = Team("copy")
    run_import(copy.project, Options(), [exported(busy, "gold", format)])
    assert cases_of(copy) == [case for case in cases_of(busy) if case["key"] != "c4"]


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_imported_where_it_came_from_adds_nothing(busy, format):
    for case in busy.project.cases.all():
        busy.project.cases.filter(pk=case.pk).update(digest=digest_of(case.content))
    for kind in KINDS:
        done = run_import(
            busy.project, Options(kind, judge="recorded"), [exported(busy, kind, format)]
        )
        assert (done.added, done.skipped) == (0, 0)
        assert all(re.match(r"Left out \d columns", notice) for notice in done.notices)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_case_at_the_limits_can_be_exported_and_imported_again(team, format, monkeypatch):
    monkeypatch.setattr(limits, "FIELD_CHARACTERS", 100)
    slices = {f"k{n}": "v" for n in range(limits.SLICES)}
    row = {"input": "a", "actual_output": "b", "context": ["\n" * 100] * 3, "metadata": slices}
    copy = Team("copy")
    run_import(team.project, Options(), [source([row])])
    run_import(copy.project, Options(), [exported(team, "cases", format)])
    assert cases_of(copy) == cases_of(team)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c2,good,rubric,Why", "c2 has another ruling here"),
        ("c7,good,rubric,Why", "c7 is not complete"),
        ("c1,good,mood,Why", 'cause is "mood"'),
        ("c1,,rubric,Why", "no band"),
        ("c1,good,rubric,", "no reason"),
        ("c1,good,rubric,Why\nc1,bad,rubric,Why", "an earlier row has ruled on c1"),
    ],
)
def test_an_imported_ruling_follows_the_rules_of_one_made_here(busy, row, message):
    busy.labelled("good")
    before = answers_of(busy)
    with pytest.raises(Refused, match=message):
        run_import(
            busy.project, Options("rulings"), [source(f"case,band,cause,reason\n{row}", "r.csv")]
        )
    assert answers_of(busy) == before


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("c1,rule,good,rubric,Why\nc1,answer,bad,product,Why", "no open product question"),
        ("c1,rule,,product,Why\nc1,answer,bad,rubric,Why", "has the cause product"),
    ],
)
def test_an_imported_answer_replaces_nothing_but_a_question(team, rows, message):
    team.labelled("good", "bad")
    file = source(f"case,action,band,cause,reason\n{rows}", "r.csv")
    with pytest.raises(Refused, match=message):
        run_import(team.project, Options("rulings"), [file])


def test_a_lead_who_imports_a_ruling_on_a_case_they_labelled_is_shown_as_such(team):
    theirs = team.labelled("good")
    team.label(team.lead, "bad")
    other = team.labelled("good", "bad")
    file = source("case,band,cause,reason\nc1,good,rubric,Why\nc2,good,rubric,Why", "r.csv")
    run_import(team.project, Options("rulings"), [file], team.lead.user)
    assert [review.rulings.get().lead_labelled for review in (theirs, other)] == [True, False]


def test_exports_still_import_after_a_case_is_erased(busy):
    erase_case(busy.project, "c2", "Asked.", None)
    copy = Team("copy")
    for kind in KINDS:
        run_import(copy.project, Options(kind, judge="recorded"), [exported(busy, kind, "csv")])
        assert "1 erased case" in write_export(busy.project, kind, io.BytesIO(), "o.csv").withheld
    gold = answers_of(busy)["gold"]
    assert answers_of(copy)["gold"] == {key: gold[key] for key in gold if key != "c2"}


def test_rulings_on_a_case_that_waits_again_are_withheld_so_that_the_rest_imports(team):
    reviews = [team.labelled("good", "bad") for _ in range(2)]
    for review in reviews:
        rulings.rule(review, None, band="good", cause="rubric", reason="Both readings.")
    team.open_round(cases=[reviews[0].case_id], again=True)
    copy = Team("copy")
    for kind in ("cases", "labels", "rulings"):
        run_import(copy.project, Options(kind), [exported(team, kind, "csv")])
    assert copy.project.reviews.get(current_ruling=1).case.key == "c2"
    assert (
        "rulings on 1 case" in write_export(team.project, "rulings", io.BytesIO(), "o.csv").withheld
    )


def test_an_imported_question_needs_labels_like_one_asked_here(team):
    team.add_case()
    file = source("case,band,cause,reason\nc1,,product,Why", "r.csv")
    with pytest.raises(Refused, match="c1 is not complete"):
        run_import(team.project, Options("rulings"), [file])
