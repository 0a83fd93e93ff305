"""Switching a watch on and off, and setting its budget."""

from django.db import transaction
from django.db.models import Max

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldens.batches.sampling import LARGEST_SAMPLE
from goldens.models import Release, Watch
from goldens.releases.status import releases_of
from goldsmith_core.errors import Refused
from labeling.rounds.opening import check_round
from metrics.judge.models import Judge
from metrics.runs.runs import check_runnable
from metrics.runs.scores import scorers

USUAL_SAMPLE = 30


def find_watch(project: Project, metric: str) -> Watch:
    if watch := project.watches.filter(metric=metric).first():
        return watch
    raise Refused(f"{metric} is not watched. Switch its watch on first.")


def last_release(project: Project, metric: str) -> Release:
    if release := releases_of(project, metric).select_related("judge__rubric").last():
        return release
    raise Refused(f"{metric} has no release to watch with. Make one first.")


def can_be_run(judge: Judge) -> bool:
    return any(scorer.policy_id for scorer in scorers(judge))


def has_prices(judge: Judge) -> bool:
    policies = [scorer.policy for scorer in scorers(judge) if scorer.policy]
    return bool(policies) and all(policy.input_price is not None for policy in policies)


@transaction.atomic
def switch_on(
    project: Project,
    metric: str,
    actor: User | None,
    *,
    budget: float | None = None,
    sample: int | None = None,
    reviewers: int | None = None,
) -> Watch:
    """Also changes a watch that is already on. Omitted settings keep their values."""
    lock_project(project)
    judge = last_release(project, metric).judge
    watch = project.watches.filter(metric=metric).first()
    watch = watch or Watch(project=project, metric=metric, on=False, sample=USUAL_SAMPLE)
    kept = watch.budget if has_prices(judge) else None
    watch.budget = kept if budget is None else budget
    watch.sample = watch.sample if sample is None else sample
    watch.reviewers = watch.reviewers if reviewers is None else reviewers or None
    if can_be_run(judge) or watch.budget is not None:
        check_runnable(judge, watch.budget)
    if has_prices(judge) and watch.budget is None:
        raise Refused("Give a budget: the dollars that the judge may spend on each batch.")
    if not 1 <= watch.sample <= LARGEST_SAMPLE:
        raise Refused(f"A sample has 1 to {LARGEST_SAMPLE:,} cases.")
    if watch.reviewers is not None:
        check_round([judge.rubric], watch.reviewers)
    if not watch.on:
        watch.last_old_batch = project.batches.aggregate(last=Max("pk"))["last"] or 0
    watch.on = True
    # Do not save the alarms or the lease, which an update may be changing.
    changed = ["on", "budget", "sample", "reviewers", "last_old_batch"]
    watch.save(update_fields=changed if watch.pk else None)
    # So that there is a way to have all that is stored worked out again.
    watch.batches.exclude(mark="").update(mark="outdated")
    audit.record(project, actor, "switched a watch on", metric)
    return watch


@transaction.atomic
def switch_off(project: Project, metric: str, actor: User | None) -> Watch:
    """Runs and rounds that the watch has started continue."""
    watch = find_watch(project, metric)
    watch.on = False
    watch.save(update_fields=["on"])
    audit.record(project, actor, "switched a watch off", metric)
    return watch
