"""The rubric that a combined table is assessed under. One is made for a team that has none."""

from accounts.models import Project, User
from goldsmith.exchange.choices import rubric_or_only
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import validated
from labeling.cases.content import FIELDS, TURN_FIELDS
from labeling.files.combined.table import CombinedTable
from labeling.models.rubrics import Rubric
from labeling.rubrics.spec import RubricData, RubricSpec
from labeling.rubrics.versions import add_rubric, find_rubric, latest_rubric, latest_rubrics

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
    """The newest version that has the table's bands, or else a new one."""
    for rubric in project.rubrics.filter(slug=SLUG).order_by("-version"):
        bands = tuple(band.name for band in rubric.spec.bands)
        if (bands, rubric.spec.pass_line) == (table.bands, table.pass_line):
            return rubric
    previous = latest_rubric(project, SLUG)
    written: RubricData = {
        "id": SLUG,
        "name": "Answer quality",
        "construct": previous.spec.question if previous else USUAL_QUESTION,
        "fields": _shared_fields(table),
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


def _shared_fields(table: CombinedTable) -> list[str]:
    fields = [name for name in FIELDS if all(name in row.case.content for row in table.rows)]
    if "turns" in fields:
        return [name for name in fields if name in ("turns", *TURN_FIELDS)]
    if "input" not in fields:
        raise Refused("Some rows are conversations and others are not. Assess them separately.")
    return fields if table.has_questions else fields[1:] or fields
