"""The rubric that a criterion is assessed under. One is made for a team that has none."""

from collections.abc import Iterable
from itertools import islice

from accounts.models import Project, User
from exchange.assess.combined.reading import USUAL_CRITERION, Criterion, OwnRubric
from exchange.assess.combined.table import CombinedTable
from exchange.files.verdicts import OPPOSITES, VERDICT_WORDS, value_key
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import validated
from labeling.cases.content import ESSENTIAL, FIELDS, Content, evidence_in, in_words
from labeling.models.rubrics import Rubric
from labeling.rubrics.spec import PASS_OR_FAIL, RubricData, RubricSpec
from labeling.rubrics.versions import (
    add_rubric,
    find_rubric,
    latest_rubric,
    latest_rubrics,
    rubric_or_only,
)

USUAL_QUESTION = "Is the answer good enough to give to the person who asked?"
GOOD_OR_BAD = PASS_OR_FAIL | {
    "bands": [
        {"name": "bad", "scores": [0, 4], "description": "The answer falls short."},
        {"name": "good", "scores": [5, 10], "description": "The answer is good enough."},
    ]
}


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
        is_alike = (bands_of(rubric), rubric.spec.pass_line) == (names, criterion.pass_line)
        if is_alike or table.to_label:
            return _with_new_evidence(rubric, table, actor)
    contents = [case.content for case in table.cases.values()]
    if "turns" not in evidence_in(contents)[0] and not all("input" in each for each in contents):
        raise Refused("Some rows are conversations and others are not. Assess them separately.")
    if table.to_label:
        return first_rubric(project, contents, table.has_questions, actor, criterion)
    written = _written(criterion, latest_rubric(project, id), contents, table.has_questions)
    if names != ("fail", "pass"):
        starts = [round(11 * place / len(names)) for place in range(len(names) + 1)]
        written["acceptable_from"] = starts[criterion.pass_line]
        written["bands"] = [
            {"name": name, "scores": [start, end - 1], "description": f"Rated {name}."}
            for name, start, end in zip(names, starts, starts[1:], strict=False)
        ]
    return add_rubric(project, validated(RubricSpec, written), actor)


def first_rubric(
    project: Project,
    contents: Iterable[Content],
    has_questions: bool,
    actor: User | None,
    criterion: Criterion | None = None,
) -> Rubric:
    """Good or bad, with all the evidence that these cases have. It reads `contents` twice."""
    written: RubricData = _written(criterion, None, contents, has_questions) | GOOD_OR_BAD
    if _has_verdicts_as_references(contents):
        for part in ("fields", "optional"):
            written[part] = [name for name in written[part] if name != "expected_output"]
    return add_rubric(project, validated(RubricSpec, written), actor)


def as_verdicts(names: tuple[str, ...]) -> tuple[str, ...]:
    """A file's fail and pass are the desk's bad and good."""
    return ("fail", "pass") if names == ("bad", "good") else names


def bands_of(rubric: Rubric) -> tuple[str, ...]:
    return as_verdicts(tuple(band.name for band in rubric.spec.bands))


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


def _written(
    criterion: Criterion | None,
    previous: Rubric | None,
    contents: Iterable[Content],
    has_questions: bool,
) -> RubricData:
    id = criterion.id if criterion else USUAL_CRITERION
    fields, optional = evidence_in(contents)
    if "turns" not in fields and not has_questions and "actual_output" in fields:
        fields.remove("input")
    return {
        "id": id,
        "name": criterion.name[:60] if criterion and id != USUAL_CRITERION else "Answer quality",
        "construct": previous.spec.question if previous else usual_question(id),
        "fields": fields,
        "optional": optional,
    }


def _has_verdicts_as_references(contents: Iterable[Content]) -> bool:
    """As under the heading `ground_truth`, unless the answers themselves are such words."""

    def is_a_verdict(text: str) -> bool:
        key = value_key(text[:100])
        return key in VERDICT_WORDS or key in OPPOSITES or key in ("0", "1")

    referred = [each for each in islice(contents, 1000) if each.get("expected_output")]
    return all(is_a_verdict(each["expected_output"]) for each in referred) and not any(
        is_a_verdict(each.get("actual_output", "")) for each in referred
    )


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
