"""What a new version of a rubric changes, and what it will cost, before it is saved."""

from accounts.models import Project
from goldsmith_core.line_diff import DiffLine, line_diff
from goldsmith_core.plurals import counted
from labeling.review.answers import current_labels
from labeling.review.case_reviews import reviews_under
from labeling.rubrics.spec import RubricSpec
from labeling.rubrics.versions import (
    check_wording_only,
    example_cases,
    latest_rubric,
    without_erased,
)


def consequence(project: Project, spec: RubricSpec, *, wording_only: bool) -> str:
    examples, spec = example_cases(project, spec), without_erased(project, spec)
    previous = latest_rubric(project, spec.id)
    if previous and previous.spec == spec:
        return f"Nothing differs from version {previous.version}."
    if wording_only:
        check_wording_only(previous, spec)
    if previous is None:
        return f"This is the first version of {spec.id}."
    complete = reviews_under(previous).filter(complete=True).exclude(case__in=examples.values())
    cases, labels = complete.count(), current_labels(complete).count()
    older = f"version {previous.version}"
    if not cases:
        return f"No case is complete under {older}, so no labelling has to be repeated."
    counts = f"{labels:,} labels on {counted(cases, 'case')}"
    if wording_only:
        return f"The {counts} carry over from {older}, and reports will say so."
    return f"This version starts with no labels. Catching up with {older} takes {counts}."


def diff(old: RubricSpec, new: RubricSpec) -> list[DiffLine]:
    """The changed lines of the YAML form, with a little context, for `diff.html`."""
    return line_diff(old.as_yaml(), new.as_yaml())
