from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from adjudication import rulings
from goldsmith_core.errors import Refused
from labeling.review import skipping
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from labeling.rounds import adjusting
from labeling.rounds.opening import add_cases
from labeling.rounds.progress import progress_of
from labeling.rounds.selection import Selection
from metrics.report.planning.previews import RoundRequest, plan_round
from tests.team import RUBRIC


def cases_in(round):
    return {slot.case for slot in round.slots.all()}


def test_a_round_takes_only_cases_that_are_not_yet_labelled(team):
    team.labelled("good", "good")
    fresh = team.add_case()
    assert cases_in(team.open_round()) == {fresh}
    with pytest.raises(Refused, match="No case is left"):
        team.open_round()


def test_a_filter_a_batch_and_a_pilot_each_narrow_a_round(team):
    wanted = team.add_case(slices={"language": "de"}, batch="june")
    team.add_case(slices={"language": "en"}, batch="june")
    team.add_case(slices={"language": "de"})
    team.add_case(slices={"language": "de"}, batch="june", split="held-out")
    selection = Selection(batch="june", where={"language": "de"}, pilot=True)
    round = team.open_round(selection=selection)
    assert (cases_in(round), round.chosen) == ({wanted}, "filter")


def test_a_stratified_sample_is_shared_equally_as_far_as_each_stratum_reaches(team):
    for language, count in [("en", 20), ("de", 20), ("he", 2)]:
        team.add_cases(count, slices={"language": language})
    round = team.open_round(selection=Selection(sample=12, stratify="language"))
    assert Counter(c.slices["language"] for c in cases_in(round)) == {"en": 5, "de": 5, "he": 2}


def test_a_random_round_that_gains_filtered_cases_is_no_longer_called_random(team):
    team.add_cases(10, slices={"kind": "easy"})
    round = team.open_round(selection=Selection(sample=3))
    assert round.chosen == "random"
    add_cases(round, Selection(sample=2, where={"kind": "easy"}), None)
    assert (round.chosen, len(cases_in(round))) == ("mixed", 5)


def test_cases_that_lack_a_field_are_named_before_the_round_opens(team):
    team.add_case()
    team.add_case(input="No reply was recorded.")
    plan = plan_round(team.project, RoundRequest([team.rubric]))
    assert plan["cases"] == 1
    assert "c2 (no actual_output)" in plan["warnings"][0]


def test_the_page_opens_a_round_only_as_it_was_checked(team):
    team.add_cases(3)
    pages, url = team.pages(team.lead), "/p/support/rounds/new/"
    form = {"rubrics": "helpful@1", "reviewers": 2, "open": ""}
    checked = pages.post(url, form).context["form"].checked
    pages.post(url, form | {"checked": checked, "reviewers": 3})
    assert not team.project.rounds.exists()
    pages.post(url, form | {"checked": checked})
    assert team.project.rounds.get().reviewers == 2


def test_a_round_with_more_reviewers_than_people_says_that_it_cannot_finish(team):
    team.add_case()
    plan = plan_round(team.project, RoundRequest([team.rubric], reviewers=5))
    assert "never finish" in plan["warnings"][0]
    assert "never finish" in progress_of(team.open_round(reviewers=5))["finding"]


def test_a_case_that_too_many_handed_back_is_named_and_can_be_offered_again(team):
    case = team.add_case()
    round = team.open_round(reviewers=4)
    skipping.hand_back(next_assignment(team.first))
    assert progress_of(round)["stuck_cases"] == [case.key]
    adjusting.change_round(round, None, offer_again=True)
    assert progress_of(round)["stuck"] == 0
    assert next_assignment(team.first).case == case


def test_rubrics_that_show_different_fields_cannot_share_a_round(team):
    other = team.add_rubric(RUBRIC.replace("helpful", "asks").replace(", actual_output", ""))
    with pytest.raises(Refused, match="different fields"):
        team.open_round(team.rubric, other)


def test_raising_n_hides_a_complete_case_until_it_has_the_new_label(team):
    review = team.labelled("good", "weak")
    adjusting.raise_reviewers(review.round, 3, None)
    assert team.review(review.case).dispute == 0
    assert next_assignment(team.first) is None
    team.label(team.third, "good")
    assert team.review(review.case).dispute == 2


def test_closing_keeps_a_single_label_for_the_next_round(team):
    review = team.labelled("good")
    adjusting.set_state(review.round, "closed", None)
    assert not team.review(review.case).complete
    assert team.open_round().slots.count() == 1
    assert next_assignment(team.first) is None
    team.label(team.second, "good")
    assert team.review(review.case).complete


def test_a_label_sent_after_closing_is_kept_and_counts_in_the_next_round(team):
    review = team.labelled("good")
    late = next_assignment(team.second)
    adjusting.set_state(review.round, "closed", None)
    second_round = team.open_round()
    save_labels(team.second, late, [LabelChoice("helpful", "good")])
    assert team.review(review.case).complete
    assert progress_of(second_round)["state"] == "finished"


def test_time_left_follows_the_pace_so_far(team):
    team.add_cases(10)
    round = team.open_round()
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for _ in range(5):
            clock.shift(timedelta(minutes=2))
            team.label(team.first, "good")
    assert progress_of(round)["minutes_left"] == 30


def test_the_api_opens_steers_and_extends_a_round(team):
    team.add_cases(5)
    api, url = team.api(team.lead), "/api/v1/projects/support/rounds/"
    assert api.post(url, {"rubrics": ["helpful"], "sample": 2}).json()["cases"] == 2
    assert api.post(f"{url}1/cases/", {}).json()["added"] == 3
    changed = api.patch(f"{url}1/", {"state": "paused", "reviewers": 3}).json()
    assert (changed["state"], changed["labels_wanted"]) == ("paused", 15)
    assert api.patch(f"{url}1/", {"state": "open", "reviewers": 2}).status_code == 400
    assert api.get(url).json()["results"][0]["state"] == "paused"


def test_raising_n_leaves_a_case_that_is_ruled_under_one_of_its_rubrics(team):
    case = team.add_case()
    round = team.open_round(team.rubric, team.add_rubric(RUBRIC.replace("id: helpful", "id: safe")))
    team.label(team.first, "good")
    team.label(team.second, "bad")
    rulings.rule(team.review(case), None, band="good", cause="rubric", reason="Both readings.")
    adjusting.raise_reviewers(round, 3, None)
    assert list(case.reviews.values_list("complete", flat=True)) == [True, True]


def test_a_refused_addition_leaves_a_random_round_random(team):
    team.add_cases(2)
    round = team.open_round(selection=Selection(sample=2))
    with pytest.raises(Refused, match="No case is left"):
        add_cases(round, Selection(), None)
    assert round.chosen == "random"


def test_the_home_page_counts_a_case_once_however_many_rubrics_it_has(team):
    team.add_cases(3)
    safe = team.add_rubric(RUBRIC.replace("id: helpful", "id: safe"))
    team.open_round(team.rubric, safe, selection=Selection(sample=2))
    for reviewer in (team.first, team.second):
        team.label_all(reviewer, "good")
    home = team.pages(team.lead).get("/p/support/").text
    assert "2 cases complete under helpful@1; 1 not yet labelled." in home
