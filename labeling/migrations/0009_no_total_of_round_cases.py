"""A round's number of cases is now read from its selections."""

from typing import Any

from django.db import migrations


def delete_totals(apps: Any, editor: Any) -> None:
    tallies = apps.get_model("labeling", "Tally").objects.using(editor.connection.alias)
    tallies.filter(name__startswith="round/", name__endswith="/cases").delete()


class Migration(migrations.Migration):
    dependencies = [("labeling", "0008_case_review")]

    operations = [migrations.RunPython(delete_totals)]
