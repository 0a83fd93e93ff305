"""What must hold of improvements and kinds of failure, for `goldsmith verify`."""

from collections.abc import Iterator

from django.db.models import F

from labeling.models.cases import Split
from metrics.diagnostics.models import FailureKind, Improvement
from metrics.judge.models import JudgeExample


def problems() -> Iterator[str]:
    part_of: dict[tuple[int, str, int], str] = {}
    for each in Improvement.objects.select_related("project", "judge__rubric").order_by("pk"):
        if any(
            part_of.setdefault((each.project_id, each.judge.rubric.slug, group), part) != part
            for part, groups in each.parts.items()
            for group in groups
        ):
            yield f"{each.project.slug}: improvement {each.number} moved a group to another part."
    if count := JudgeExample.objects.exclude(case__split=Split.TUNE).count():
        yield f"{count} examples of judges are not tune cases."
    tags = FailureKind.cases.through.objects.exclude(case__project=F("failurekind__project"))
    if count := tags.count():
        yield f"{count} kinds of failure are on cases of another project."
