"""Rounds with one reviewer a case."""

from collections import Counter

import pytest

from adjudication.disputes import describe as describe_disputes
from adjudication.gold import blocking_disputes, gold_for
from adjudication.settling import majority_band, settle_by_majority
from exchange.exporting.labels import export_labels
from goldsmith.erasure.people import erase_person
from goldsmith_core.errors import Refused
from labeling import invariants
from labeling.models.labels import Exposure, Label
from labeling.review import skipping
from labeling.review.answers import current_answers
from labeling.review.assignment import next_assignment
from labeling.review.desk import describe, workload
from labeling.review.labels import LabelChoice, save_labels
from labeling.rounds.adjusting import raise_reviewers, set_state
from labeling.rounds.capacity import remove_member
from labeling.rounds.progress import progress_of
from metrics.report.reviewers.agreement import agreement_report
from tests.commands import run
from tests.labeling.test_label_import import load


@pytest.fixture(autouse=True)
def stored_state_is_right(team):
    yield
    assert list(invariants.problems()) == []


@pytest.fixture
def alone(team):
    """The only reviewer. The lead does not label."""
    for member in (team.second, team.third):
        remove_member(member, None)
    return team.first


def settled(team):
    return Counter(gold.settled for gold in gold_for(team.rubric).values())


def test_a_second_label_goes_to_the_random_share_and_to_what_is_bad_or_unclear(team):
    good, bad, unclear = team.add_cases(3)
    team.open_round(overlap=0)
    while given := next_assignment(team.first):
        band = "weak" if given.case == bad else "good"
        save_labels(team.first, given, [LabelChoice("helpful", band, "", given.case == unclear)])
    assert list(gold_for(team.rubric)) == [good.pk]
    assert {team.label(team.second, "good").case for _ in range(2)} == {bad, unclear}
    assert next_assignment(team.third) is None
    assert settled(team) == {"single": 1, "unanimous": 1}
    assert [review.case for review in blocking_disputes(team.rubric)] == [bad]


def test_agreement_uses_the_random_share_alone(team):
    team.add_cases(12)
    run("round", "open", "support", "--rubric", "helpful", "--reviewers", 1, "--overlap", 0.25)
    share = {review.case for review in team.project.reviews.filter(in_agreement=True)}
    slips = [case for case in team.project.cases.all() if case not in share][:4]
    team.label_all(team.first, lambda case: "bad" if case in slips else "good")
    team.label_all(team.second, "good")
    report = agreement_report(team.rubric)
    agreed = report["humans"]["verdict"]["percent"]
    assert (agreed.value, agreed.n, report["disputes_open"]) == (1, 3, 4)
    assert (Label.objects.count(), report["disclosed"]["confirming"]) == (19, 4)


def test_someone_alone_gets_a_case_again_later_and_unmarked(team, alone):
    team.add_cases(12)
    round = team.open_round(overlap=0)
    first = team.label(alone, "bad")
    between = []
    while (again := next_assignment(alone)).case != first.case:
        between.append(team.label(alone, "good"))
    assert len(between) >= 9
    assert describe(again) | {"id": ""} == describe(first) | {"id": ""}
    shown = team.api(alone).get(f"/api/v1/assignments/{again.key}/").json()
    assert (shown["labels"], progress_of(round)["stuck"]) == ([], 0)
    skipping.defer(again)
    team.label_all(alone, "good")
    assert [review.case for review in blocking_disputes(team.rubric)] == [first.case]
    assert progress_of(round)["state"] == "finished"


def test_two_readings_by_one_person_are_single_gold_and_no_agreement_between_reviewers(team, alone):
    team.add_cases(2)
    team.open_round(overlap=1)
    team.label_all(alone, "bad")
    humans = agreement_report(team.rubric)["humans"]
    assert (settled(team), humans["percent"].value) == ({"single": 2}, None)
    assert "gave the same verdict twice on 2 of 2 random cases" in humans["finding"]
    erase_person(team.project, alone.user.email, "They asked.", None)
    assert not any("first@" in row["reviewer"] for row in export_labels(team.rubric).rows)


def test_a_lead_who_labels_is_a_colleague(team, alone):
    team.add_cases(2)
    team.open_round(overlap=0)
    team.label(team.lead, "good")
    bad = team.label(alone, "bad").case
    assert (next_assignment(alone), next_assignment(team.lead).case) == (None, bad)


def test_amending_a_label_to_bad_asks_for_a_second_one_unless_the_round_is_closed(team):
    team.add_cases(2)
    round = team.open_round(overlap=0)
    one, other = (team.label(team.first, "good") for _ in range(2))
    for band in ("bad", "weak"):
        save_labels(team.first, one, [LabelChoice("helpful", band)])
    assert (list(gold_for(team.rubric)), progress_of(round)["labels_waiting"]) == (
        [other.case_id],
        1,
    )
    set_state(round, "closed", None)
    save_labels(team.first, other, [LabelChoice("helpful", "bad")])
    assert settled(team) == {"single": 2}


def test_a_case_that_a_closed_round_never_reached_needs_two_labels_again(team):
    team.add_case()
    set_state(team.open_round(overlap=0), "closed", None)
    load(team, "c1,ana,good")
    assert gold_for(team.rubric) == {}
    load(team, "c1,ben,good")
    assert agreement_report(team.rubric)["humans"]["percent"].n == 1


def test_raising_the_reviewers_to_two_gives_every_case_a_second_person(team, alone):
    bad, _ = team.add_cases(2)
    round = team.open_round(overlap=0)
    team.label_all(alone, lambda case: "bad" if case == bad else "good")
    raise_reviewers(round, 2, None)
    team.label_all(team.lead, lambda case: "bad" if case == bad else "good")
    assert settled(team) == {"unanimous": 2}
    assert agreement_report(team.rubric)["humans"]["percent"].n == 2


def test_after_a_raise_cases_called_bad_count_in_agreement_only_with_the_others(team):
    bad, *_ = team.add_cases(3)
    round = team.open_round(overlap=0)
    team.label_all(team.first, lambda case: "bad" if case == bad else "good")
    team.label(team.second, "bad")
    raise_reviewers(round, 2, None)
    for measured in (0, 0, 3):
        assert len({a.case_id for a in current_answers(team.rubric) if a.in_agreement}) == measured
        if not measured:
            team.label(team.second, "good")


@pytest.mark.slow
def test_someone_who_starts_late_gets_new_cases_among_the_second_labels(team):
    team.add_cases(80)
    round = team.open_round(overlap=0)
    for _ in range(60):
        team.label(team.first, "bad")
    begun = set(round.assignments.values_list("case", flat=True))
    assert {team.label(team.second, "bad").case_id in begun for _ in range(20)} == {True, False}


@pytest.mark.parametrize(
    "path", ["cases/", "cases/?state=gold", "exports/?kind=gold", "disputes/?show=single"]
)
def test_a_lead_who_sees_that_a_labelled_case_still_waits_is_exposed(team, path):
    team.add_cases(3)
    team.open_round(overlap=0)
    team.label(team.first, "good")
    waiting = team.label(team.first, "bad").case
    untouched = next_assignment(team.first).case
    api = team.api(team.lead)
    api.get("/api/v1/projects/support/rounds/1/")
    assert not Exposure.objects.exists()
    b"".join(api.get(f"/api/v1/projects/support/{path}"))
    exposed = {each.case for each in Exposure.objects.all()}
    assert (waiting in exposed, untouched in exposed) == (True, False)
    assert next_assignment(team.lead) is None


@pytest.mark.parametrize("terms", [{"overlap": 25}, {"overlap": 0.2, "reviewers": 3}])
def test_an_overlap_that_makes_no_sense_is_refused(team, terms):
    team.add_case()
    with pytest.raises(Refused, match="overlap"):
        team.open_round(**terms)


def test_after_raising_the_reviewers_no_case_is_passed_over(team):
    team.add_cases(60)
    round = team.open_round(reviewers=1)
    for _ in range(8):
        team.label(team.first, "bad")  # each adds a second slot at another case's position
    raise_reviewers(round, 2, None)
    for left in range(60, 0, -1):
        assert workload(team.second)["left"] == left
        team.label(team.second, "bad")


def test_two_readings_do_not_outvote_a_colleague(team, alone):
    case = team.add_case()
    team.open_round(overlap=0)
    team.label_all(alone, "bad")
    colleague = team.add("colleague")
    run("round", "open", "support", "--rubric", "helpful", "--second-opinion")
    team.label(colleague, "good")
    assert (settle_by_majority(team.rubric, None).open, gold_for(team.rubric)) == (1, {})
    [dispute] = describe_disputes(team.project, [team.review(case)], None)
    shown = [(each["reviewer"], each["band"], each["second_reading"]) for each in dispute["labels"]]
    assert shown in (
        [("A", "bad", False), ("A", "bad", True), ("B", "good", False)],
        [("A", "good", False), ("B", "bad", False), ("B", "bad", True)],
    )
    page = team.pages(team.lead).get(f"/p/support/disputes/{dispute['id']}/").text
    assert "again, on a second reading" in page
    assert len({answer.reviewer for answer in current_answers(team.rubric)}) == 2  # for a release


@pytest.mark.parametrize(
    ("readings", "others", "band"),
    [
        ((0, 0), [2], None),
        ((0, 0), [2, 3], 2),
        ((0, 1), [1, 2], 1),
        ((0, 2), [], None),
        ((0, 2), [2], None),
        ((0, 2), [2, 3], 2),
        ((0, 2), [1, 3], None),
    ],
)
def test_a_majority_is_more_than_half_of_the_people(team, readings, others, band):
    own = dict(zip(["a", "a (second reading)"], readings, strict=True))
    assert majority_band(team.rubric.spec, own | dict(zip("bc", others, strict=False))) == band


def test_a_round_raised_to_two_reviewers_leaves_lone_labels_hidden_as_it_closes(team):
    team.add_cases(3)
    round = team.open_round(overlap=0)
    for band in ("good", "bad"):
        team.label(team.first, band)
    raise_reviewers(round, 2, None)
    team.label(team.first, "good")
    assert "stays hidden" in team.pages(team.lead).get("/p/support/rounds/1/").text
    set_state(round, "closed", None)
    assert (gold_for(team.rubric), list(export_labels(team.rubric).rows)) == ({}, [])
    progress = progress_of(round)
    assert (progress["labels"], progress["labels_wanted"], progress["labels_waiting"]) == (3, 6, 0)


def test_a_second_reading_does_not_stand_for_the_second_of_two_reviewers(team, alone):
    team.add_case()
    round = team.open_round(overlap=0)
    team.label(alone, "bad")
    held, colleague = next_assignment(alone), team.add("colleague")
    raise_reviewers(round, 2, None)
    assert workload(alone)["left"] == 0
    team.api(alone).post(
        f"/api/v1/assignments/{held.key}/labels/", {"rubric": "helpful", "band": "bad"}
    )
    assert (Label.objects.count(), gold_for(team.rubric)) == (2, {})
    team.label(colleague, "bad")
    assert settled(team) == {"unanimous": 1}


def test_closing_a_second_opinion_gives_the_single_gold_back_and_the_page_says_so(team):
    team.add_case()
    team.open_round(overlap=0)
    team.label(team.first, "good")
    run("round", "open", "support", "--rubric", "helpful", "--second-opinion")
    assert "gets it back" in team.pages(team.lead).get("/p/support/rounds/2/").text
    run("round", "set", "support", 2, "--state", "closed")
    assert settled(team) == {"single": 1}
