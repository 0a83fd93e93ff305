"""Record each random draw of the existing rounds as a `Sample`."""

from typing import Any

from django.db import migrations


def record_samples(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    rounds = apps.get_model("labeling", "Round").objects.using(database)
    samples = apps.get_model("labeling", "Sample").objects.using(database)
    for round in rounds.filter(chosen__in=["all", "random", "mixed"]).order_by("pk"):
        slots = round.slots.order_by("position").values_list("case", flat=True)
        order = list(dict.fromkeys(slots))
        for selection in round.selections:
            cases, order = order[: selection["cases"]], order[selection["cases"] :]
            pool = selection.get("pool")
            if pool is None and selection["eligible"] == len(cases):
                pool = [[case, case] for case in sorted(cases)]
            if pool and not selection["where"] and not selection["stratify"]:
                for rubric in round.rubrics.order_by("pk"):
                    basis = rubric.rewords_id or rubric.pk
                    samples.create(rubric_id=basis, round_id=round.pk, pool=pool, cases=cases)


class Migration(migrations.Migration):
    dependencies = [("labeling", "0005_samples")]
    operations = [migrations.RunPython(record_samples)]
