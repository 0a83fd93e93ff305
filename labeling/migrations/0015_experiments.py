from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labeling", "0014_raised_and_closed_rounds"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="experiment",
            field=models.BooleanField(default=False),
        ),
    ]
