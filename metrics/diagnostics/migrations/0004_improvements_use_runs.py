from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workbench", "0003_earlier_improvements"),
        ("judge", "0011_every_lease_has_a_run"),
    ]
    operations = [
        migrations.RemoveField("paidreply", "case"),
        migrations.RemoveField("paidreply", "score"),
        migrations.RemoveField("improvement", "holder"),
        migrations.AddField("improvement", "rejected", models.BooleanField(default=False)),
        migrations.AddField(
            "improvement",
            "run",
            models.ForeignKey("judge.run", models.PROTECT, null=True, related_name="+"),
        ),
    ]
