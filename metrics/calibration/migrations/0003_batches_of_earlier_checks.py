"""Work out, for each existing check, its batches and the errors that later runs had replaced."""

from collections import Counter
from typing import Any

from django.db import migrations
from django.db.models import Max


def describe_checks(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    for check in apps.get_model("calibration", "Check").objects.using(database).order_by("pk"):
        calibration = check.calibrations.order_by("pk").first()
        if calibration is None:
            continue
        checked = set(calibration.basis["held_out"])
        cases = _cases_at_the_time(check)
        counts = Counter(batch for pk, batch in cases.values_list("pk", "batch") if pk in checked)
        batches = cases.filter(batch__in=counts).values_list("batch", "batch__name")
        check.batches = [
            {
                "id": pk,
                "name": name,
                "cases": counts[pk],
                "last_case": last,
                "on_a_leads_word": None,
            }
            for pk, name, last in batches.annotate(Max("pk")).order_by("batch")
        ]
        check.replaced_errors = _replaced_errors(apps, check, checked, database)
        check.save(using=database)


def _cases_at_the_time(check: Any) -> Any:
    """A case has no date, but the audit trail says how many each later import added."""
    project = check.judge.project
    later = project.events.filter(action="imported cases", at__gt=check.created_at)
    added = sum(int(event.detail.split()[0].replace(",", "")) for event in later)
    last = project.cases.order_by("-pk").values_list("pk", flat=True)[added]
    return project.cases.filter(pk__lte=last)


def _replaced_errors(apps: Any, check: Any, checked: set[int], database: str) -> int:
    """A run kept its count of errors after a later run had deleted them. Its cases that have a
    later run's score are the ones that this can have happened to."""
    scores = apps.get_model("judge", "Score").objects.using(database)
    scorers = {one.twin_id or one.pk for one in check.judge.members.all() or [check.judge]}
    replaced = set()
    runs = check.judge.project.runs.filter(purpose="", started_at__lt=check.created_at)
    # A run that scored nothing met a wrong address or key, which is no error of the judge's.
    for run in runs.filter(scored__gt=0, unscored__gt=0):
        own = scores.filter(run=run, judge__in=scorers)
        lost = run.unscored - run.scores.filter(value=None).count()
        if lost > 0 and own.exists():
            rescored = scores.filter(
                judge__in=scorers, repeat=1, run__gt=run.pk, case__isnull=False
            )
            rescored = rescored.filter(case__batch=run.batch_id) if run.batch_id else rescored
            rescored = rescored.filter(case__split=run.split) if run.split else rescored
            replaced |= set(
                sorted(checked.intersection(rescored.values_list("case", flat=True)))[:lost]
            )
    return len(replaced)


class Migration(migrations.Migration):
    dependencies = [("calibration", "0002_what_a_check_speaks_for")]
    operations = [migrations.RunPython(describe_checks)]
