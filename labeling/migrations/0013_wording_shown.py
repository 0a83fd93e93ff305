from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labeling", "0012_growing_batches"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="newest_shown",
            field=models.PositiveBigIntegerField(null=True),
        ),
    ]
