import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0008_void_checks"),
        ("judge", "0009_request_settings"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveField(
            model_name="check",
            name="replaced_errors",
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("false_pass_cost", models.FloatField()),
                ("max_false_pass", models.FloatField()),
                ("max_false_fail", models.FloatField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("threshold", models.FloatField()),
                ("fixed", models.BooleanField()),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="verification",
                        to="judge.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
