from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("calibration", "0006_limits_of_every_check")]

    operations = [
        migrations.AlterField("check", "max_false_pass", models.FloatField()),
        migrations.AlterField("check", "max_false_fail", models.FloatField()),
        migrations.AddConstraint(
            "check",
            models.UniqueConstraint(
                condition=models.Q(chose_threshold=False),
                fields=("judge", "threshold", "cases_digest"),
                name="asking_again_is_the_same_check",
            ),
        ),
        migrations.AddConstraint(
            "check",
            models.UniqueConstraint(
                condition=models.Q(chose_threshold=True),
                fields=("judge", "max_false_pass", "max_false_fail", "cases_digest"),
                name="the_same_limits_are_the_same_check",
            ),
        ),
    ]
