"""Leaving a batch out as an experiment, which holds for every judge, or watching it at once."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from goldens.batches.watch.switching import last_release
from goldens.models import Watch, WatchedBatch
from goldsmith_core.errors import Refused
from labeling.cases.batches import is_monitor_batch
from labeling.models.cases import Batch
from labeling.models.rounds import Round
from labeling.rounds.adjusting import set_state
from metrics.calibration.held_out.verdicts import refutation_on
from metrics.calibration.scored_gold import scored_gold_of
from metrics.runs.models import Run
from metrics.runs.runs import cancel_run


@transaction.atomic
def leave_out(batch: Batch, actor: User | None) -> str:
    """Also ends the rounds and runs that a watch started on it. Returns what was done, in words."""
    _check(batch)
    said = [f"{batch.name or 'The batch with no name'} is left out."]
    if batch.experiment:
        return said[0]
    refuted = _refuted(batch)
    batch.experiment = True
    batch.save(update_fields=["experiment"])
    rows = WatchedBatch.objects.filter(batch=batch)
    for round in Round.objects.filter(pk__in=rows.values("round")):
        if round.state != Round.State.CLOSED:
            set_state(round, Round.State.CLOSED, actor)
            said.append(f"Round {round.number} is closed.")
    for run in Run.objects.filter(pk__in=rows.values("run"), state=Run.State.RUNNING):
        said.append(f"Run {cancel_run(run, actor).number} is cancelled.")
    if lifted := sorted(refuted - _refuted(batch)):
        said.append(f"That lifts the refutation of {' and '.join(lifted)}, and is on record.")
    audit.record(batch.project, actor, "left a batch out of a watch", " ".join(said))
    return " ".join(said)


@transaction.atomic
def watch_now(watch: Watch, batch: Batch, actor: User | None) -> None:
    """Have a batch scored and sampled without waiting. If it was left out, it counts again."""
    _check(batch)
    if not watch.on:
        raise Refused(f"The watch of {watch.metric} is off. Switch it on first.")
    batch.experiment = False
    batch.save(update_fields=["experiment"])
    changes = {"treatment": WatchedBatch.Treatment.DUE, "cases_taken_up": 0, "trouble": ""}
    release = last_release(watch.project, watch.metric)
    watch.batches.update_or_create(
        batch=batch, defaults=changes, create_defaults=changes | {"release": release}
    )
    audit.record(watch.project, actor, "added a batch to a watch", f"{batch}, for {watch.metric}")


def _check(batch: Batch) -> None:
    lock_project(batch.project)
    batch.refresh_from_db()
    if not is_monitor_batch(batch):
        raise Refused(f"Only monitor batches are watched, and {batch} is not one.")


def _refuted(batch: Batch) -> set[str]:
    """The metrics whose last release is refuted."""
    metrics = set(batch.project.releases.values_list("metric", flat=True))
    releases = (last_release(batch.project, metric) for metric in metrics)
    return {
        release.metric
        for release in releases
        if refutation_on(release.calibration, scored_gold_of(release.judge))
    }
