from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labeling", "0012_growing_batches"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="experiment",
            field=models.BooleanField(default=False),
        ),
    ]
