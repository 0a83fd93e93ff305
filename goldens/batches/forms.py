from django import forms

from goldens.batches.sampling import LARGEST_SAMPLE
from labeling.rounds.opening import MOST_REVIEWERS


def _reviewers() -> forms.IntegerField:
    return forms.IntegerField(
        label="Reviewers a case",
        required=False,
        min_value=1,
        max_value=MOST_REVIEWERS,
        widget=forms.NumberInput({"placeholder": "2, or 1 in a team of one"}),
    )


class WatchForm(forms.Form):
    budget = forms.FloatField(label="Budget for the judge, dollars a batch", min_value=0)
    sample = forms.IntegerField(
        label="Cases to label, a batch", min_value=1, max_value=LARGEST_SAMPLE
    )
    reviewers = _reviewers()


class SampleForm(forms.Form):
    size = forms.IntegerField(
        label="Cases to label, a batch", min_value=1, max_value=LARGEST_SAMPLE
    )
    reviewers = _reviewers()
