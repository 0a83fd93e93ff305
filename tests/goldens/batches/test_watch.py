import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from exchange.importing.posted_cases import add_cases
from goldens.batches.watch.switching import switch_on
from goldens.batches.watch.updating import update_all
from goldens.release_folder.archive import unpacked
from goldens.releases.making import make_release
from goldsmith.invariants import find_problems
from goldsmith_core.errors import Refused
from labeling.models.labels import Exposure
from labeling.rounds.capacity import remove_member
from metrics.judge.models import Policy
from tests.commands import attempt, run
from tests.endpoint import Endpoint
from tests.goldens.batches.batches import add_batch, label_rounds, truth
from tests.goldens.released import ready
from tests.judging import work

API = "/api/v1/projects/support/metrics/recorded/"
OF_JUDGE = ("support", "--judge", "recorded")
USUAL = ["Sound"] * 54 + ["Faulty"] * 6


def test_each_new_batch_gets_one_round_which_a_team_of_one_can_finish(team, released):
    for member in (team.first, team.second, team.third):
        remove_member(member, None)
    add_batch(team, "old", USUAL)
    run("watch", "on", *OF_JUDGE, "--sample", 10)
    add_batch(team, "new", USUAL)
    update_all()
    old, new = run("watch", "show", *OF_JUDGE)["batches"]
    assert (old["raw"]["value"], old["round"], team.project.rounds.count()) == (0.9, None, 1)
    assert (new["raw"]["n"], new["corrected"]["value"]) == (50, None)
    team.label_all(team.lead, truth)
    new = run("watch", "show", *OF_JUDGE)["batches"][1]
    assert (new["raw"]["n"], new["corrected"]["n"], new["sample"]["false_pass"]) == (60, 10, 0)
    assert team.pages(team.lead).get("/p/support/batches/").text.count("<svg") == 2
    assert run("watch", "add", *OF_JUDGE, "--batch", "old")["batches"][0]["round"] == 2
    assert find_problems() == []


@pytest.mark.slow
def test_a_fall_is_on_the_home_page_and_mailed_once(team, released, mails):
    switch_on(team.project, "recorded", None, sample=1)
    for name, answers in [("w1", USUAL), ("w2", USUAL), ("w3", ["Sound", "Faulty"] * 30)]:
        assert mails == []
        add_batch(team, name, answers)
        update_all()
    label_rounds(team)
    update_all()
    said = "it passes 50% of the batch w3, against 90% before"
    assert said in team.pages(team.lead).get("/p/support/").text
    assert [(m.to, m.subject) for m in mails] == [
        (["lead@support.example"], "support, recorded: quality fell")
    ]
    link = "/p/support/batches/one/?judge=recorded&batch=w3"
    assert link in mails[0].body
    assert "The judge fails 30 of 60" in team.pages(team.lead).get(link).text
    alarm = team.pages(team.lead).get("/p/support/batches/").text.partition(said)[2]
    assert "batch=w3" in alarm.partition("</p>")[0]
    assert run("watch", "add", *OF_JUDGE, "--batch", "w3", "--leave-out")["alarms"] == []


@pytest.mark.slow
def test_labels_show_what_the_judge_misses_and_a_missed_case_joins_the_next_release(
    team, released, mails
):
    switch_on(team.project, "recorded", None, sample=12)
    add_batch(team, "w1", ["Sound"] * 20)
    add_batch(team, "w2", ["Slick"] * 20)
    update_all()
    label_rounds(team)
    update_all()
    api = team.api(team.lead)
    assert [alarm["kind"] for alarm in api.get(f"{API}watch/").json()["alarms"]] == [
        "gold",
        "refuted",
    ]
    assert "passes 12 of 12 bad answers" in mails[0].body
    of_batch = run("agreement", *OF_JUDGE, "--rubric", "helpful", "--batch", "w2")
    assert (of_batch["cases"], of_batch["judge"]["confusion"]["false_pass"]) == (12, 12)
    counts = [run("errors", "list", *OF_JUDGE, "--batch", name)["count"] for name in ("w1", "w2")]
    assert counts == [0, 12]

    key = api.get(f"{API}watch/missed/").json()["cases"][0]["case"]
    keep = {"action": "keep", "case": key}
    page = team.pages(team.lead).post("/p/support/batches/one/?batch=w2", keep, follow=True)
    assert page.text.count("Take it out") == 1
    second = make_release(released.judge, None, merge_size=10)
    plan = json.loads(unpacked(second.whole_archive())["judge.json"])
    assert len(second.cases) == len(released.cases) + 1
    at_each_merge = [question["golden"] for question in plan["questions"] if question["merge_gate"]]
    inputs = {case.key: case.content["input"] for case in team.project.cases.all()}
    assert inputs[key] in map(inputs.get, at_each_merge)
    assert "no monitor case 'c1'" in attempt("watch", "keep", *OF_JUDGE, "--case", "c1").stderr


@pytest.mark.slow
def test_a_fall_after_a_recovery_is_mailed_again_even_if_both_come_at_once(team, released, mails):
    switch_on(team.project, "recorded", None, sample=1)
    bad = ["Sound", "Faulty", "Faulty"] * 20
    for number, answers in enumerate([USUAL, USUAL, bad, USUAL, bad], 1):
        add_batch(team, f"w{number}", answers)
        if number in (3, 5):
            update_all()
    assert ["w3" in mails[0].body, "w5" in mails[1].body, len(mails)] == [True, True, 2]


def test_verify_recomputes_the_stored_figures_and_alarms(team, released):
    watch = switch_on(team.project, "recorded", None, sample=2)
    cases = add_batch(team, "w1", ["Sound"] * 5)
    update_all()
    label_rounds(team)
    assert find_problems() == []  # they are outdated, and the next update renews them
    update_all()
    row = watch.batches.get()
    row.figures["raw"]["value"] = 0.5
    row.save()
    team.project.watches.update(alarms=[{"kind": "gold", "sentence": "No.", "seen_at": 0}])
    figures, alarms = find_problems()
    assert ("figures for the batch w1" in figures, "wrong alarms" in alarms) == (True, True)
    run("watch", "on", *OF_JUDGE)
    update_all()
    assert (find_problems(), watch.batches.get().figures["raw"]["value"]) == ([], 1)

    # A round on copies in another batch hides this batch's scores too.
    copies = [{"id": case.key[-1], **case.content} for case in cases]
    add_cases(team.project, team.lead.user, "copies", copies)
    run("watch", "add", *OF_JUDGE, "--batch", "copies")
    assert (find_problems(), watch.batches.get(pk=row.pk).figures["raw"]["n"]) == ([], 3)


def test_a_batch_that_the_api_is_filling_waits_until_it_is_quiet(team, released, time_machine):
    switch_on(team.project, "recorded", None)
    add_batch(team, "w1", USUAL)
    team.project.batches.filter(name="w1").update(grown_at=timezone.now())
    update_all()
    assert not team.project.rounds.exists()
    time_machine.move_to(timezone.now() + timedelta(days=4))
    update_all()
    assert team.project.rounds.get().case_count == 30


def test_the_pages_expose_nobody_and_their_queries_do_not_grow_with_the_batches(team, released):
    def queries():
        update_all()
        with CaptureQueriesContext(connection) as made:
            for page in ("batches/", "report/recorded/"):
                assert pages.get(f"/p/support/{page}").status_code == 200
        return len(made)

    switch_on(team.project, "recorded", None, sample=2)
    pages, counts = team.pages(team.lead), []
    for name in "abcde":  # the desk searches the first three open rounds
        add_batch(team, name, ["Sound"] * 5)
        counts.append(queries())
    assert counts[3] == counts[4]
    assert not Exposure.objects.exists()


@pytest.mark.slow
@pytest.mark.both_engines
def test_batches_are_scored_in_turn_and_a_budget_is_spent_on_the_sample_first(
    transactional_db, team
):
    with Endpoint(lambda prompt: 9 if "Sound" in prompt else 1) as endpoint:
        make_release(ready(team, endpoint.url), None)
        Policy.objects.update(input_price=100, output_price=100, concurrency=1)
        with pytest.raises(Refused, match="Give a budget"):
            switch_on(team.project, "helper", None)
        switch_on(team.project, "helper", None, budget=0.6, sample=4)
        add_batch(team, "w1", USUAL, scored=False)
        add_batch(team, "w2", ["Sound"] * 5, scored=False)
        for _ in range(3):
            update_all()
            for running in team.project.runs.filter(state="running"):
                work(running)
    label_rounds(team)
    first, second = run("watch", "show", "support", "--judge", "helper")["batches"]
    assert 0 < first["unscored"] < 56
    assert "budget" in first["trouble"]
    assert not team.project.watches.get().alarms
    assert first["sample"]["good"] + first["sample"]["bad"] == 4
    assert (second["raw"]["value"], second["unscored"], team.project.runs.count()) == (1, 0, 2)
