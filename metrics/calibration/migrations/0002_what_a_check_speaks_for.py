from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="check",
            name="batches",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="check",
            name="replaced_errors",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
