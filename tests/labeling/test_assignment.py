from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from exchange.importing.labels import import_labels
from goldsmith_core.errors import Refused
from labeling import tallies
from labeling.review import desk, skipping
from labeling.review.assignment import next_assignment
from labeling.review.exposure import expose
from labeling.review.labels import LabelChoice, save_labels
from labeling.review.leases import LEASE
from labeling.rounds import adjusting
from labeling.rounds.capacity import remove_member
from tests.sources import source
from tests.team import RUBRIC

GOOD = [LabelChoice("helpful", "good")]


def later():
    return time_machine.travel(timezone.now() + LEASE + timedelta(seconds=1))


def test_next_gives_the_same_case_until_it_is_answered(team):
    team.add_cases(3)
    team.open_round()
    held = next_assignment(team.first)
    assert next_assignment(team.first) == held
    save_labels(team.first, held, GOOD)
    assert next_assignment(team.first).case != held.case


def test_cases_do_not_come_in_the_order_of_the_file(team):
    cases = team.add_cases(30)
    team.open_round()
    met = [team.label(team.first, "good").case for _ in cases]
    assert met != cases
    assert set(met) == set(cases)


def test_half_labelled_cases_go_first(team):
    team.add_cases(20)
    team.open_round()
    started = {team.label(team.first, "good").case for _ in range(4)}
    assert {team.label(team.second, "good").case for _ in range(4)} == started


def test_a_case_has_n_slots_and_no_more(team):
    team.add_case()
    team.open_round()
    assert next_assignment(team.first)
    assert next_assignment(team.second)
    assert next_assignment(team.third) is None
    assert "with colleagues" in desk.why_empty(team.third)


def test_an_expired_lease_frees_the_slot_and_late_work_is_kept(team):
    case = team.add_case()
    team.open_round()
    slow = next_assignment(team.first)
    team.label(team.second, "good")
    with later():
        assert team.label(team.third, "good").case == case
        save_labels(team.first, slow, [LabelChoice("helpful", "weak", "Typed slowly.")])
    assert team.review(case).labels.count() == 3
    assert case.slots.count() == 2


def test_late_work_completes_a_case_whose_slot_is_still_free(team):
    case = team.add_case()
    team.open_round()
    slow = next_assignment(team.first)
    team.label(team.second, "good")
    with later():
        save_labels(team.first, slow, GOOD)
    assert team.review(case).complete


def test_a_deferred_case_goes_to_the_end_of_the_queue(team):
    team.add_cases(4)
    team.open_round()
    skipping.defer(deferred := next_assignment(team.first))
    assert [team.label(team.first, "good") for _ in range(5)][3:] == [deferred, None]


def test_a_case_handed_back_goes_to_a_colleague_and_not_back(team):
    case = team.add_case()
    team.open_round()
    team.label(team.second, "good")
    skipping.hand_back(next_assignment(team.first))
    assert next_assignment(team.first) is None
    assert next_assignment(team.third).case == case


def test_a_labelled_case_cannot_be_set_aside(team):
    team.add_case()
    team.open_round()
    with pytest.raises(Refused, match="amend"):
        skipping.defer(team.label(team.first, "good"))


def test_a_removed_reviewer_frees_their_case_and_leaves_their_labels(team):
    team.add_cases(2)
    team.open_round()
    done, held = team.label(team.first, "good"), next_assignment(team.first)
    team.label_all(team.second, "good")
    remove_member(team.first, None)
    assert next_assignment(team.first) is None
    assert next_assignment(team.third).case == held.case
    assert team.review(done.case).complete


def test_an_exposed_person_is_passed_over_while_others_can_label_blind(team):
    case = team.add_case()
    team.open_round()
    expose(team.lead.user, team.rubric, [case.pk])
    assert next_assignment(team.lead) is None


@pytest.mark.parametrize("known_by", ["exposure", "exposure to a copy", "imported label"])
def test_next_passes_over_exactly_the_cases_whose_answer_the_person_knows(team, known_by):
    cases = team.add_cases(8)
    known = cases[::2]
    if known_by == "imported label":
        own = {"reviewer": team.first.user.email, "label": "good"}
        import_labels(team.rubric, source([own | {"case": case.key} for case in known]))
    else:
        shown = known if known_by == "exposure" else [team.add_case(**c.content) for c in known]
        expose(team.first.user, team.rubric, [case.pk for case in shown])
    team.open_round(reviewers=3, cases=[case.pk for case in cases])
    given = [assignment.case for assignment in iter(lambda: team.label(team.first, "good"), None)]
    assert sorted(given, key=lambda case: case.pk) == cases[1::2]


def test_in_too_small_a_team_an_exposed_person_labels_and_is_marked(team):
    case = team.add_case()
    team.open_round(reviewers=4)
    expose(team.lead.user, team.rubric, [case.pk])
    assert team.label(team.lead, "good").labels.get().blind is False


def test_several_rubrics_take_one_reading(team):
    case = team.add_case()
    safe = team.add_rubric(RUBRIC.replace("id: helpful", "id: safe"))
    team.open_round(team.rubric, safe)
    held = next_assignment(team.first)
    save_labels(team.first, held, GOOD)
    assert next_assignment(team.first) == held
    save_labels(team.first, held, [LabelChoice("safe", "bad")])
    team.label(team.second, "good")
    assert next_assignment(team.first) is None
    assert sorted(case.reviews.values_list("dispute", flat=True)) == [0, 2]


def test_an_empty_queue_says_why(team):
    assert "No round" in desk.why_empty(team.first)
    team.add_case()
    round = team.open_round()
    adjusting.set_state(round, "paused", None)
    assert next_assignment(team.first) is None
    assert "paused" in desk.why_empty(team.first)
    adjusting.set_state(round, "open", None)
    team.label(team.first, "good")
    assert "No case is left" in desk.why_empty(team.first)
    adjusting.set_state(round, "closed", None)
    assert "closed" in desk.why_empty(team.first)


def workload(done, left, exact):
    return {"done": done, "left": left, "exact": exact, "estimated": False, "total": done + left}


def test_a_reviewer_sees_how_many_are_done_and_left(team):
    team.add_cases(5)
    team.open_round()
    team.label(team.second, "good")
    team.label(team.third, "good")
    team.label(team.first, "good")
    skipping.defer(next_assignment(team.first))
    assert desk.workload(team.first) == workload(1, 3, exact=True)


def test_what_is_left_of_a_long_round_comes_from_the_totals(team, monkeypatch):
    monkeypatch.setattr(desk, "COUNTED", 2)
    team.add_cases(9)
    team.open_round()
    team.label(team.first, "good")
    assert desk.workload(team.first) == workload(1, 8, exact=False)


def test_a_label_cycle_takes_as_many_queries_in_a_large_round_as_in_a_small_one(team, monkeypatch):
    monkeypatch.setattr(tallies, "MERGE_EVERY", 10**9)
    counts = []
    for size in (3, 60):
        round = team.open_round(cases=[case.pk for case in team.add_cases(size)])
        team.label(team.first, "good")
        with CaptureQueriesContext(connection) as queries:
            team.label(team.first, "good")
        counts.append(len(queries))
        adjusting.set_state(round, "closed", None)
    assert counts[0] == counts[1] <= 32


@pytest.mark.parametrize("reviewers", [1, 2])
def test_counting_what_is_left_takes_no_more_queries_with_more_open_rounds(team, reviewers):
    counts, lefts = [], []
    for _ in range(2):
        for _ in range(desk.ROUNDS_SEARCHED + 1):
            team.add_cases(5)
            team.open_round(reviewers=reviewers)
        with CaptureQueriesContext(connection) as queries:
            lefts.append(desk.workload(team.first)["left"])
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert lefts == ([24, 48] if reviewers == 1 else [20, 40])  # 1.2 labels a case are expected


def test_an_exposed_persons_count_is_of_the_cases_that_they_will_get(team):
    cases = team.add_cases(5)
    team.open_round(reviewers=3)
    expose(team.lead.user, team.rubric, [case.pk for case in cases[:3]])
    assert desk.workload(team.lead)["left"] == 2
    team.label_all(team.lead, "good")
    assert "you have seen answers" in desk.why_empty(team.lead)
    remove_member(team.third, None)
    assert desk.workload(team.lead)["left"] == 3
    team.label_all(team.lead, "good")
    assert desk.workload(team.lead) == workload(5, 0, exact=True)


def test_deferred_cases_that_colleagues_finished_cost_nothing_more(team):
    team.add_cases(12)
    team.open_round()
    for _ in range(10):
        skipping.defer(next_assignment(team.first))
    for colleague in (team.second, team.third):
        team.label_all(colleague, "good")
    team.add_case()
    team.open_round()
    team.label(team.first, "good")
    with CaptureQueriesContext(connection) as queries:
        assert next_assignment(team.first) is None
    assert len(queries) < 20
