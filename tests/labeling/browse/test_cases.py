import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adjudication import rulings
from labeling.cases.browse import search
from labeling.cases.browse.states import STATES
from labeling.models.labels import Exposure
from tests.team import Team

API = "/api/v1/projects/support/cases/"


def found(team, **query):
    api = team.api(team.lead)
    answer = api.get(API, query).data
    results = answer["results"]
    while answer["next"]:
        answer = api.get(answer["next"]).data
        results += answer["results"]
    return results


def keys(team, **query):
    return [case["case_id"] for case in found(team, **query)]


@pytest.fixture
def every_state(team):
    team.labelled("good", "best")
    ruled, asked, excluded, _ = (team.labelled("good", "bad") for _ in range(4))
    rulings.rule(ruled, None, band="weak", cause="rubric", reason="Unclear.")
    rulings.rule(asked, None, band="", cause="product", reason="Do we?")
    rulings.exclude(excluded, None, reason="Cut off.")
    team.labelled()
    team.label(team.first, "bad", note="A hidden remark")
    team.add_case()
    return team


def test_each_case_is_in_the_one_state_that_its_filter_finds(every_state):
    states = ["gold", "gold", "question", "excluded", "disputed", "waiting", "unlabelled"]
    assert [case["state"] for case in found(every_state)] == states
    for state in STATES:
        assert [case["state"] for case in found(every_state, state=state)] == [
            state
        ] * states.count(state)
    assert keys(every_state, cause="rubric") == ["c2"]


def test_browsing_shows_no_answer_and_so_exposes_nobody(every_state):
    pages, results = every_state.pages(every_state.lead), found(every_state)
    addresses = ["", *(f"{case['id']}/" for case in results)]
    texts = [pages.get(f"/p/support/cases/{address}").text for address in addresses]
    assert all(
        "Question" in text and "weak" not in text and "hidden remark" not in text for text in texts
    )
    assert keys(every_state, q="hidden remark") == []
    assert results[5]["dispute"] is None
    assert not Exposure.objects.exists()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("ÜBER straße", ["c1"]),
        ('"50%"', ["c1"]),
        ("C2", ["c2"]),
        ("refunds", ["c2"]),
        ("output", []),
        ("_", []),
    ],
)
def test_search_matches_words_as_text_in_any_letter_case(team, words, expected):
    team.add_case(input="über die\nSTRASSE", actual_output='It is "50%" off')
    team.add_case(slices={"topic": "Refunds"})
    assert keys(team, q=words) == expected


def test_slices_splits_and_batches_narrow_together(team):
    for slices in [{"0": "true", "a": "x=y"}, {"0": "true"}, {}]:
        team.add_case(slices=slices)
    team.add_case(slices={"0": "true"}, split="monitor", batch="may")
    assert keys(team, slice=["0=true", "a=x=y"]) == ["c1"]
    assert keys(team, slice="0=true", split="tune") == ["c1", "c2"]
    assert keys(team, batch="may") == ["c4"]


@pytest.mark.parametrize("window", [7, 60, 120, 1000])
def test_paging_finds_each_match_once_whatever_the_window(team, monkeypatch, window):
    monkeypatch.setattr(search, "WINDOW", window)
    cases = [team.add_case(slices={"rare": str(n % 50 == 49)}) for n in range(120)]
    assert keys(team) == [case.key for case in cases]
    assert keys(team, slice="rare=True") == ["c50", "c100"]


def test_the_query_count_does_not_grow_and_other_projects_do_not_show(team):
    stranger = Team("other").add_case(input="A stranger's", actual_output="x")
    pages, counts = team.pages(team.lead), []
    for _ in range(2):
        for _ in range(3):
            rulings.rule(
                team.labelled("good", "bad"), None, band="bad", cause="rubric", reason="No."
            )
        with CaptureQueriesContext(connection) as queries:
            text = pages.get("/p/support/cases/?q=question&state=gold").text
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert "Question 6" in text
    assert "stranger" not in pages.get("/p/support/cases/").text
    assert pages.get(f"/p/support/cases/{stranger.pk}/").status_code == 404


@pytest.mark.parametrize(
    "query", ["q=%00", f"cursor={10**30}", "slice=topic", "state=x", "rubric=x"]
)
def test_a_bad_filter_is_refused(team, query):
    assert team.api(team.lead).get(f"{API}?{query}").status_code == 400
    assert team.pages(team.lead).get(f"/p/support/cases/?{query}").status_code in (302, 400)


def test_reviewers_have_no_browser(team):
    case = team.add_case()
    for address in ("", f"{case.pk}/"):
        assert team.pages(team.first).get(f"/p/support/cases/{address}").status_code == 404
        assert team.api(team.first).get(API + address).status_code == 404
