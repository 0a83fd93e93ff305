import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judge", "0011_every_lease_has_a_run"),
        ("labeling", "0015_experiments"),
    ]

    operations = [
        migrations.AlterField(
            model_name="score",
            name="judge",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="scores",
                to="judge.judge",
            ),
        ),
        migrations.AlterField(
            model_name="pending",
            name="case",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="labeling.case",
            ),
        ),
        migrations.AlterField(
            model_name="score",
            name="case",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="labeling.case",
            ),
        ),
        migrations.AlterField(
            model_name="score",
            name="copy",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="judge.copy",
            ),
        ),
    ]
