"""The two worlds, for rounds with one label a case and for aimed rounds."""

import pytest

from labeling.review import skipping
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from labeling.rounds.adjusting import set_state
from labeling.rounds.selection import Selection
from metrics.report.planning.previews import RoundRequest, start_round
from tests.blindness.steps import API, PAGES, Day, spend_a_day
from tests.blindness.test_two_worlds import assert_blind, assert_reaches_all, sweep
from tests.blindness.world import in_both
from tests.judging import judge_with

pytestmark = pytest.mark.django_db


def pause_the_others(world):
    for round in world.project.rounds.filter(state="open").order_by("number"):
        set_state(round, "paused", None)


def cases_wait_for_different_reasons(world):
    """In one world their first labels are bad. In the other, one is unclear and one is in the
    random share."""
    pause_the_others(world)
    cases = [world.marked_case(batch="overlap") for _ in range(2)]
    round = world.open_round(selection=Selection(batch="overlap"), overlap=0)
    round.reviews.filter(case=cases[0]).update(in_agreement=not world.secret)
    note = f"MARK-hidden-note {world.secret}"
    for _ in cases:
        given = next_assignment(world.second)
        unclear = given.case == cases[1] and not world.secret
        choice = LabelChoice("helpful", ["good", "bad"][world.secret], note, unclear)
        save_labels(world.second, given, [choice])
    return round, cases


def cases_are_drawn_for_different_reasons(world):
    """The lowest score, and so the case that is aimed at, differs. So does a sealed copy's."""
    pause_the_others(world)
    cases = [world.marked_case(batch="aimed") for _ in range(2)]
    copy = world.add_case(batch="aimed", **world.sealed[1].content)
    reason = f"MARK-hidden-reason {world.secret}"
    scores = [(score, reason) for score in [0.1, 0.9][:: 1 - 2 * world.secret]]
    judge_with(world, dict(zip([*cases, copy], [*scores, scores[0]], strict=True)))
    asked = RoundRequest([world.rubric], Selection("aimed", sample=2), aim=world.judge)
    return start_round(world.project, asked, world.lead.user)[0], cases


ROUNDS = [cases_wait_for_different_reasons, cases_are_drawn_for_different_reasons]


def reviewers_pages(day, role):
    for path in (API, f"{API}feedback/", f"{API}assignments/", PAGES, f"{PAGES}labels/"):
        day.do(role, "get", path)


@pytest.mark.parametrize("set_up", ROUNDS)
@pytest.mark.slow
def test_nobody_can_tell_why_a_case_is_in_the_round(set_up):
    def look(here, clock):
        round, cases = set_up(here)
        day = Day(here, clock)
        day.watch()
        for path in (f"rounds/{round.number}/", f"cases/{cases[0].pk}/", "agreement/"):
            day.do("lead", "get", PAGES + path)
        day.do("lead", "get", f"{API}rounds/plan/?rubric=helpful&labels=100")
        day.do("first", "get", f"{PAGES}desk/{day.claim('first').split('/')[-2]}/")
        reviewers_pages(day, "first")
        return day

    one, other = in_both(look)
    for role in ("lead", "first"):
        assert_blind(role, one.seen_by(role), other.seen_by(role))


@pytest.mark.parametrize("differs", ["has another", "will get another"])
@pytest.mark.slow
def test_a_reviewer_cannot_tell_whether_a_case_has_another_label_or_will_get_one(differs):
    """In one world theirs is its only label. In the other a colleague has called it bad, or it is
    in the random share."""

    def look(here, clock):
        pause_the_others(here)
        case = here.marked_case(batch="overlap")
        round = here.open_round(selection=Selection(batch="overlap"), overlap=0)
        round.reviews.update(in_agreement=bool(here.secret) and differs == "will get another")
        if here.secret and differs == "has another":
            here.label(here.second, "bad", "MARK-hidden-note")
        else:
            skipping.hand_back(next_assignment(here.second))
        day = Day(here, clock)
        own = day.claim("first")
        day.do("first", "get", f"{PAGES}desk/{own.split('/')[-2]}/")
        reviewers_pages(day, "first")
        day.do("first", "post", f"{own}labels/", {"rubric": "helpful", "band": "good"})
        for path in (API, PAGES, f"{PAGES}desk/", f"{PAGES}feedback/"):
            day.do("first", "get", path)
        return day.seen_by("first"), here.review(case).single

    (one, single), (other, other_single) = in_both(look)
    assert_blind("first", one, other)
    assert (single, other_single) == (True, False)


@pytest.mark.slow
def test_after_a_days_work_and_these_rounds_every_route_gives_the_same_in_both_worlds():
    def look(here, clock):
        spend_a_day(here, clock)
        here.add("second")  # who was removed during that day
        for set_up in ROUNDS:
            round, cases = set_up(here)
            here.values["number"].append(round.number)
            here.values["case"].append(cases[0].pk)
            here.values["dispute"].append(here.review(cases[0]).pk)
        set_state(here.project.rounds.get(overlap=0), "open", None)
        return {role: sweep(here, clock, role) for role in ("lead", "first")}

    one, other = in_both(look)
    for role in one:
        assert_blind(role, one[role], other[role])
    assert_reaches_all("lead", one["lead"])
