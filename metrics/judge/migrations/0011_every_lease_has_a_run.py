from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("judge", "0010_judges_that_do_not_read_the_rubric")]
    operations = [
        migrations.AlterField(
            "lease", "run", models.ForeignKey("judge.run", models.PROTECT, related_name="leases")
        )
    ]
