"""Running a judge on other models, and taking one of them.

On another model it is a proposal, so the judge's own versions stay as they are until a lead takes
that model. The new version then has the proposal's hash, and so its scores.
"""

import re
from collections.abc import Iterable, Sequence

from django.db import transaction

from accounts.models import Project, User
from accounts.projects import lock_project
from goldsmith_core.errors import Conflict, Refused
from labeling.models.cases import Split
from metrics.calibration.scores import run_plans
from metrics.judge.definitions import outdated
from metrics.judge.judges import add_judge, add_proposal, latest_judge
from metrics.judge.models import Judge, Policy
from metrics.judge.policies import find_policy
from metrics.judge.spec import JudgeSpec
from metrics.runs import runs
from metrics.runs.models import Run

MOST_MODELS = 10


def with_a_model(project: Project) -> list[Judge]:
    """Every version and proposal that has a policy, the oldest first."""
    judges = project.judges.exclude(policy=None).select_related("rubric", "policy")
    return list(judges.order_by("pk"))


def by_policy(judge: Judge, candidates: Iterable[Judge]) -> dict[str, Judge]:
    """By a policy's name, the newest of these that differs from the judge in its model alone.

    The judge stands for its own policy, unless that has changed and was tried again.
    """
    found = {each.policy.name: each for each in candidates if each.policy and _alike(each, judge)}
    if judge.policy and found.get(judge.policy.name, judge).hash == judge.hash:
        found[judge.policy.name] = judge
    return found


def check_can_try(judge: Judge) -> Policy:
    """Its own policy."""
    if judge.kind == Judge.Kind.PANEL:
        raise Refused(f"{judge} is a panel, so try each of its judges instead.")
    if judge.policy is None or judge.kind == Judge.Kind.FUNCTION:
        raise Refused(f"{judge} has no model that Goldsmith calls, so there is none to change.")
    if judge.is_proposal:
        raise Refused(f"{judge} is a proposal. Try the judge {judge.written['id']} instead.")
    return judge.policy


def scope_of(judge: Judge) -> runs.Scope:
    return run_plans.scope_for(judge, split=Split.TUNE, labelled=True)


@transaction.atomic
def on_models(judge: Judge, names: Sequence[str]) -> dict[str, Judge]:
    """The judge on each of these policies. A lone one is compared with the judge's own."""
    own, names = check_can_try(judge), list(dict.fromkeys(names))
    if len(names) == 1:
        names = list(dict.fromkeys([own.name, *names]))
    if not 2 <= len(names) <= MOST_MODELS:
        raise Refused(f"Choose a model other than {own.name}, and at most {MOST_MODELS} in all.")
    lock_project(judge.project)
    known = by_policy(judge, with_a_model(judge.project))
    policies = map(find_policy, names)
    return {each.name: _on(judge, each, known.get(each.name)) for each in policies}


@transaction.atomic
def start(
    judges: Iterable[Judge], actor: User | None = None, budget: float | None = None
) -> list[Run]:
    """A run for each, or none at all. Two policies with the same settings share one."""
    distinct = {judge.scores_version_id: judge for judge in judges}.values()
    return [runs.start_run(each, actor, scope=scope_of(each), budget=budget) for each in distinct]


@transaction.atomic
def take(judge: Judge, name: str, actor: User | None = None) -> Judge:
    """Save the judge's next version, with this policy."""
    check_can_try(judge)
    lock_project(judge.project)
    latest = latest_judge(judge.project, judge.slug)
    if latest and not _alike(latest, judge):
        raise Conflict(f"That would drop the changes in {latest}. Take the model for {latest}.")
    return add_judge(judge.project, _spec(judge, find_policy(name)), actor, criteria=judge.criteria)


def _alike(one: Judge, other: Judge) -> bool:
    return one.written | {"policy": ""} == other.written | {"policy": ""}


def _spec(judge: Judge, policy: Policy) -> JudgeSpec:
    return judge.spec.model_copy(update={"policy": policy.name})


def _on(judge: Judge, policy: Policy, known: Judge | None) -> Judge:
    # Running a version whose policy has changed could add the judge's next version.
    is_current = known and not outdated(known)
    if known and is_current and (known.has_scored() or known.definition.model == policy.as_model()):
        return known
    fits = re.fullmatch(r"[\w-]+", policy.name, re.ASCII) and len(judge.slug + policy.name) < 54
    suffix = f"on-{policy.name if fits else policy.pk}"
    return add_proposal(judge.project, _spec(judge, policy), suffix)
