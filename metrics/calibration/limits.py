"""What a false pass costs a team, and the error rates that it accepts."""

from dataclasses import asdict, replace

from django.db import transaction

from accounts import audit
from accounts.models import User
from goldsmith_core.errors import Refused
from labeling.models.rubrics import Rubric
from metrics.judge.models import Judge
from metrics.stats import phrases
from metrics.stats.thresholds import Limits

HIGHEST_COST = 1_000_000


def limits_for(rubric: Rubric, **given: float | None) -> Limits:
    """The team's limits under this rubric id, with any that are given in their place."""
    saved = rubric.project.limits.filter(rubric_slug=rubric.slug).order_by("pk").last()
    changes = {name: value for name, value in given.items() if value is not None}
    return _checked(replace(saved.limits if saved else Limits(), **changes))


def limits_of(judge: Judge) -> Limits:
    """The limits of the judge's calibration, or the team's if it has no calibration."""
    calibration = judge.calibrations.defer("inputs").order_by("pk").last()
    return calibration.limits if calibration else limits_for(judge.rubric)


@transaction.atomic
def save_limits(rubric: Rubric, limits: Limits, actor: User | None) -> None:
    if _checked(limits) != limits_for(rubric):
        rubric.project.limits.create(rubric_slug=rubric.slug, actor=actor, **asdict(limits))
        detail = f"{rubric.slug}: {in_words(limits)}; a false pass costs {limits.false_pass_cost:g}"
        audit.record(rubric.project, actor, "set the limits", detail)


def in_words(limits: Limits) -> str:
    return (
        f"{phrases.limit(limits.max_false_pass)} false passes and "
        f"{phrases.limit(limits.max_false_fail)} false fails"
    )


def check_share(name: str, share: float) -> None:
    if not 0 <= share <= 1:
        raise Refused(f"{name} must be from 0 to 1, such as 0.25, not {share:g}.")


def _checked(limits: Limits) -> Limits:
    if not 0 < limits.false_pass_cost <= HIGHEST_COST:
        raise Refused(
            f"The cost of a false pass must be above 0 and at most {HIGHEST_COST:,}, "
            f"not {limits.false_pass_cost:g}."
        )
    check_share("The highest false-pass rate", limits.max_false_pass)
    check_share("The highest false-fail rate", limits.max_false_fail)
    return limits
