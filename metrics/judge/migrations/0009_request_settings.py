from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("judge", "0008_leases_outside_runs")]

    operations = [
        migrations.AddField(
            "policy", "reasoning_effort", models.CharField(blank=True, default="", max_length=20)
        ),
        migrations.AddField("policy", "max_tokens", models.PositiveIntegerField(null=True)),
        migrations.AddField("policy", "headers", models.JSONField(default=dict)),
        migrations.AddField("policy", "header_envs", models.JSONField(default=dict)),
    ]
