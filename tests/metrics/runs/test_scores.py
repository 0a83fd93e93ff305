import pytest

from goldsmith_core.errors import Refused
from metrics.judge.judges import add_judge
from metrics.judge.spec import JudgeSpec
from metrics.runs.scores import reasons_of, repeats_of, scores_of, stored
from tests.judging import judge_with


def panel(team, aggregate, *judges, repeats=1):
    seats = {"judges": [str(judge) for judge in judges], "aggregate": aggregate, "repeats": repeats}
    return add_judge(team.project, JudgeSpec(id="panel", rubric="helpful", panel=seats))


def test_an_error_is_unscored_and_never_a_zero(team):
    good, lost, untried = team.add_cases(3)
    judge = judge_with(team, {good: (0.8, "Fine."), lost: None})
    scores = scores_of(judge)
    assert (scores.scored, list(scores.unscored)) == ({good.pk: 0.8}, [lost.pk])
    assert reasons_of(judge, [good.pk, untried.pk]) == {good.pk: "Fine."}


@pytest.mark.parametrize(("aggregate", "score"), [("median", 0.5), ("majority", 0.3), ("all", 0.1)])
def test_a_panel_aggregates_and_keeps_every_decision(team, aggregate, score):
    case = team.add_case()
    judges = [judge_with(team, {case: s}, f"j{n}") for n, s in enumerate([0.7, 0.1, 0.9, 0.3])]
    together = panel(team, aggregate, *judges)
    assert scores_of(together).scored == {case.pk: score}
    assert stored(together).count() == 4


def test_a_panel_with_a_member_unscored_is_unscored(team):
    lost, untried = team.add_cases(2)
    first = judge_with(team, {lost: 0.9, untried: 0.9}, "first")
    scores = scores_of(panel(team, "median", first, judge_with(team, {lost: None}, "second")))
    assert (scores.scored, list(scores.unscored)) == ({}, [lost.pk])


def test_a_veto_is_not_outvoted(team):
    case = team.add_case()
    judges = [judge_with(team, {case: s}, f"j{n}") for n, s in enumerate([0.9, 0.9, 0])]
    stored(judges[2]).update(vetoed=True)
    assert scores_of(panel(team, "median", *judges)).scored == {case.pk: 0}


def test_a_panel_of_repeats_takes_fresh_repeats_each_time(team):
    case = team.add_case()
    for repeat, score in enumerate([0.1, 0.2, 0.3, 0.7, 0.8, 0.9], 1):
        judge = judge_with(team, {case: score}, repeat=repeat)
    three = panel(team, "median", judge, repeats=3)
    assert [scores_of(three, repeat).scored[case.pk] for repeat in (1, 2)] == [0.2, 0.8]
    assert repeats_of(three) == 2


def test_one_judge_twice_is_no_panel(team):
    judge = judge_with(team, {team.add_case(): 0.5})
    with pytest.raises(Refused, match="set repeats"):
        panel(team, "all", judge, judge)
