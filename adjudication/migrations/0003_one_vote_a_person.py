"""Reopens each majority that holds only if a person's two readings are two votes."""

from collections import defaultdict
from statistics import median_low
from typing import Any

from django.db import migrations
from django.db.models import F

SECOND_READING = " (second reading)"
REASON = (
    "An upgrade reopened this: the majority had counted one person's two readings as two votes."
)
STAGES = ("agreed", "minor", "blocking")


def majority_band(definition: dict[str, Any], by_author: dict[str, int]) -> int | None:
    starts = sorted(band["scores"][0] for band in definition["bands"])
    pass_line = starts.index(definition["acceptable_from"])
    readings = defaultdict(list)
    for author, band in by_author.items():
        readings[author.removesuffix(SECOND_READING)].append(band)
    votes = [min(own) for own in readings.values() if not min(own) < pass_line <= max(own)]
    passes = sum(vote >= pass_line for vote in votes)
    return median_low(votes) if 2 * max(passes, len(votes) - passes) > len(readings) else None


def reopen_majorities(apps: Any, editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(editor.connection.alias)

    read_twice = rows("labeling.Label").filter(reviewer__name__endswith=SECOND_READING)
    majorities = rows("adjudication.Ruling").filter(
        action="majority",
        number=F("review__current_ruling"),
        review__in=read_twice.values("review"),
    )
    for ruling in majorities.select_related("review__rubric", "review__case").order_by("pk"):
        review = ruling.review
        labels = rows("labeling.Label").filter(review=review).order_by("pk")
        counted = dict(labels.values_list("reviewer__name", "band")[: ruling.revision])
        if majority_band(review.rubric.definition, counted) == ruling.band:
            continue
        rows("adjudication.Ruling").create(
            review=review,
            number=ruling.number + 1,
            action="reopen",
            reason=REASON,
            revision=review.revision,
            lowest=review.lowest,
            highest=review.highest,
        )
        rows("labeling.CaseReview").filter(pk=review.pk).update(current_ruling=0)
        moves = {"ruled": -1}
        if review.complete:
            moves["single" if review.single and not review.dispute else STAGES[review.dispute]] = 1
        for stage, count in moves.items():
            name = f"sheets/{review.rubric_id}/{stage}"
            rows("labeling.Tally").create(project_id=review.project_id, name=name, count=count)
        rows("accounts.Event").create(
            project_id=review.project_id,
            action="reopened a ruling",
            detail=f"{review.case.key} under {review.rubric.slug}. {REASON}",
        )


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_operators"),
        ("adjudication", "0002_case_review"),
        ("labeling", "0014_raised_and_closed_rounds"),
    ]

    operations = [migrations.RunPython(reopen_majorities)]
