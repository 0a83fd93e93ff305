"""Sheet becomes CaseReview. Tables and columns keep their names."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labeling", "0007_former_names"),
        # These use the old names.
        ("adjudication", "0001_initial"),
        ("calibration", "0003_batches_of_earlier_checks"),
        ("goldens", "0003_text_of_erased_cases"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Sheet", "CaseReview"),
                migrations.AlterModelTable("casereview", "labeling_sheet"),
                migrations.RemoveIndex("casereview", "dispute_queue"),
                migrations.RemoveIndex("casereview", "agreed_sheets"),
                migrations.RemoveIndex("casereview", "ruled_sheets"),
                migrations.RenameField("casereview", "standing", "current_ruling"),
                migrations.AlterField(
                    "casereview",
                    "current_ruling",
                    models.PositiveIntegerField(default=0, db_column="standing"),
                ),
                migrations.AddIndex(
                    "casereview",
                    models.Index(
                        name="dispute_queue", fields=["project", "current_ruling", "dispute", "id"]
                    ),
                ),
                migrations.AddIndex(
                    "casereview",
                    models.Index(
                        name="agreed_sheets",
                        fields=["project", "current_ruling", "dispute", "id"],
                        condition=models.Q(complete=True, dispute=0),
                    ),
                ),
                migrations.AddIndex(
                    "casereview",
                    models.Index(
                        name="ruled_sheets",
                        fields=["project", "id"],
                        condition=models.Q(current_ruling__gt=0),
                    ),
                ),
                migrations.AlterField(
                    "casereview",
                    "project",
                    models.ForeignKey(
                        "accounts.project", models.PROTECT, related_name="reviews", db_index=False
                    ),
                ),
                migrations.AlterField(
                    "casereview",
                    "case",
                    models.ForeignKey(
                        "labeling.case", models.PROTECT, related_name="reviews", db_index=False
                    ),
                ),
                migrations.AlterField(
                    "casereview",
                    "rubric",
                    models.ForeignKey("labeling.rubric", models.PROTECT, related_name="reviews"),
                ),
                migrations.AlterField(
                    "casereview",
                    "round",
                    models.ForeignKey(
                        "labeling.round", models.PROTECT, null=True, related_name="reviews"
                    ),
                ),
                migrations.RemoveConstraint("label", "labels_in_order"),
                migrations.RenameField("label", "sheet", "review"),
                migrations.AlterField(
                    "label",
                    "review",
                    models.ForeignKey(
                        "labeling.casereview",
                        models.PROTECT,
                        related_name="labels",
                        db_index=False,
                        db_column="sheet_id",
                    ),
                ),
                migrations.AddConstraint(
                    "label",
                    models.UniqueConstraint(
                        name="labels_in_order", fields=["review", "reviewer", "number"]
                    ),
                ),
            ]
        )
    ]
