from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from goldens import rechecks, stages
from goldens.gate import gate
from goldens.models import Recheck
from goldens.overview import metrics_of
from goldens.releases.making import make_release
from goldens.releases.status import drifted
from goldsmith.server.worker import running_worker
from goldsmith_core.errors import Refused
from metrics.runs import runs
from metrics.runs.models import Copy
from tests.endpoint import Endpoint
from tests.goldens.released import LOOSE, exported, ready
from tests.judging import geval, work
from tests.metrics.calibration.scored import calibrated
from tests.operating import until


def move(team, stage):
    return stages.move(team.project, "helper", stage, "So we agreed.", team.lead.user)


@pytest.mark.parametrize(
    ("evidence", "why"),
    [({"check": False, "repeats": 2}, "not verified"), ({"repeats": 1}, "flip rate")],
)
def test_merge_gate_needs_a_verified_calibration_and_a_flip_rate(team, evidence, why):
    make_release(ready(team, **evidence), None)
    with pytest.raises(Refused, match=why):
        move(team, "merge-gate")


def test_a_move_is_recorded_and_an_unverified_release_does_not_inherit_it(team):
    judge = ready(team, repeats=2)
    make_release(judge, None)
    move(team, "merge-gate")
    calibrated(team, "helper", threshold=0.8, **LOOSE)
    make_release(judge, None, reason="Stricter.")
    life = team.api(team.lead).get("/api/v1/projects/support/metrics/helper/").json()
    assert [(m["stage"], m["reason"]) for m in life["moves"]] == [
        ("scheduled", "With release 2: release 2 is not verified."),
        ("merge-gate", "So we agreed."),
    ]
    move(team, "retired")
    with pytest.raises(Refused, match="retired"):
        make_release(judge, None)


def test_only_a_watched_metric_is_rechecked_and_a_failure_is_no_drift(team):
    make_release(ready(team), None)
    rechecks.run_schedule()
    assert not Recheck.objects.exists()
    move(team, "scheduled")
    rechecks.run_schedule()
    runs.cancel_run(Recheck.objects.get().run)
    rechecks.run_schedule()
    assert Recheck.objects.get().state == "failed"
    with pytest.raises(Refused, match="Start another"):
        runs.resume_run(Recheck.objects.get().run)
    with time_machine.travel(timezone.now() + timedelta(days=1, minutes=1)):
        rechecks.run_schedule()
    assert Recheck.objects.count() == 2


@pytest.mark.slow
def test_a_workers_beat_starts_a_recheck_that_is_due(transactional_db, team):
    with Endpoint() as endpoint:
        make_release(ready(team, endpoint.url), None)
        move(team, "scheduled")
        with running_worker():
            until(lambda: Recheck.objects.filter(run__state="done").exists())
    assert len(endpoint.prompts) == len(team.tune)


def test_a_scheduled_metric_is_rechecked_and_marked_stale_when_it_drifts(transactional_db, team):
    def states_after_a_recheck():
        rechecks.run_schedule()
        work(Recheck.objects.get(state="running").run)
        rechecks.run_schedule()
        return list(Recheck.objects.order_by("pk").values_list("state", flat=True))

    with Endpoint(lambda prompt: 9 if "Sound" in prompt else 1) as endpoint:
        judge = ready(team, endpoint.url)
        make_release(judge, None)
        move(team, "scheduled")
        assert states_after_a_recheck() == ["steady"]
        endpoint.answer = lambda prompt: 9
        Recheck.objects.update(created_at=timezone.now() - timedelta(days=7))
        assert states_after_a_recheck() == ["steady", "drifted"]
    assert len(endpoint.prompts) == 2 * len(team.tune)
    assert not any(Copy.objects.values_list("content", flat=True))
    page = team.pages(team.lead).get("/p/support/releases/helper/").text
    assert "is stale, because the judge drifted" in page
    assert "Calibrate a new version" in page
    page = team.pages(team.lead).get("/p/support/batches/").text
    assert ("<svg" in page, 'id="rechecks" open' in page) == (True, True)
    with pytest.raises(Refused, match=r"drifted.*Calibrate a new version"):
        make_release(judge, None)


def test_the_pages_say_a_release_is_too_old_from_the_day_that_the_gate_does(team, tmp_path):
    folder = exported(ready(team), tmp_path, max_age_days=1)
    for days, too_old in ((1, False), (2, True)):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            assert bool(gate(folder).problems) == too_old
            for path in ("", "helper/"):
                page = team.pages(team.lead).get(f"/p/support/releases/{path}").text
                assert ("too old</span>" in page) == too_old


def test_the_stage_form_starts_from_the_metrics_own_stage_and_pace(team):
    make_release(ready(team), None)
    stages.move(team.project, "helper", "scheduled", "So.", None, every_days=30)
    page = team.pages(team.lead).get("/p/support/releases/helper/").text
    assert 'value="scheduled" selected' in page
    assert 'name="every_days" value="30"' in page


def test_a_new_version_with_the_old_definition_has_drifted_too(team):
    make_release(first := ready(team), None).rechecks.create(state="drifted")
    assert not drifted(geval(team, steps=["Something else."]))
    again = geval(team)
    assert (again.version, again.hash) == (3, first.hash)
    calibrated(team, "helper", **LOOSE)
    with pytest.raises(Refused, match="drifted"):
        make_release(again, None)


def rechecked(team, bad_passed):
    """The state of a re-check in which the judge passes that many of the ten bad answers."""
    recheck = rechecks.start(team.project, "helper", None)
    for place, copy in enumerate(recheck.copies[case.key] for case in team.tune):
        value = 0.9 if place < 14 + bad_passed else 0.1
        recheck.run.scores.create(judge=recheck.release.judge, copy_id=copy, value=value)
    runs.end(recheck.run, "done")
    rechecks.conclude_ended()
    return Recheck.objects.get(pk=recheck.pk).state


def test_a_drift_is_cleared_by_a_recovery_and_not_by_a_near_miss(team):
    make_release(ready(team), None)
    states = [rechecked(team, bad_passed) for bad_passed in (7, 8, 7, 4, 1, 4)]
    assert states == ["steady", "drifted", "drifted", "drifted", "steady", "steady"]


def test_the_list_of_metrics_marks_each_one_that_shares_a_drifted_definition(team):
    first = make_release(ready(team), None)
    twin = geval(team, "twin")
    calibrated(team, "twin", **LOOSE)
    make_release(twin, None)
    first.rechecks.create(state="drifted")
    assert [row["drifted"] for row in metrics_of(team.project)] == [True, True]
