from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="link",
            name="mailed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="user",
            name="address_is_proven",
            field=models.BooleanField(default=True),
        ),
    ]
