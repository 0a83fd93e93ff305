"""Renames Errand, Draft and a judge's `twin`. Tables and columns keep their names."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judge", "0004_policy_sends"),
        # These use the old names.
        ("calibration", "0003_batches_of_earlier_checks"),
        ("goldens", "0003_text_of_erased_cases"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Errand", "JudgeJob"),
                migrations.AlterModelTable("judgejob", "judge_errand"),
                migrations.AlterField(
                    "judgejob",
                    "project",
                    models.ForeignKey(
                        "accounts.project", models.PROTECT, related_name="judge_jobs"
                    ),
                ),
                migrations.RenameModel("Draft", "PendingJudge"),
                migrations.AlterModelTable("pendingjudge", "judge_draft"),
                migrations.AlterField(
                    "pendingjudge",
                    "project",
                    models.ForeignKey(
                        "accounts.project", models.PROTECT, related_name="pending_judges"
                    ),
                ),
                migrations.RenameField("judge", "twin", "same_as"),
                migrations.AlterField(
                    "judge",
                    "same_as",
                    models.ForeignKey(
                        "judge.judge",
                        models.PROTECT,
                        null=True,
                        related_name="+",
                        db_column="twin_id",
                    ),
                ),
            ]
        )
    ]
