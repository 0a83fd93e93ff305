from typing import Any

from django.db import migrations
from django.db.models import Count


def record_earlier_imports(apps: Any, schema_editor: Any) -> None:
    """Each import wrote a line in the audit trail just after its labels, which tells them apart."""
    database = schema_editor.connection.alias
    labels = apps.get_model("labeling", "Label").objects.using(database)
    imports = apps.get_model("labeling", "LabelImport").objects.using(database)
    events = apps.get_model("accounts", "Event").objects.using(database)
    for event in events.filter(action="imported labels").order_by("id"):
        unclaimed = labels.filter(assignment=None, imported=None, created_at__lte=event.at)
        unclaimed = unclaimed.filter(rubric__project=event.project_id)
        for rubric_id in set(unclaimed.values_list("rubric", flat=True)):
            its = unclaimed.filter(rubric=rubric_id)
            record = imports.create(
                project_id=event.project_id,
                rubric_id=rubric_id,
                actor_id=event.actor_id,
                counts=dict(its.values_list("reviewer").annotate(Count("id"))),
                created_at=event.at,
            )
            its.update(imported=record)


class Migration(migrations.Migration):
    dependencies = [("labeling", "0003_label_imports")]

    operations = [migrations.RunPython(record_earlier_imports, migrations.RunPython.noop)]
