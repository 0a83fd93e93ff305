"""The part of a table's preview that says where its rows go."""

from dataclasses import replace
from typing import Any

from django import forms

from exchange.assess.holding_out import STATEMENT
from exchange.importing.imports import Options
from exchange.previews import ShownUpload

ANSWERS = {
    "replace": "Yes: it takes the earlier one's place",
    "add": "No: add its rows and labels to the earlier one's",
    "apart": "No: keep it apart, in a new project",
}


class PlacementForm(forms.Form):
    def __init__(self, preview: ShownUpload, options: Options, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.placement = preview.get("placement")
        if options.kind == "table" and not options.to_label:
            self.fields["hold_out"] = forms.BooleanField(
                label="Hold the new rows out, so that they can verify a judge",
                help_text=f"With this you state: {STATEMENT} No report will show their scores.",
                initial=options.hold_out,
                required=False,
            )
        if self.placement and self.placement["question"]:
            replaces = options.replace or (options.replace is None and options.origin == "newer")
            self.fields["version"] = forms.ChoiceField(
                label=self.placement["question"],
                choices=[
                    c for c in ANSWERS.items() if c[0] != "apart" or options.origin == "found"
                ],
                initial="replace" if replaces else "add" * (options.replace is False),
                required=False,
                widget=forms.RadioSelect,
            )

    def revised(self, options: Options, *, is_read_otherwise: bool) -> Options:
        """An answer about the changes lapses when the file is to be read in another way."""
        answer = None if is_read_otherwise else self.cleaned_data.get("version")
        hold_out = self.cleaned_data.get("hold_out", False) and options.kind == "table"
        hold_out &= not options.to_label
        return replace(options, replace=answer == "replace" if answer else None, hold_out=hold_out)
