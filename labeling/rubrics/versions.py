"""Finding rubrics and adding versions of them."""

import re

from django.db import transaction
from django.db.models import Q

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import read_definition, validated
from labeling.models.cases import ERASED, Case
from labeling.models.rubrics import Rubric
from labeling.rubrics.spec import Example, RubricData, RubricSpec


def read_rubric(source: bytes | str, name: str) -> RubricSpec:
    return validated(RubricSpec, read_definition(source, name), name)


def latest_rubric(project: Project, slug: str) -> Rubric | None:
    return project.rubrics.filter(slug=slug).order_by("version").last()


def latest_rubrics(project: Project) -> list[Rubric]:
    return list({r.slug: r for r in project.rubrics.order_by("slug", "version")}.values())


def distinct_versions(project: Project) -> list[Rubric]:
    """Each version with labels of its own, in its last wording. A rubric's newest is first."""
    versions = {each.labels_version_id: each for each in project.rubrics.order_by("version")}
    return sorted(versions.values(), key=lambda each: (each.slug, -each.version))


def find_rubric(project: Project, reference: str) -> Rubric:
    """`R` is the latest version of the rubric R, and `R@2` its second."""
    if parts := re.fullmatch(r"([\w-]+)(?:@(\d{1,9}))?", reference):
        versions = project.rubrics.filter(slug=parts[1]).order_by("version")
        if rubric := (versions.filter(version=parts[2]) if parts[2] else versions).last():
            return rubric
    known = ", ".join(map(str, latest_rubrics(project))) or "none yet"
    raise Refused(f"{project.slug} has no rubric {reference!r}. Its rubrics: {known}.")


@transaction.atomic
def add_rubric(
    project: Project, spec: RubricSpec, actor: User | None = None, *, wording_only: bool = False
) -> Rubric:
    """Add a rubric or its next version. The same definition again changes nothing."""
    lock_project(project)
    previous, spec = latest_rubric(project, spec.id), without_erased(project, spec)
    if previous and previous.spec == spec:
        return previous
    if wording_only:
        check_wording_only(previous, spec)
    examples = example_cases(project, spec)
    rubric = Rubric.objects.create(
        project=project,
        slug=spec.id,
        version=previous.version + 1 if previous else 1,
        definition=spec.as_data(),
        rewords_id=previous.labels_version_id if previous and wording_only else None,
    )
    rubric.example_cases.set(examples.values())
    if previous and wording_only:
        _reword_unclosed_rounds(rubric)
    detail = f"{rubric}, a change of wording only" if wording_only else str(rubric)
    audit.record(project, actor, "added a rubric", detail)
    return rubric


def without_erased(project: Project, spec: RubricSpec) -> RubricSpec:
    """An example that names an erased case keeps its band, and no text that could quote it."""
    erased = {key for key, case in example_cases(project, spec).items() if case.erased_at}
    examples = [
        Example(case=each.case, band=each.band, why=ERASED) if each.case in erased else each
        for each in spec.examples
    ]
    return spec.model_copy(update={"examples": examples})


def _reword_unclosed_rounds(rubric: Rubric) -> None:
    same_labels = Q(rubrics=rubric.rewords_id) | Q(rubrics__rewords=rubric.rewords_id)
    for round in rubric.project.rounds.filter(same_labels).exclude(state="closed"):
        round.rubrics.set([rubric, *round.rubrics.exclude(slug=rubric.slug)])


def check_wording_only(previous: Rubric | None, spec: RubricSpec) -> None:
    if obstacle := _more_than_wording(previous, spec):
        raise Refused(f"This is more than a change of wording: {obstacle}.")


def _more_than_wording(previous: Rubric | None, spec: RubricSpec) -> str | None:
    """Why labels made under the previous version cannot be carried over, if they cannot."""
    if previous is None:
        return "there is no earlier version"
    old = previous.spec
    if ({*old.fields}, {*old.optional_fields}) != ({*spec.fields}, {*spec.optional_fields}):
        return "the fields differ"
    if [(b.name, b.scores) for b in old.bands] != [(b.name, b.scores) for b in spec.bands]:
        return "the bands' names or scores differ"
    if old.acceptable_from != spec.acceptable_from:
        return "the pass line moved"
    return None


def example_cases(project: Project, spec: RubricSpec) -> dict[str, Case]:
    keys = {example.case for example in spec.examples if example.case}
    cases = {case.key: case for case in project.cases.filter(key__in=keys)}
    if missing := sorted(keys - set(cases)):
        raise Refused(f"An example names the case {missing[0]}, which {project.slug} lacks.")
    return cases


def describe_rubric(rubric: Rubric) -> RubricData:
    return rubric.spec.as_data() | {
        "version": rubric.version,
        "reference": str(rubric),
        "wording_only": rubric.rewords_id is not None,
        "created_at": rubric.created_at,
    }


def rubric_or_only(project: Project, reference: str) -> Rubric:
    if reference:
        return find_rubric(project, reference)
    rubrics = latest_rubrics(project)
    if not rubrics:
        raise Refused(f"{project.slug} has no rubric yet. Add one first.")
    if len(rubrics) > 1:
        raise Refused(f"Name the rubric: one of {', '.join(one.slug for one in rubrics)}.")
    return rubrics[0]
