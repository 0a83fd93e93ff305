"""A calibration's `basis` becomes `inputs`. Tables and columns keep their names."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("calibration", "0003_batches_of_earlier_checks")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("calibration", "basis", "inputs"),
                migrations.AlterField("calibration", "inputs", models.JSONField(db_column="basis")),
            ]
        )
    ]
