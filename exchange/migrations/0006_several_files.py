from typing import Any

from django.db import migrations, models


def list_the_names(apps: Any, schema_editor: Any) -> None:
    uploads = apps.get_model("exchange", "Upload").objects.using(schema_editor.connection.alias)
    for pk, name in list(uploads.values_list("pk", "name")):
        uploads.filter(pk=pk).update(names=[name])


class Migration(migrations.Migration):
    dependencies = [("exchange", "0005_table_imports")]

    operations = [
        migrations.AddField("part", "file", models.PositiveSmallIntegerField(default=0)),
        migrations.AddField("upload", "names", models.JSONField(default=list)),
        migrations.RunPython(list_the_names),
        migrations.RemoveField("upload", "name"),
    ]
