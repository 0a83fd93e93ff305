"""Finding judges and adding versions of them."""

import re
from contextlib import suppress
from itertools import count
from typing import Any

from django.db import transaction
from typing_extensions import TypedDict

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import read_definition, validated
from labeling.cases.content import in_words
from labeling.models.cases import Case
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import find_rubric, latest_rubrics
from metrics.judge.briefing import briefing
from metrics.judge.definitions import define, needs_a_model, policy_for
from metrics.judge.engine.hashing import digest
from metrics.judge.lint import LintWarning, lint
from metrics.judge.models import Judge, PendingJudge, Policy
from metrics.judge.policies import find_policy
from metrics.judge.spec import ID, JudgeSpec, Panel


class JudgeCheck(TypedDict):
    id: str
    lint: list[LintWarning]


def read_judge(source: bytes | str, name: str) -> JudgeSpec:
    return validated(JudgeSpec, read_definition(source, name), name)


def read_judge_for(project: Project, source: bytes | str, name: str) -> JudgeSpec:
    return completed(project, read_definition(source, name), name)


def completed(project: Project, written: dict[str, Any], name: str = "") -> JudgeSpec:
    """A definition may leave out its rubric or policy if there is only one, and its id."""
    given = {key.strip().lower() for key, value in written.items() if value}
    spec = validated(JudgeSpec, {"id": "unnamed", "rubric": "unnamed"} | written, name)
    filled, whose = {}, name or "The judge"
    if "rubric" not in given:
        rubrics = [rubric.slug for rubric in latest_rubrics(project)]
        if len(rubrics) != 1:
            raise Refused(f"{whose} names no rubric. Rubrics: {', '.join(rubrics) or 'none yet'}.")
        filled["rubric"] = rubrics[0]
    if "id" not in given:
        rubric = find_rubric(project, filled.get("rubric", spec.rubric))
        filled["id"] = usual_id(rubric, spec.kind)
    if "policy" not in given and needs_a_model(spec):
        policies = list(Policy.objects.order_by("name").values_list("name", flat=True))
        if len(policies) > 1:
            raise Refused(f"{whose} names no policy. Policies: {', '.join(policies)}.")
        filled["policy"] = "".join(policies)
    return spec.model_copy(update=filled)


def latest_judge(project: Project, slug: str) -> Judge | None:
    return project.judges.filter(slug=slug).order_by("version").last()


def latest_judges(project: Project) -> list[Judge]:
    judges = project.judges.select_related("rubric", "policy").order_by("slug", "version")
    latest = {judge.slug: judge for judge in judges if not judge.is_proposal}
    return [judge for judge in latest.values() if not judge.is_removed]


def find_judge(project: Project, reference: str) -> Judge:
    """`J` is the latest version of the judge J, and `J@2` its second."""
    if parts := re.fullmatch(r"([\w-]+)(?:@(\d{1,9}))?", reference):
        versions = project.judges.filter(slug=parts[1]).select_related("rubric").order_by("version")
        if judge := (versions.filter(version=parts[2]) if parts[2] else versions).last():
            return judge
        if project.pending_judges.filter(slug=parts[1]).exists():
            find_policy("")  # says how to add the policy that it waits for
    known = ", ".join(map(str, latest_judges(project))) or "none yet"
    raise Refused(f"{project.slug} has no judge {reference!r}. Its judges: {known}.")


def find_case(project: Project, key: str) -> Case:
    if case := project.cases.filter(key=key).first():
        return case
    raise Refused(f"{project.slug} has no case {key!r}.")


@transaction.atomic
def add_judge(
    project: Project,
    spec: JudgeSpec,
    actor: User | None = None,
    *,
    criteria: str = "",
    slug: str = "",
) -> Judge:
    """Add a judge or its next version. The same definition again changes nothing.

    `criteria` records what its steps were drafted from. `slug` is a proposal's own id.
    """
    if spec.criteria:
        raise Refused("Have the steps drafted from the criteria first; a judge's steps are locked.")
    lock_project(project)
    rubric = find_rubric(project, spec.rubric)
    spec = spec.model_copy(update={"rubric": str(rubric)})
    if spec.panel:
        return _add_panel(spec, spec.panel, rubric, actor)
    policy = policy_for(spec)
    told = briefing(spec, rubric)
    definition = define(spec, rubric.spec, policy, [step.text for step in told])
    built = definition.model_dump(mode="json")
    parts = {"written": spec.as_data(), "built": built, "policy": policy, "criteria": criteria}
    judge = _add_version(
        rubric, slug or spec.id, actor, kind=definition.metric, hash=digest(built), **parts
    )
    for place, step in enumerate(told, len(definition.steps) - len(told)):
        if step.case:
            judge.examples.get_or_create(case=step.case, step=place)
    return judge


@transaction.atomic
def add_proposal(project: Project, spec: JudgeSpec, suffix: str = "proposal") -> Judge:
    """Keep a possible next version of a judge, as a version of `ID-SUFFIX`."""
    lock_project(project)
    slugs = (f"{spec.id[:48]}-{suffix}{number if number > 1 else ''}" for number in count(1))
    free = (s for s in slugs if not (last := latest_judge(project, s)) or last.is_proposal)
    return add_judge(project, spec, slug=next(free))


@transaction.atomic
def first_judge(rubric: Rubric, policy: Policy, actor: User | None = None) -> Judge:
    """A GEval judge made from the rubric alone. Making it calls no model.

    If the rubric has its judge already, that one keeps its steps, and gets a new version only for
    another version of the rubric or another policy.
    """
    lock_project(rubric.project)
    slug, chosen = usual_id(rubric), {"rubric": str(rubric), "policy": policy.name}
    previous = latest_judge(rubric.project, slug)
    if previous is None:
        spec = JudgeSpec.model_validate({"id": slug, "steps": _first_steps(rubric)} | chosen)
        return add_judge(rubric.project, spec, actor)
    if previous.rubric.slug != rubric.slug or previous.kind != Judge.Kind.GEVAL:
        raise Refused(f"The id {slug} belongs to another judge. Write this one under a new id.")
    spec = previous.spec.model_copy(update=chosen)
    return add_judge(rubric.project, spec, actor, criteria=previous.criteria)


def policy_or_only(name: str) -> Policy:
    """The policy with this name. Where there is only one, it needs no naming."""
    known = list(Policy.objects.order_by("name").values_list("name", flat=True))
    if not name and len(known) > 1:
        raise Refused(f"Choose a model: {', '.join(known)}.")
    return find_policy(name or "".join(known))


def usual_id(rubric: Rubric, kind: str = "geval") -> str:
    return f"{rubric.slug[: max(59 - len(kind), 20)]}-{kind}"[:60]


def _first_steps(rubric: Rubric) -> list[str]:
    return [
        f"Read {in_words(rubric.spec.fields)}.",
        "Answer the question below from what you read, and name the evidence for your answer.",
        "Find the band of the rubric that fits best, and give a score inside it.",
    ]


@transaction.atomic
def imported_judge(
    rubric: Rubric, slug: str, actor: User | None = None, *, anew: bool = False
) -> Judge:
    """The judge that holds scores made elsewhere under this rubric version, new if need be.

    `anew` adds a version with no scores yet, for a judge that now scores the same cases otherwise.
    """
    project = rubric.project
    lock_project(project)
    if "@" in slug:
        slug = find_judge(project, slug).slug
    if not re.fullmatch(ID, slug):
        raise Refused(f"{slug!r} cannot be a judge's id: use up to 60 letters, digits, - and _.")
    versions = project.judges.filter(slug=slug)
    if versions.exclude(kind=Judge.Kind.IMPORTED).exists():
        raise Refused(f"{slug} is a judge that Goldsmith runs. Import under another id.")
    if versions.exclude(rubric__slug=rubric.slug).exists():
        raise Refused(f"{slug} holds scores under another rubric. Import under another id.")
    anew |= any(versions.order_by("-version").values_list("is_removed", flat=True)[:1])
    if not anew and (latest := versions.filter(rubric=rubric).order_by("version").last()):
        return latest
    unique = [slug, str(rubric), versions.count()] if anew else [slug, str(rubric)]
    return _add_version(rubric, slug, actor, kind=Judge.Kind.IMPORTED, hash=digest(unique))


def remove_imported_judge(project: Project, slug: str, actor: User | None) -> None:
    """Take it off the project's reports. Its versions, scores and checks stay."""
    last = latest_judge(project, slug)
    if last and last.kind == Judge.Kind.IMPORTED and not last.is_removed:
        parts = {"kind": last.kind, "hash": digest([str(last)]), "is_removed": True}
        project.judges.create(slug=slug, version=last.version + 1, rubric=last.rubric, **parts)
        audit.record(project, actor, "removed a judge", slug)


def _add_panel(spec: JudgeSpec, panel: Panel, rubric: Rubric, actor: User | None) -> Judge:
    members = [find_judge(rubric.project, reference) for reference in panel.judges]
    for member in members:
        if member.kind == Judge.Kind.PANEL:
            raise Refused(f"{member} is a panel itself. List its judges instead.")
        if member.rubric.labels_version_id != rubric.labels_version_id:
            raise Refused(f"{member} judges {member.rubric}, and this panel {rubric}.")
    if len({member.hash for member in members}) < len(members):
        raise Refused("Two of the panel's judges are the same. To ask one twice, set repeats.")
    if len(members) * panel.repeats < 2:
        raise Refused("A panel needs two judges, or one judge and repeats of 2 or more.")
    pinned = panel.model_copy(update={"judges": list(map(str, members))})
    judge = _add_version(
        rubric,
        spec.id,
        actor,
        kind=Judge.Kind.PANEL,
        hash=digest([sorted(member.hash for member in members), panel.repeats, panel.aggregate]),
        written=spec.model_copy(update={"panel": pinned}).as_data(),
    )
    judge.members.set(members)
    return judge


def _add_version(rubric: Rubric, slug: str, actor: User | None, **parts: Any) -> Judge:
    project = rubric.project
    previous = latest_judge(project, slug)
    if previous and (previous.hash, previous.written) == (parts["hash"], parts.get("written", {})):
        return previous
    judge = Judge.objects.create(
        project=project,
        slug=slug,
        version=previous.version + 1 if previous else 1,
        rubric=rubric,
        same_as=project.judges.filter(hash=parts["hash"], same_as=None).first(),
        **parts,
    )
    audit.record(project, actor, "added a judge", str(judge))
    return judge


def changes_between(old: Judge, new: Judge) -> list[str]:
    """The parts in which two judges differ, by name: "steps", "model" and so on."""
    if old.hash == new.hash:
        return []
    if old.kind == new.kind == Judge.Kind.PANEL:
        return ["panel"]
    if not (old.built and new.built):
        return ["kind" if old.kind != new.kind else "scores"]
    names = {"name": "rubric", "turn_fields": "fields", "strict": "strict mode"}
    return sorted(
        {
            names.get(key, key)
            for key in new.built | old.built
            if new.built.get(key) != old.built.get(key)
        }
    )


def add_when_possible(project: Project, spec: JudgeSpec) -> None:
    """Add a judge under the oldest policy. If there is no policy yet, wait for the first one."""
    project.pending_judges.update_or_create(slug=spec.id, defaults={"written": spec.as_data()})
    if policy := Policy.objects.order_by("id").first():
        add_pending_judges(policy)


def add_pending_judges(policy: Policy) -> list[Judge]:
    added = []
    for pending in PendingJudge.objects.order_by("id"):
        spec = JudgeSpec.model_validate(pending.written | {"policy": policy.name})
        # The judge may no longer fit its rubric. That must not stop the policy from being added.
        with suppress(Refused):
            added.append(add_judge(pending.project, spec))
        pending.delete()
    return added


def check_judge(project: Project, spec: JudgeSpec) -> JudgeCheck:
    """Refuses a definition that cannot be built, and lints one that can."""
    rubric = find_rubric(project, spec.rubric)
    if not spec.panel:
        define(spec, rubric.spec, policy_for(spec))
        briefing(spec, rubric)
    return {"id": spec.id, "lint": lint(spec, rubric)}


def earlier_draft(project: Project, spec: JudgeSpec) -> JudgeSpec | None:
    """Reuse the previous version's steps if they were drafted from the same criteria."""
    last = latest_judge(project, spec.id)
    if last is None or last.criteria != spec.criteria:
        return None
    if last.rubric.spec.fields != find_rubric(project, spec.rubric).spec.fields:
        return None
    return spec.model_copy(update={"criteria": "", "steps": last.spec.steps})
