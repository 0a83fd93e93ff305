import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("labeling", "0004_earlier_label_imports"),
    ]

    operations = [
        migrations.CreateModel(
            name="Sample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pool", models.JSONField()),
                ("cases", models.JSONField()),
                ("already_labelled", models.JSONField(default=list)),
            ],
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["digest"], name="cases_by_content"),
        ),
        migrations.AddField(
            model_name="sample",
            name="batch",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="samples",
                to="labeling.batch",
            ),
        ),
        migrations.AddField(
            model_name="sample",
            name="round",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="samples",
                to="labeling.round",
            ),
        ),
        migrations.AddField(
            model_name="sample",
            name="rubric",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="labeling.rubric"
            ),
        ),
        migrations.AddConstraint(
            model_name="sample",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("batch", None), ("round__isnull", False)),
                    models.Q(("batch__isnull", False), ("round", None)),
                    _connector="OR",
                ),
                name="sample_of_a_round_or_a_batch",
            ),
        ),
    ]
