import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("labeling", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Ruling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("rule", "Rule"),
                            ("answer", "Answer"),
                            ("majority", "Majority"),
                            ("exclude", "Exclude"),
                            ("reopen", "Reopen"),
                        ],
                        max_length=8,
                    ),
                ),
                ("band", models.PositiveSmallIntegerField(null=True)),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("product", "The team has not decided what the product should do"),
                            ("labelling", "A reviewer slipped"),
                            ("rubric", "The rubric allows both readings"),
                        ],
                        max_length=9,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("owner", models.CharField(blank=True, max_length=254)),
                ("lead_labelled", models.BooleanField(default=False)),
                ("revision", models.PositiveIntegerField()),
                ("lowest", models.PositiveSmallIntegerField(null=True)),
                ("highest", models.PositiveSmallIntegerField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "lead",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "sheet",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rulings",
                        to="labeling.sheet",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["cause", "action"], name="rulings_by_cause")],
                "constraints": [
                    models.UniqueConstraint(fields=("sheet", "number"), name="rulings_in_order"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("action__in", ["rule", "answer"]),
                                ("band__isnull", False),
                                ("cause__in", ["product", "labelling", "rubric"]),
                            ),
                            models.Q(("action", "rule"), ("band", None), ("cause", "product")),
                            models.Q(
                                ("action", "majority"), ("band__isnull", False), ("cause", "")
                            ),
                            models.Q(
                                ("action__in", ["exclude", "reopen"]), ("band", None), ("cause", "")
                            ),
                            _connector="OR",
                        ),
                        name="a_ruling_has_a_band_and_a_cause",
                    ),
                ],
            },
        ),
    ]
