import pytest

from exchange.importing.cases import import_cases
from goldsmith_core.errors import Refused
from labeling import tallies
from tests.sources import case_rows, source
from tests.team import Team


def load(team, rows, **options):
    return import_cases(team.project, source(rows), **options)


def splits(team):
    return dict(team.project.cases.values_list("key", "split"))


def test_a_second_import_adds_nothing(team):
    assert load(team, case_rows(30)).added == 30
    again = load(team, case_rows(31))
    assert (again.added, again.unchanged) == (1, 30)
    assert tallies.read(team.project.pk)[tallies.CASES] == 31


def test_content_and_slices_are_stored_as_given_with_their_keys_in_order(team):
    tools = [{"name": "find", "input_parameters": {"zebra": 1, "a": "é \\ \t"}}]
    load(team, case_rows(1, tools_called=tools, topic='a "b" \\ ü'))
    case = team.project.cases.get(slices__topic='a "b" \\ ü')
    assert case.content["tools_called"] == tools
    assert list(case.content["tools_called"][0]["input_parameters"]) == ["zebra", "a"]


def test_a_bad_row_after_the_first_chunk_leaves_nothing(team):
    with pytest.raises(Refused, match="row 1001: no actual_output, which rubric helpful needs"):
        load(team, [*case_rows(1000), {"input": "Hello?"}])
    assert not team.project.cases.exists()
    assert not team.project.batches.exists()


def test_an_id_with_other_content_is_refused_by_name_but_fits_a_new_batch(team):
    load(team, case_rows(1))
    changed = case_rows(1, actual_output="Another reply")
    with pytest.raises(Refused, match=r"the id k0 already belongs .* new batch"):
        load(team, changed)
    load(team, changed, batch="march")
    assert set(splits(team)) == {"k0", "march/k0"}


def test_an_id_that_comes_again_many_rows_later_is_known_in_a_first_import(team):
    rows = case_rows(2000)
    with pytest.raises(Refused, match="row 2001: the id k0 already belongs"):
        load(team, [*rows, rows[0] | {"input": "Another question"}])
    done = load(team, [*rows, rows[0]])
    assert (done.added, done.unchanged) == (2000, 1)


def test_two_ids_may_hold_the_same_text(team):
    assert load(team, case_rows(2, input="Same", actual_output="Same")).added == 2


def test_about_the_projects_share_is_held_out_and_each_project_draws_its_own(db):
    teams = [Team("a", 0.25), Team("b", 0.25), Team("none", 0)]
    for team in teams:
        team.project.key = team.project.slug
        load(team, case_rows(800))
    first, second, none = map(splits, teams)
    assert 160 < list(first.values()).count("held-out") < 240
    assert first != second
    assert set(none.values()) == {"tune"}


def test_a_group_keeps_its_stored_split_over_the_hash(team):
    load(team, case_rows(40))
    team.project.cases.update(split="tune")  # as after unsealing
    load(team, case_rows(40, actual_output="A later answer"), batch="later")
    assert set(splits(team).values()) == {"tune"}


@pytest.mark.parametrize("side", ["tune", "held-out"])
def test_a_split_given_late_in_a_file_holds_for_its_whole_group(team, side):
    rows = case_rows(1000, group="one")
    rows[-1]["split"] = side
    load(team, rows)
    assert set(splits(team).values()) == {side}


def test_a_group_cannot_be_put_on_both_sides(team):
    load(team, case_rows(1, split="tune"))
    with pytest.raises(Refused, match="a group keeps its split"):
        load(team, case_rows(1, split="held-out"), batch="later")


def test_a_monitor_batch_stands_outside_the_splits(team):
    load(team, case_rows(1, split="held-out"))
    load(team, case_rows(1), batch="may", monitor=True)
    assert splits(team) == {"k0": "held-out", "may/k0": "monitor"}


def test_one_prompt_for_all_cases_is_pointed_out(team):
    [notice] = load(team, case_rows(50, input="Write a poem")).notices
    assert "50 cases in 1 group" in notice
    assert not load(team, case_rows(50), batch="varied").notices


def test_slices_that_would_be_lost_are_pointed_out(team):
    load(team, case_rows(20, topic="a"))
    [notice] = load(team, case_rows(20, topic="b")).notices
    assert "20 rows gave other slices" in notice
