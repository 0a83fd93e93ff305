"""The rubric that a combined table is assessed under. One is made for a team that has none."""

from accounts.models import Project, User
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

SLUG = "quality"
USUAL_QUESTION = "Is the answer good enough to give to the person who asked?"


def teams_own_rubric(project: Project, reference: str) -> Rubric | None:
    """The rubric that the team wrote, or None if the bands are to come from the file."""
    if reference:
        return find_rubric(project, reference)
    rubrics = latest_rubrics(project)
    if not rubrics or any(rubric.slug == SLUG for rubric in rubrics):
        return None
    return rubric_or_only(project, "")


def rubric_for(project: Project, table: CombinedTable, actor: User | None) -> Rubric:
    """The newest version that has the table's bands and shows its evidence, or else a new one."""
    for rubric in project.rubrics.filter(slug=SLUG).order_by("-version"):
        bands = tuple(band.name for band in rubric.spec.bands)
        if (bands, rubric.spec.pass_line) == (table.bands, table.pass_line):
            return _with_new_evidence(rubric, table, actor)
    previous = latest_rubric(project, SLUG)
    written: RubricData = {
        "id": SLUG,
        "name": "Answer quality",
        "construct": previous.spec.question if previous else USUAL_QUESTION,
        **_evidence(table),
    }
    if table.bands != ("fail", "pass"):
        starts = [round(11 * place / len(table.bands)) for place in range(len(table.bands) + 1)]
        written["acceptable_from"] = starts[table.pass_line]
        written["bands"] = [
            {"name": name, "scores": [start, end - 1], "description": f"Rated {name}."}
            for name, start, end in zip(table.bands, starts, starts[1:], strict=False)
        ]
    return add_rubric(project, validated(RubricSpec, written), actor)


def with_criteria(rubric: Rubric, criteria: str, actor: User | None) -> Rubric:
    """Make the criteria the rubric's question, so that the judge reads them too."""
    if not criteria.strip() or criteria.strip() == rubric.spec.question:
        return rubric
    if rubric.slug != SLUG:
        raise Refused(
            f"The judge takes its criteria from the question in {rubric}. Change it there."
        )
    spec = validated(RubricSpec, rubric.spec.as_data() | {"construct": criteria})
    return add_rubric(rubric.project, spec, actor, wording_only=True)


def what_it_shows(rubric: Rubric, table: CombinedTable) -> str:
    has = evidence_in(row.case.content for row in table.rows)[0]
    hidden = [
        f for f in has if f not in rubric.spec.fields and (f != "input" or table.has_questions)
    ]
    said = (
        f"Under the rubric {rubric.slug}, reviewers and judges see {in_words(rubric.spec.fields)}."
    )
    return f"{said} They do not see {in_words(hidden)}." if hidden else said


def _evidence(table: CombinedTable) -> dict[str, list[str]]:
    fields, optional = evidence_in(row.case.content for row in table.rows)
    if "turns" not in fields and not all("input" in row.case.content for row in table.rows):
        raise Refused("Some rows are conversations and others are not. Assess them separately.")
    if "turns" not in fields and not table.has_questions and "actual_output" in fields:
        fields.remove("input")
    return {"fields": fields, "optional": optional}


def _with_new_evidence(rubric: Rubric, table: CombinedTable, actor: User | None) -> Rubric:
    """Add the fields that no version has shown. One that a lead has taken out stays out."""
    spec, has = rubric.spec, evidence_in(row.case.content for row in table.rows)[0]
    known = {name for r in rubric.project.rubrics.filter(slug=SLUG) for name in r.spec.fields}
    new = [name for name in has if name not in known and name not in ESSENTIAL]
    if not new or ("turns" in has) != ("turns" in spec.fields):
        return rubric
    wider = {
        "fields": [name for name in FIELDS if name in (*spec.fields, *new)],
        "optional": [] if "turns" in has else [*spec.optional, *new],
    }
    return add_rubric(rubric.project, validated(RubricSpec, spec.as_data() | wider), actor)
