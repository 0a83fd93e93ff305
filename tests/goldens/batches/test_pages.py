import re

import pytest

from goldens.batches.watch.switching import switch_on
from labeling.models.labels import Exposure
from tests.commands import run
from tests.goldens.batches.batches import add_batch, label_rounds
from tests.metrics.calibration.scored import calibrated, label

ALL, MAY = "/p/support/batches/", "/p/support/batches/one/?judge=recorded&batch=may"
OF_JUDGE = ("support", "--judge", "recorded")


def shown_cases(response):
    return [row["case"] for row in response.context["answers"]]


def test_a_judge_with_no_release_has_a_table_whose_names_open_the_failing_answers(team):
    add_batch(team, "april", ["Sound"] * 4)
    cases = add_batch(team, "may", ["Sound", "Faulty", "Slick", "Sound"])
    label(team, {cases[2]: ["bad"] * 2})
    pages = team.pages(team.lead)
    listed = pages.get(ALL).text
    assert ("The judge passes 3 of 4 answers" in listed, "<svg" in listed) == (True, True)
    assert not Exposure.objects.filter(user=team.lead.user).exists()
    link = re.search(r'href="([^"]*batch=may)"', listed)[1].replace("&amp;", "&")
    assert shown_cases(pages.get(link)) == ["may/2", "may/1"]
    assert Exposure.objects.filter(user=team.lead.user).count() == 2
    assert shown_cases(pages.get(f"{link}&missed=1")) == ["may/2"]


def test_a_batch_has_one_button_that_samples_it_and_then_leads_to_its_round(team):
    add_batch(team, "may", ["Sound"] * 5)
    pages = team.pages(team.lead)
    assert pages.get(MAY).text.count("primary") == 1
    assert pages.post(MAY, {"size": 0}).context["form"].errors
    assert pages.post(MAY, {"size": 2}).url == "/p/support/rounds/1/"
    waiting = pages.get(MAY).text
    assert ("See round 1" in waiting, waiting.count("primary")) == (True, 1)
    assert "3 answers, not counting 2 being labelled" in waiting


def test_the_pages_open_with_no_judge_and_a_wrong_name_is_not_found(team):
    pages = team.pages(team.lead)
    assert [pages.get(path).status_code for path in (ALL, f"{ALL}compare/", MAY)] == [200, 200, 404]
    add_batch(team, "may", ["Sound"], scored=True)
    add_batch(team, "june", ["Sound"], scored=False)
    assert pages.get(f"{ALL}compare/").context["b"] == "june"
    assert "1 with no score" in pages.get(MAY.replace("may", "june")).text
    assert {pages.get(path).status_code for path in (f"{MAY}x", f"{ALL}?judge=x")} == {404}


@pytest.mark.slow
def test_every_view_gives_the_same_figures_even_after_the_threshold_has_moved(team, released):
    switch_on(team.project, "recorded", None, sample=4)
    add_batch(team, "april", ["Sound"] * 4)
    add_batch(team, "may", ["Sound"] * 6 + ["Faulty"] * 2)
    run("watch", "show", *OF_JUDGE)
    label_rounds(team)
    pages, api = team.pages(team.lead), team.api(team.lead)
    for threshold, passed in ((0.5, 0.75), (0.05, 1)):
        calibrated(team, threshold=threshold)
        views = [
            run("watch", "show", *OF_JUDGE)["batches"][1],
            run("estimate", *OF_JUDGE, "--batch", "may"),
            run("compare", *OF_JUDGE, "--batch", "april", "--batch", "may")["b"],
            api.get("/api/v1/projects/support/calibrations/recorded/estimate/?batch=may").json(),
            pages.get(ALL).context["rows"][0],
            pages.get(MAY).context["report"],
        ]
        figures = [[view[key] for key in ("cases", "raw", "corrected")] for view in views]
        assert figures == [figures[0]] * len(views)
        assert (views[0]["raw"]["value"], views[0]["corrected"]["n"]) == (passed, 4)
