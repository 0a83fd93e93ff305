"""Runs now keep the scores of wordings, and a test of a proposal records its thresholds."""

from typing import Any

from django.db import migrations


def convert(apps: Any, editor: Any) -> None:
    database = editor.connection.alias
    replies = apps.get_model("workbench", "PaidReply").objects.using(database)
    replies.exclude(case=None).delete()
    replies.filter(score=None).update(text="")
    improvements = apps.get_model("workbench", "Improvement").objects.using(database)
    for pk, outcome in list(improvements.exclude(test=None).values_list("pk", "outcome")):
        outcome["test"]["thresholds"] = None
        improvements.filter(pk=pk).update(outcome=outcome)


class Migration(migrations.Migration):
    dependencies = [("workbench", "0002_improvements_and_failure_kinds")]
    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
