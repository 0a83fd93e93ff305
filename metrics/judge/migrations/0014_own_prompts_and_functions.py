import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judge", "0013_removed_judges"),
    ]

    operations = [
        migrations.AlterModelManagers(
            name="policy",
            managers=[
                ("every", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="ownmetric",
            name="files",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="ownmetric",
            name="folder",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="ownmetric",
            name="parameters",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="judge",
            name="kind",
            field=models.CharField(
                choices=[
                    ("geval", "GEval"),
                    ("prompt", "Own prompt"),
                    ("function", "Own function"),
                    ("faithfulness", "Faithfulness"),
                    ("answer_relevancy", "Answer relevancy"),
                    ("dag", "Decision graph"),
                    ("plugin", "Own metric"),
                    ("panel", "Panel"),
                    ("imported", "Imported scores"),
                ],
                max_length=16,
            ),
        ),
    ]
