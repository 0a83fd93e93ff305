"""A round that was raised from one reviewer needs two people, and cancelled slots have a total."""

from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, OuterRef
from django.utils import timezone


def rows(apps: Any, editor: Any, model: str) -> Any:
    return apps.get_model("labeling", model).objects.using(editor.connection.alias)


def ask_for_two_people(apps: Any, editor: Any) -> None:
    # The rounds left out take cases that have gold from one label, and give it back as they close.
    rounds = rows(apps, editor, "Round").filter(overlap=None, again=False)
    rounds = rounds.exclude(state="closed").exclude(chosen__in=["opinion", "tie-break"])
    reviews = rows(apps, editor, "CaseReview").filter(round__in=rounds, waiting=True)
    reviews.filter(one_is_enough=True).update(one_is_enough=False)
    awaited = rows(apps, editor, "Slot").filter(round__in=rounds, second=True, state="open")
    own = rows(apps, editor, "Assignment").filter(
        round=OuterRef("round"), case=OuterRef("case"), user=OuterRef("holder"), second_reading=True
    )
    awaited.filter(Exists(own)).update(holder=None, lease_until=timezone.now())
    awaited.update(second=False)


def count_cancelled_slots(apps: Any, editor: Any) -> None:
    cancelled = rows(apps, editor, "Slot").filter(state="cancelled").order_by("round")
    counts = cancelled.values_list("round__project", "round").annotate(Count("id"))
    for project, round, count in list(counts):
        name = f"round/{round}/cancelled"
        rows(apps, editor, "Tally").create(project_id=project, name=name, count=count)


class Migration(migrations.Migration):
    dependencies = [("labeling", "0013_wording_shown")]

    operations = [
        migrations.RunPython(ask_for_two_people),
        migrations.RunPython(count_cancelled_slots),
    ]
