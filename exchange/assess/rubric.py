"""The rubric that a criterion is assessed under. One is made for a team that has none."""

from accounts.models import Project, User
from exchange.assess.combined.reading import USUAL_CRITERION, Criterion, OwnRubric
from exchange.assess.combined.table import CombinedTable
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import validated
from labeling.cases.content import ESSENTIAL, FIELDS, evidence_in, in_words
from labeling.models.rubrics import Rubric
from labeling.rubrics.spec import RubricData, RubricSpec
from labeling.rubrics.versions import (
    add_rubric,
    find_rubric,
    latest_rubric,
    latest_rubrics,
    rubric_or_only,
)

USUAL_QUESTION = "Is the answer good enough to give to the person who asked?"


def usual_question(criterion: str) -> str:
    if criterion == USUAL_CRITERION:
        return USUAL_QUESTION
    return f"Is the answer good enough on the criterion {criterion}?"


def is_made_here(rubric: Rubric) -> bool:
    """Whether it was made from a file's values, rather than written by the team."""
    if rubric.slug == USUAL_CRITERION:
        return True
    first = rubric.project.rubrics.filter(slug=rubric.slug).earliest("version")
    return first.spec.question == usual_question(rubric.slug)


def teams_own_rubric(project: Project, reference: str, id: str, is_only: bool) -> Rubric | None:
    """The rubric that the team wrote for a criterion, or None if the file is to give the bands."""
    if reference and ((named := find_rubric(project, reference)).slug == id or is_only):
        return named
    if same := latest_rubric(project, id):
        return None if is_made_here(same) else same
    if id == USUAL_CRITERION and not all(map(is_made_here, latest_rubrics(project))):
        return rubric_or_only(project, "")
    return None


def own_rubrics(
    project: Project | None, reference: str = "", given: RubricSpec | None = None
) -> OwnRubric:
    """`given` is a rubric that is to be stored together with the table."""

    def spec_for(id: str, is_only: bool) -> RubricSpec | None:
        if given and (is_only or given.id == id):
            return given
        own = teams_own_rubric(project, reference, id, is_only) if project else None
        return own.spec if own else None

    return spec_for


def rubric_for(
    project: Project, criterion: Criterion, table: CombinedTable, actor: User | None
) -> Rubric:
    """The newest version that has the criterion's bands and shows the evidence, or a new one."""
    id, names = criterion.id, criterion.bands
    for rubric in project.rubrics.filter(slug=id).order_by("-version"):
        bands = tuple(band.name for band in rubric.spec.bands)
        if (bands, rubric.spec.pass_line) == (names, criterion.pass_line):
            return _with_new_evidence(rubric, table, actor)
    previous = latest_rubric(project, id)
    written: RubricData = {
        "id": id,
        "name": "Answer quality" if id == USUAL_CRITERION else criterion.name[:60],
        "construct": previous.spec.question if previous else usual_question(id),
        **_evidence(table),
    }
    if names != ("fail", "pass"):
        starts = [round(11 * place / len(names)) for place in range(len(names) + 1)]
        written["acceptable_from"] = starts[criterion.pass_line]
        written["bands"] = [
            {"name": name, "scores": [start, end - 1], "description": f"Rated {name}."}
            for name, start, end in zip(names, starts, starts[1:], strict=False)
        ]
    return add_rubric(project, validated(RubricSpec, written), actor)


def with_criteria(rubric: Rubric, criteria: str, actor: User | None) -> Rubric:
    """Make the criteria the rubric's question, so that the judge reads them too."""
    if not criteria.strip() or criteria.strip() == rubric.spec.question:
        return rubric
    if not is_made_here(rubric):
        raise Refused(
            f"The judge takes its criteria from the question in {rubric}. Change it there."
        )
    spec = validated(RubricSpec, rubric.spec.as_data() | {"construct": criteria})
    return add_rubric(rubric.project, spec, actor, wording_only=True)


def what_it_shows(rubric: Rubric, table: CombinedTable) -> str:
    has = evidence_in(case.content for case in table.cases.values())[0]
    hidden = [
        f for f in has if f not in rubric.spec.fields and (f != "input" or table.has_questions)
    ]
    said = (
        f"Under the rubric {rubric.slug}, reviewers and judges see {in_words(rubric.spec.fields)}."
    )
    return f"{said} They do not see {in_words(hidden)}." if hidden else said


def _evidence(table: CombinedTable) -> dict[str, list[str]]:
    fields, optional = evidence_in(case.content for case in table.cases.values())
    if "turns" not in fields and not all("input" in case.content for case in table.cases.values()):
        raise Refused("Some rows are conversations and others are not. Assess them separately.")
    if "turns" not in fields and not table.has_questions and "actual_output" in fields:
        fields.remove("input")
    return {"fields": fields, "optional": optional}


def _with_new_evidence(rubric: Rubric, table: CombinedTable, actor: User | None) -> Rubric:
    """Add the fields that no version has shown. One that a lead has taken out stays out."""
    spec, has = rubric.spec, evidence_in(case.content for case in table.cases.values())[0]
    versions = rubric.project.rubrics.filter(slug=rubric.slug)
    known = {name for version in versions for name in version.spec.fields}
    new = [name for name in has if name not in known and name not in ESSENTIAL]
    if not new or ("turns" in has) != ("turns" in spec.fields):
        return rubric
    wider = {
        "fields": [name for name in FIELDS if name in (*spec.fields, *new)],
        "optional": [] if "turns" in has else [*spec.optional, *new],
    }
    return add_rubric(rubric.project, validated(RubricSpec, spec.as_data() | wider), actor)
