"""What `goldsmith verify` asks of checks and calibrations."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import F

from metrics.calibration.models import Calibration, Check


def problems() -> Iterator[str]:
    yield from _check_numbers()
    checked = Calibration.objects.filter(held_out__isnull=False)
    others = checked.exclude(held_out__judge=F("judge"), held_out__threshold=F("threshold"))
    for calibration in others.select_related("judge__project", "held_out"):
        check = calibration.held_out
        assert check
        missed = check.chose_threshold and not check.meets(calibration.limits)
        if missed and check.judge_id == calibration.judge_id:
            continue  # such a check's threshold is not taken over
        judge = calibration.judge
        yield f"{judge.project.slug}: a calibration of {judge} cites a check that is not its own"


def _check_numbers() -> Iterator[str]:
    spent: dict[tuple[int, str], list[set[int]]] = defaultdict(list)
    checks = Check.objects.select_related("judge__project", "judge__rubric", "repeats")
    for check in checks.order_by("pk").iterator():
        earlier = spent[check.judge.project_id, check.judge.rubric.slug]
        if check.repeats:
            number = check.repeats.number
        else:
            number = 1 + sum(not groups.isdisjoint(check.groups) for groups in earlier)
            earlier.append(set(check.groups))
        if check.number != number:
            name = f"{check.judge.project.slug}: check {check.number} of {check.judge}"
            yield f"{name} should be number {number}"
