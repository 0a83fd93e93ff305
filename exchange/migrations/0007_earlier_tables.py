"""Record the table that `assess` was given before tables were recorded, so that it can be replaced.

That is the rubric `quality` with the labels of its first import's people, on `tune` cases.
"""

from typing import Any

from django.db import migrations


def record_tables(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    imports = rows("labeling.LabelImport").filter(rubric__slug="quality", withdrawn_at=None)
    for project in rows("accounts.Project").filter(pk__in=imports.values("project")):
        first, *later = imports.filter(project=project).order_by("pk")
        own = [first.pk, *(each.pk for each in later if each.counts.keys() & first.counts.keys())]
        labels = rows("labeling.Label").filter(imported__in=own)
        cases = rows("labeling.Case").filter(pk__in=labels.values("review__case"))
        batches = list(cases.values_list("batch__name", flat=True).distinct())
        if len(batches) != 1 or cases.exclude(split="tune").exists():
            continue  # these labels came in through `import labels`
        judges = rows("judge.Judge").filter(project=project, kind="imported")
        rows("exchange.TableImport").create(
            project=project,
            files=[project.name],
            reading=f"The labels came from a file, on {first.created_at:%Y-%m-%d}.",
            batch=batches[0],
            cases=sorted(cases.values_list("pk", flat=True)),
            label_imports=own,
            judges=sorted({*judges.filter(rubric__slug="quality").values_list("slug", flat=True)}),
            created_at=first.created_at,
        )


class Migration(migrations.Migration):
    dependencies = [
        ("exchange", "0006_several_files"),
        ("judge", "0013_removed_judges"),
        ("labeling", "0017_removed_cases"),
    ]

    operations = [migrations.RunPython(record_tables, migrations.RunPython.noop)]
