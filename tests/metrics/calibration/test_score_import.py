import pytest

from exchange.files.scores import ScoreRow
from exchange.importing.scores import import_scores
from goldsmith_core.errors import Refused
from metrics.judge.judges import find_judge
from metrics.runs.scores import scores_of


def load(team, *scores):
    rows = [ScoreRow(f"row {n}", case.key, score, 1, "") for n, (case, score) in enumerate(scores)]
    return import_scores(team.rubric, "old", rows)


def test_a_second_import_adds_nothing_and_an_error_stays(team):
    first, second = team.add_cases(2)
    assert load(team, (first, 0.4), (second, None)).added == 2
    again = load(team, (first, 0.4), (second, 0.7))
    assert (again.added, again.unchanged) == (0, 2)
    assert "keeps 1 unscored case" in again.notices[0]
    scores = scores_of(find_judge(team.project, "old"))
    assert (scores.scored, list(scores.unscored)) == ({first.pk: 0.4}, [second.pk])


def test_another_score_for_a_case_is_refused_and_nothing_is_kept(team):
    first, second = team.add_cases(2)
    with pytest.raises(Refused, match="row 1: the file has another score"):
        load(team, (first, 0.4), (first, 0.5))
    assert not team.project.judges.exists()
    load(team, (first, 0.4))
    with pytest.raises(Refused, match="row 1: old@1 already has another score"):
        load(team, (second, 0.1), (first, 0.5))
    assert scores_of(find_judge(team.project, "old")).scored == {first.pk: 0.4}


def test_an_import_neither_confirms_nor_denies_a_guess_at_a_sealed_score(team):
    sealed = team.add_case(split="held-out")
    load(team, (sealed, 0.4))
    assert load(team, (sealed, 0.4)) == load(team, (sealed, 0.9))
    assert scores_of(find_judge(team.project, "old")).scored == {sealed.pk: 0.4}
