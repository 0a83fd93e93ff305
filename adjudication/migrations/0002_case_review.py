"""A ruling's `sheet` becomes `review`. Tables and columns keep their names."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("adjudication", "0001_initial"), ("labeling", "0008_case_review")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveConstraint("ruling", "rulings_in_order"),
                migrations.RenameField("ruling", "sheet", "review"),
                migrations.AlterField(
                    "ruling",
                    "review",
                    models.ForeignKey(
                        "labeling.casereview",
                        models.PROTECT,
                        related_name="rulings",
                        db_index=False,
                        db_column="sheet_id",
                    ),
                ),
                migrations.AddConstraint(
                    "ruling",
                    models.UniqueConstraint(name="rulings_in_order", fields=["review", "number"]),
                ),
            ]
        )
    ]
