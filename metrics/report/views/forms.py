"""The pages' forms. Limits are typed as percentages."""

from typing import Any

from django import forms

from labeling.rounds.opening import MOST_REVIEWERS
from metrics.calibration.limits import HIGHEST_COST
from metrics.report import fresh_review
from metrics.stats.thresholds import Limits


def _percentage(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=0, max_value=100)


def _reviewers() -> forms.IntegerField:
    return forms.IntegerField(
        label="Reviewers a case", min_value=1, max_value=MOST_REVIEWERS, initial=2
    )


class ThresholdForm(forms.Form):
    threshold = forms.FloatField(min_value=0, max_value=1, required=False)


def asked_threshold(data: Any) -> float | None:
    """The threshold in an address, if it holds a usable one."""
    form = ThresholdForm(data)
    return form.cleaned_data["threshold"] if form.is_valid() else None


class LimitsForm(forms.Form):
    false_pass_cost = forms.FloatField(
        label="One false pass costs this many false fails", min_value=0, max_value=HIGHEST_COST
    )
    max_false_pass = _percentage("Highest share of bad answers that may pass, %")
    max_false_fail = _percentage("Highest share of good answers that may fail, %")

    @staticmethod
    def initial_from(limits: Limits) -> dict[str, str]:
        return {
            "false_pass_cost": f"{limits.false_pass_cost:.10g}",
            "max_false_pass": f"{100 * limits.max_false_pass:.10g}",
            "max_false_fail": f"{100 * limits.max_false_fail:.10g}",
        }

    def limits(self) -> Limits:
        data = self.cleaned_data
        shares = (round(data[name] / 100, 12) for name in ("max_false_pass", "max_false_fail"))
        return Limits(data["false_pass_cost"], *shares)


class FreshReviewForm(forms.Form):
    cases = forms.IntegerField(
        label="Errors to send",
        min_value=1,
        max_value=fresh_review.MOST_CASES,
        initial=fresh_review.CASES,
    )
    reviewers = _reviewers()


class UnsealForm(forms.Form):
    confirm = forms.BooleanField(
        label="I understand that these cases can never check a judge again"
    )
