"""The rubric or judge that a file is about. A project's only one needs no naming."""

from accounts.models import Project
from adjudication import queue
from goldsmith_core.errors import Refused
from labeling import tallies
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import distinct_versions, find_rubric, latest_rubrics, rubric_or_only
from metrics.judge.judges import find_judge, latest_judges
from metrics.judge.models import Judge


def versions_with_labels(project: Project) -> list[Rubric]:
    """The rubric versions that have a completely labelled case, each rubric's newest first."""
    counts = queue.counts(project, tallies.read(project.pk)).versions_with("complete")
    return [rubric for rubric in distinct_versions(project) if str(rubric) in counts]


def rubric_with_labels(project: Project, reference: str) -> Rubric:
    """The one named, or else the newest under which some case is complete, or else any."""
    if reference:
        return find_rubric(project, reference)
    rubrics = versions_with_labels(project) or latest_rubrics(project)
    return max(rubrics, key=lambda rubric: rubric.pk) if rubrics else rubric_or_only(project, "")


def judge_or_only(project: Project, reference: str, rubric: str = "") -> Judge:
    if reference:
        return find_judge(project, reference)
    judges = latest_judges(project)
    if rubric:
        slug = find_rubric(project, rubric).slug
        judges = [judge for judge in judges if judge.rubric.slug == slug]
    if not judges:
        raise Refused(f"{project.slug} has no judge yet, and so no scores.")
    if len(judges) > 1:
        raise Refused(f"Name the judge: one of {', '.join(one.slug for one in judges)}.")
    return judges[0]
