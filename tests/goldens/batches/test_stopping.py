"""A watch whose model, update or worker fails."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from goldens.batches.watch import updating
from goldens.batches.watch.switching import switch_on
from goldens.batches.watch.updating import keep_updating, update, update_all
from goldens.models import Watch
from goldens.releases.making import make_release
from goldsmith_core import leases
from metrics.judge.models import Policy
from metrics.runs.runs import resume_run
from tests.endpoint import Endpoint, Reply
from tests.goldens.batches.batches import add_batch
from tests.goldens.released import ready
from tests.judging import work


def kinds(team):
    update_all()
    return [alarm["kind"] for alarm in team.project.watches.get().alarms]


def score(team):
    update_all()
    for running in team.project.runs.filter(state="running"):
        work(running)


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_refused_key_is_one_alarm_until_a_batch_is_scored(transactional_db, team, mails):
    refusal = []
    with Endpoint(lambda prompt: refusal[0] if refusal else 9 if "Sound" in prompt else 1) as model:
        make_release(ready(team, model.url), None)
        switch_on(team.project, "helper", None, sample=1)
        refusal.append(Reply(status=401))
        for name in ("w1", "w2"):
            add_batch(team, name, ["Sound"] * 5, scored=False)
            score(team)
            assert kinds(team) == ["stopped"]
        assert [mail.subject for mail in mails] == ["support, helper: the watch has stopped"]
        assert "stopped at the batch w2" in team.pages(team.lead).get("/p/support/").text
        refusal.clear()
        work(resume_run(team.project.runs.latest("pk")))
        assert kinds(team) == []

        Policy.objects.update(input_price=1, output_price=1)
        add_batch(team, "w3", ["Sound"] * 5, scored=False)
        assert (kinds(team), "needs a budget" in mails[1].body) == (["stopped"], True)


@pytest.mark.slow
def test_a_waiting_batch_starts_when_the_judge_is_free_and_not_at_the_next_sweep(
    transactional_db, team
):
    class WorksMeanwhile(threading.Event):
        def wait(self, timeout):
            work(team.project.runs.get(state="running"))

    with Endpoint(lambda prompt: 9 if "Sound" in prompt else 1) as model:
        make_release(ready(team, model.url), None)
        switch_on(team.project, "helper", None, sample=1)
        for name in "abc":
            add_batch(team, name, ["Sound"] * 2, scored=False)
        keep_updating(600, WorksMeanwhile())
    runs = team.project.runs.filter(batch__isnull=False).order_by("pk")
    assert list(runs.values_list("state", flat=True)) == ["done", "done", "running"]


def test_an_update_that_breaks_off_is_an_alarm(team, released, mails, monkeypatch):
    switch_on(team.project, "recorded", None)
    with monkeypatch.context() as patch:
        patch.setattr(updating, "stage_of", lambda *_: 1 / 0)
        assert kinds(team) == kinds(team) == ["stopped"]
    assert (len(mails), kinds(team)) == (1, [])


def test_a_dead_workers_watch_is_taken_over_in_seconds_and_the_wait_is_announced(
    team, released, time_machine
):
    watch = switch_on(team.project, "recorded", None)
    add_batch(team, "w1", ["Sound"] * 3)
    with leases.holding(Watch.objects.all()) as of_the_dead:
        update_all()
        assert not team.project.rounds.exists()
        later = timezone.now() + timedelta(seconds=15)
        update(watch, patience=60, on_wait=lambda: time_machine.move_to(later))
        assert team.project.rounds.exists()
        with pytest.raises(leases.LeaseLost):
            of_the_dead.check()
        assert not of_the_dead.move_to(timezone.now() + leases.LENGTH)


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_lease_is_renewed_while_its_holder_works(transactional_db, team, monkeypatch):
    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.01)
    Watch.objects.create(project=team.project, metric="any", sample=1)
    with leases.holding(Watch.objects.all()) as lease:
        first = lease.until
        for _ in range(3000):
            if Watch.objects.get().held_until > first:
                break
            threading.Event().wait(0.01)
        assert Watch.objects.get().held_until > first
        assert not leases.unheld(Watch.objects.all()).exists()
    assert leases.unheld(Watch.objects.all()).exists()
