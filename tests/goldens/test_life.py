from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from accounts.refusals import Refused
from goldens import rechecks, stages
from goldens.models import Recheck
from goldens.releases import make_release
from goldsmith.worker import running_worker
from metrics.judge.models import Copy
from metrics.judge.runs import cancel_run
from tests.endpoint import Endpoint
from tests.goldens.released import LOOSE, ready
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
    rechecks.keep_schedule()
    assert not Recheck.objects.exists()
    move(team, "scheduled")
    rechecks.keep_schedule()
    cancel_run(Recheck.objects.get().run)
    rechecks.keep_schedule()
    assert Recheck.objects.get().state == "failed"
    with time_machine.travel(timezone.now() + timedelta(days=1, minutes=1)):
        rechecks.keep_schedule()
    assert Recheck.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_beat_rechecks_a_scheduled_metric_and_marks_it_stale_when_it_drifts(team):
    def concluded(count):
        states = list(Recheck.objects.order_by("pk").values_list("state", flat=True))
        return len(states) == count and states[-1] != "running" and states

    with Endpoint(lambda prompt: 9 if "Sound" in prompt else 1) as endpoint, running_worker():
        judge = ready(team, endpoint.url)
        make_release(judge, None)
        move(team, "scheduled")
        assert until(lambda: concluded(1)) == ["steady"]
        endpoint.answer = lambda prompt: 9
        Recheck.objects.update(created_at=timezone.now() - timedelta(days=7))
        assert until(lambda: concluded(2)) == ["steady", "drifted"]
    assert len(endpoint.prompts) == 2 * len(team.tune)
    assert not any(Copy.objects.values_list("content", flat=True))
    page = team.pages(team.lead).get("/p/support/releases/helper/").text
    assert "is stale, because the judge drifted" in page
    assert "<svg" in page
    with pytest.raises(Refused, match=r"drifted.*Calibrate a new version"):
        make_release(judge, None)
