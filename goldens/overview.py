"""How much gold there is under each rubric, in totals that show no case's verdict."""

from collections import Counter
from typing import Any

from accounts.models import Project
from goldens.dataset import exportable_gold, left_out
from labeling.models.rubrics import Rubric
from labeling.rubrics import latest_rubrics


def datasets(project: Project) -> list[dict[str, Any]]:
    return [_dataset(rubric) for rubric in latest_rubrics(project)]


def _dataset(rubric: Rubric) -> dict[str, Any]:
    settled = Counter(gold.settled for gold in exportable_gold(rubric).values())
    return {
        "rubric": rubric.slug,
        "version": rubric.version,
        "name": rubric.spec.name,
        "goldens": settled.total(),
        "unanimous": settled["unanimous"],
        "ruling": settled["ruling"],
        "majority": settled["majority"],
        "left_out": left_out(rubric),
    }
