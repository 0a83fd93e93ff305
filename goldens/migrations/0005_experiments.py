from typing import Any

from django.db import migrations, models


def leave_out_for_every_judge(apps: Any, schema_editor: Any) -> None:
    """A batch that a watch left out becomes an experiment, unless it has cases that calibrate."""
    alias = schema_editor.connection.alias
    watched = apps.get_model("goldens", "WatchedBatch").objects.using(alias)
    left_out = watched.filter(treatment="left-out")
    batches = apps.get_model("labeling", "Batch").objects.using(alias)
    batches = batches.filter(pk__in=left_out.values("batch"))
    batches.exclude(cases__split__in=["tune", "held-out"]).update(experiment=True)
    left_out.update(treatment="charted")


def date_the_alarms(apps: Any, schema_editor: Any) -> None:
    """As seen at the latest batch, so that a standing alarm is not mailed again."""
    for watch in apps.get_model("goldens", "Watch").objects.using(schema_editor.connection.alias):
        last = watch.batches.aggregate(last=models.Max("batch"))["last"] or 0
        watch.alarms = [alarm | {"began_at": 0, "seen_at": last} for alarm in watch.alarms]
        watch.save(update_fields=["alarms"])


class Migration(migrations.Migration):
    dependencies = [("goldens", "0004_watch"), ("labeling", "0015_experiments")]

    operations = [
        migrations.AddField(
            model_name="watch", name="mark", field=models.CharField(blank=True, max_length=64)
        ),
        migrations.AlterField(
            model_name="watchedbatch",
            name="treatment",
            field=models.CharField(
                choices=[("charted", "Charted"), ("watched", "Watched"), ("due", "Due")],
                max_length=8,
            ),
        ),
        migrations.RunPython(leave_out_for_every_judge, migrations.RunPython.noop),
        migrations.RunPython(date_the_alarms, migrations.RunPython.noop),
    ]
