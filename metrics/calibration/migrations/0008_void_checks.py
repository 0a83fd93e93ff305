"""Checks of 0.1.0 were made under looser rules. Those that today's rules reject become void."""

from typing import Any

from django.db import migrations, models


def mark_void_checks(apps: Any, schema_editor: Any) -> None:
    checks = apps.get_model("calibration", "Check").objects.using(schema_editor.connection.alias)
    for check in checks.order_by("pk"):
        if calibration := check.calibrations.order_by("pk").last():
            check.void = _run_again(check, calibration) or _unknown_sample(check, calibration)
        check.batches = [b | {"on_a_leads_word": bool(b["on_a_leads_word"])} for b in check.batches]
        check.save(update_fields=["void", "batches"])


def _run_again(check: Any, calibration: Any) -> str:
    """Each replaced error counts against both rates, since its side is not recorded."""
    from scipy.special import betaincinv  # only now: every command loads the migrations

    level, lost = 0.025 / 2 ** (check.number - 1), check.replaced_errors
    for name, share in (("false_pass", 0.8), ("false_fail", 0.2)) if lost else ():
        rate, tail = check.totals[f"{name}_rate"], level * (share if check.chose_threshold else 1)
        errors, groups = (rate["value"] or 0) * rate.get("n", 0) + lost, rate.get("n", 0)
        bound = betaincinv(errors + 1, groups - errors, 1 - tail) if errors < groups else 1
        if bound >= getattr(calibration, f"max_{name}"):
            return (
                f"the judge had given no score on {lost:,} held-out case{'s' * (lost != 1)} until it "
                f"was run again, and with those as errors check {check.number} misses the limits"
            )
    return ""


def _unknown_sample(check: Any, calibration: Any) -> str:
    """While its cases are held out, today's rules test its sample. Once unsealed they cannot."""
    used = {*calibration.inputs["held_out"], *calibration.inputs["excluded"]}
    for batch in (each for each in check.batches if each["on_a_leads_word"] is None):
        cases = check.judge.project.cases.filter(batch=batch["id"], pk__lte=batch["last_case"])
        unlabelled = cases.filter(reviews=None).exists()
        if unlabelled and used.isdisjoint(
            cases.filter(split="held-out").values_list("pk", flat=True)
        ):
            return "its cases were unsealed, and nothing shows that they were a random sample"
    return ""


class Migration(migrations.Migration):
    dependencies = [("calibration", "0007_limits_are_required")]

    operations = [
        migrations.AddField("check", "void", models.TextField(blank=True)),
        migrations.RunPython(mark_void_checks),
    ]
