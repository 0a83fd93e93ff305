from typing import Any

from django.db import migrations, models


def record_limits(apps: Any, schema_editor: Any) -> None:
    """A check at a fixed threshold was made for the limits of the first calibration to cite it."""
    alias = schema_editor.connection.alias
    checks = apps.get_model("calibration", "Check").objects.using(alias)
    calibrations = apps.get_model("calibration", "Calibration").objects.using(alias)
    checks.filter(max_false_pass__isnull=False).update(chose_threshold=True)
    for pk, repeats in checks.filter(max_false_pass=None).values_list("pk", "repeats"):
        citing = calibrations.filter(held_out__in=[pk, repeats or pk]).order_by("pk")
        limits = citing.values("max_false_pass", "max_false_fail").first()
        checks.filter(pk=pk).update(**limits or {"max_false_pass": 0, "max_false_fail": 0})


class Migration(migrations.Migration):
    dependencies = [("calibration", "0005_checks_that_choose")]

    operations = [
        migrations.RemoveConstraint("check", "asking_again_is_the_same_check"),
        migrations.RemoveConstraint("check", "the_same_limits_are_the_same_check"),
        migrations.AddField("check", "chose_threshold", models.BooleanField(default=False)),
        migrations.RunPython(record_limits),
    ]
