from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from goldens.batches.watch.switching import switch_on
from goldens.batches.watch.updating import update_all
from goldsmith.invariants import find_problems
from metrics.calibration.held_out.verdicts import verdict_on
from metrics.calibration.scored_gold import scored_gold_of
from tests.commands import attempt, run
from tests.goldens.batches.batches import add_batch, label_rounds

OF_JUDGE = ("support", "--judge", "recorded")


def state(release):
    return verdict_on(release.calibration, scored_gold_of(release.judge)).state


@pytest.mark.slow
def test_experiments_get_no_round_raise_no_alarm_and_refute_nothing(team, released, mails):
    switch_on(team.project, "recorded", None, sample=1)
    add_batch(team, "w1", ["Sound"] * 60)
    add_batch(team, "a", ["Faulty"] * 60, experiment=True)
    add_batch(team, "b", ["Slick"] * 20, experiment=True)
    update_all()
    assert team.project.rounds.count() == 1
    label_rounds(team)
    run("compare", *OF_JUDGE, "--batch", "a", "--batch", "b", "--sample", 12)
    label_rounds(team)
    report = run("watch", "show", *OF_JUDGE)
    assert [row["treatment"] for row in report["batches"]] == ["watched", "left-out", "left-out"]
    assert (report["alarms"], mails, state(released)) == ([], [], "verified")


@pytest.mark.slow
def test_leaving_out_lifts_a_refutation_on_record_and_putting_back_restores_it(team, released):
    switch_on(team.project, "recorded", None, sample=12)
    add_batch(team, "b", ["Slick"] * 20)
    update_all()
    label_rounds(team)
    assert [alarm["kind"] for alarm in run("watch", "show", *OF_JUDGE)["alarms"]] == ["refuted"]
    team.pages(team.lead).post("/p/support/batches/one/?batch=b", {"action": "leave-out"})
    assert (run("watch", "show", *OF_JUDGE)["alarms"], state(released)) == ([], "verified")
    assert "lifts the refutation of recorded" in team.project.events.latest("pk").detail
    said = verdict_on(released.calibration, scored_gold_of(released.judge)).sentence
    assert "the batch b, the judge passes 12 of 12 bad answers" in said
    assert len(run("watch", "add", *OF_JUDGE, "--batch", "b")["alarms"]) == 1
    assert (state(released), team.project.rounds.count(), find_problems()) == ("refuted", 1, [])


def test_leaving_out_closes_the_watchs_round_and_needs_no_watch(team, released):
    add_batch(team, "a", ["Sound"] * 3)
    run("watch", "add", *OF_JUDGE, "--batch", "a", "--leave-out")
    assert team.project.batches.get(name="a").experiment
    assert "Only monitor" in attempt("watch", "add", *OF_JUDGE, "--batch", "", "--leave-out").stderr
    switch_on(team.project, "recorded", None)
    add_batch(team, "b", ["Sound"] * 3)
    update_all()
    team.pages(team.lead).post("/p/support/batches/one/?batch=b", {"action": "leave-out"})
    assert team.project.rounds.get().state == "closed"
    assert run("watch", "add", *OF_JUDGE, "--batch", "b")["batches"][1]["round"] == 2


def test_an_upgrade_makes_left_out_batches_experiments_and_mails_no_alarm_again(
    team, released, mails
):
    watch = switch_on(team.project, "recorded", None, sample=1)
    for name, answer in (("w1", "Sound"), ("b", "Faulty"), ("w2", "Faulty")):
        add_batch(team, name, [answer] * 30)
    update_all()
    watch.batches.filter(batch__name="b").update(treatment="left-out")
    team.project.watches.update(alarms=[{"kind": "pass-rate", "sentence": "It fell."}], mark="")
    mails.clear()
    migration = import_module("goldens.migrations.0005_experiments")
    migration.leave_out_for_every_judge(apps, connection.schema_editor())
    migration.date_the_alarms(apps, connection.schema_editor())
    report = run("watch", "show", *OF_JUDGE)
    assert [row["treatment"] for row in report["batches"]] == ["watched", "left-out", "watched"]
    assert ("0% of the batch w2" in report["alarms"][0]["sentence"], mails) == (True, [])
