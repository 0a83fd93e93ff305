from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labeling", "0006_samples_of_earlier_rounds"),
    ]

    operations = [
        migrations.AddField(
            model_name="reviewer",
            name="former_name",
            field=models.CharField(blank=True, max_length=64),
        ),
    ]
