"""The first judges were told only their own steps. Their definitions now say so."""

from typing import Any

from django.db import migrations


def convert(apps: Any, editor: Any) -> None:
    database = editor.connection.alias
    judges = apps.get_model("judge", "Judge").objects.using(database)
    for judge in list(judges.filter(kind="geval")):
        written = judge.written
        own_steps = len(written["steps"]) + bool(written.get("strict"))
        if "reads_rubric" not in written and len(judge.built["steps"]) == own_steps:
            judges.filter(pk=judge.pk).update(written=written | {"reads_rubric": False})
    apps.get_model("judge", "Lease").objects.using(database).filter(run=None).delete()


class Migration(migrations.Migration):
    dependencies = [("judge", "0009_request_settings")]
    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
