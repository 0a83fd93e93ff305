import html
import re

import pytest

from adjudication import rulings
from exchange.exporting.exports import KINDS
from labeling.models.labels import Exposure
from tests.judging import judge_with
from tests.team import RUBRIC, Team


def world(slug, hidden_band, hidden_score):
    team = Team(slug)
    team.first, team.second = team.add("a"), team.add("b")
    ruled = team.labelled("good", "bad")
    rulings.rule(ruled, None, band="good", cause="rubric", reason="It answers.")
    sealed, waiting = team.labelled("bad", "bad", split="held-out"), team.labelled(hidden_band)
    judge_with(team, {ruled.case: 0.5, sealed.case: hidden_score, waiting.case: hidden_score})
    return team


def fetch(team, kind, member=None):
    address = f"/api/v1/projects/{team.project.slug}/exports/?kind={kind}&format=csv"
    return team.api(member or team.lead).get(address, HTTP_ACCEPT="text/csv")


@pytest.mark.parametrize("kind", KINDS)
def test_no_export_depends_on_a_hidden_label_or_score(db, time_machine, kind):
    time_machine.move_to("2030-01-01", tick=False)
    first, second = (
        fetch(world(*hidden), kind) for hidden in [("one", "good", 0.9), ("two", "bad", 0.1)]
    )
    bodies = [b"".join(answer.streaming_content) for answer in (first, second)]
    assert bodies[0].replace(b"@one.", b"@two.") == bodies[1]
    assert b"c1" in bodies[0]
    assert first.get("Goldsmith-Withheld") == second.get("Goldsmith-Withheld")


@pytest.mark.parametrize(
    ("kind", "seen"),
    [("cases", ""), ("labels", "c1 c2"), ("rulings", "c1"), ("gold", "c1 c2"), ("scores", "c1")],
)
def test_a_download_exposes_its_reader_to_just_what_it_shows(db, kind, seen):
    team = world("one", "good", 0.9)
    assert fetch(team, kind, team.first).status_code == 404
    answer = team.pages(team.lead).get(f"/p/one/cases/export/?kind={kind}&format=xlsx")
    assert b"".join(answer.streaming_content).startswith(b"PK")
    assert sorted(Exposure.objects.values_list("case__key", flat=True)) == seen.split()


def test_a_refused_download_says_why_on_the_form(team):
    answer = team.pages(team.lead).get("/p/support/cases/export/?kind=scores&format=csv")
    assert "has no judge yet" in answer.text


@pytest.mark.parametrize("kind", ["cases", "gold"])
def test_an_erased_case_is_left_out_and_counted(team, kind):
    erased, _ = (team.labelled("good", "good").case for _ in range(2))
    team.project.cases.filter(pk=erased.pk).update(content={}, erased_at=team.project.created_at)
    answer = fetch(team, kind)
    assert (answer["Goldsmith-Rows"], "erased" in answer["Goldsmith-Withheld"]) == ("1", True)


def test_the_page_downloads_labels_made_under_an_earlier_version(team):
    team.labelled("good", "bad")
    team.add_rubric(RUBRIC.replace("Wrong.", "False."))
    query = {"kind": "labels", "format": "csv", "rubric": "helpful@1"}
    answer = team.pages(team.lead).get("/p/support/cases/export/", query)
    assert (answer["Goldsmith-Rows"], answer.getvalue().count(b"helpful@1")) == ("2", 2)


def test_each_download_link_on_the_releases_page_gives_a_file(team):
    team.labelled("good", "good")
    pages = team.pages(team.lead)
    links = re.findall(r'href="([^"]*kind=gold[^"]*)"', pages.get("/p/support/releases/").text)
    assert links
    for link in links:
        assert pages.get(html.unescape(link)).has_header("Content-Disposition")
