"""Finish earlier erasures: they left boundary examples alone, and an import could bring text back.

It is in this app because it changes rows of several apps below it.
"""

from typing import Any

from django.db import migrations

ERASED = "[erased]"


def erase_what_was_left(apps: Any, schema_editor: Any) -> None:
    def rows(app: str, model: str) -> Any:
        return apps.get_model(app, model)._base_manager.using(schema_editor.connection.alias)

    erased = rows("labeling", "Case").filter(erased_at__isnull=False)
    rows("labeling", "Label").filter(sheet__case__in=erased).exclude(note="").update(note=ERASED)
    rulings = rows("adjudication", "Ruling").filter(sheet__case__in=erased)
    rulings.exclude(reason="").update(reason=ERASED)
    rows("judge", "Score").filter(case__in=erased).update(reason="")
    rubrics = rows("labeling", "Rubric")
    for rubric in rubrics.filter(example_cases__in=erased).distinct():
        keys = set(erased.filter(project=rubric.project_id).values_list("key", flat=True))
        examples = [
            _without_text(example) if example.get("case") in keys else example
            for example in rubric.definition["examples"]
        ]
        rubrics.filter(pk=rubric.pk).update(definition=rubric.definition | {"examples": examples})


def _without_text(example: dict[str, Any]) -> dict[str, Any]:
    return {name: example[name] for name in ("band", "case") if name in example} | {"why": ERASED}


class Migration(migrations.Migration):
    dependencies = [
        ("goldens", "0002_archive_parts"),
        ("adjudication", "0001_initial"),
        ("judge", "0004_policy_sends"),
        ("labeling", "0007_former_names"),
    ]
    operations = [migrations.RunPython(erase_what_was_left)]
