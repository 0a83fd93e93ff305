from typing import Any

from django import forms

from goldens.models import Stage
from goldens.stages import USUAL_DAYS


class Ids(forms.CharField):
    widget = forms.Textarea({"rows": 2})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class ReleasingForm(forms.Form):
    provisional = forms.BooleanField(
        required=False, label="Release provisionally: I accept these error rates, in my name"
    )
    reason = forms.CharField(
        required=False, max_length=2000, help_text="Needed if a threshold has changed."
    )


class JudgesForm(ReleasingForm):
    judge = forms.MultipleChoiceField(error_messages={"required": "Tick at least one judge."})

    def __init__(self, data: Any, names: list[str]) -> None:
        super().__init__(data)
        field = self.fields["judge"]
        assert isinstance(field, forms.MultipleChoiceField)
        field.choices = [(name, name) for name in names]


class ReleaseForm(ReleasingForm):
    application_version = forms.CharField(
        required=False,
        help_text=(
            "The version of your application that gave the labelled answers. If empty, the last "
            "release's is kept, unless the cases have changed."
        ),
    )
    must_pass = Ids(required=False, label="Must-pass cases", help_text="Ids, one a line.")
    merge_size = forms.IntegerField(
        required=False,
        min_value=1,
        label="Questions to ask at each merge",
        help_text=(
            "They are picked at random. Leave this field and the next empty to ask every question."
        ),
    )
    merge_gate = Ids(
        required=False,
        label="Named questions to ask at each merge",
        help_text="Ids of cases that are not held out, one a line.",
    )
    baseline = forms.FloatField(
        required=False,
        label="The application's own pass rate",
        help_text="From 0 to 1. Leave it empty, and the test measures the rate itself.",
    )
    max_age_days = forms.IntegerField(label="Days until the calibration expires")
    on_judge_error = forms.ChoiceField(
        label="When the judge gives no score",
        choices={
            "closed": "Fail closed: CI fails",
            "open": "Fail open: CI warns, if enough was scored",
        },
    )

    def asked(self) -> dict[str, Any]:
        given = self.cleaned_data.items()
        return {name: value for name, value in given if value or name != "application_version"}


class MoveForm(forms.Form):
    stage = forms.ChoiceField(choices=Stage.choices)
    every_days = forms.IntegerField(initial=USUAL_DAYS, label="Days between re-checks")
    reason = forms.CharField(max_length=2000)
