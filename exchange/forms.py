from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from accounts.models import Project
from exchange.choices import versions_with_labels
from exchange.exporting import exports
from exchange.importing import imports
from exchange.tables.formats import FORMATS
from labeling.cases.batches import Use
from labeling.rubrics.versions import latest_rubrics
from metrics.judge.judges import latest_judges

KIND_NAMES = {"table": "Answers with their labels, in one file or several"} | {
    kind: kind.capitalize() for kind in imports.KINDS
}
USE_NAMES = {
    Use.CALIBRATE.value: "Calibrating the judge",
    Use.MONITOR.value: "The watch: the application's latest real answers",
    Use.EXPERIMENT.value: "An experiment, such as a new prompt's answers",
}
FORMAT_NAMES = {"json": "JSON", "jsonl": "JSON Lines", "csv": "CSV", "tsv": "TSV", "xlsx": "Excel"}


def _rubrics(project: Project) -> list[tuple[str, str]]:
    """The latest versions, and then the earlier ones, which have labels of their own."""
    latest = latest_rubrics(project)
    earlier = [r for r in project.rubrics.order_by("slug", "-version") if r not in latest]
    return [
        *((rubric.slug, f"{rubric.spec.name}, version {rubric.version}") for rubric in latest),
        *((str(rubric), f"{rubric.spec.name}, version {rubric.version}") for rubric in earlier),
    ]


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """Its value is a list."""

    def __init__(self, **kwargs: Any) -> None:
        accept = ",".join(f".{name}" for name in (*FORMATS, "ndjson", "parquet"))
        super().__init__(max_length=255, widget=FilesInput({"accept": accept}), **kwargs)

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class UploadForm(forms.Form):
    file = FilesField(help_text="CSV, TSV, Excel, JSON or JSON Lines. A preview comes first.")
    kind = forms.ChoiceField(
        label="It holds",
        choices=KIND_NAMES,
        initial="cases",
        widget=forms.RadioSelect,
    )
    use = forms.ChoiceField(
        label="They are for", choices=USE_NAMES, required=False, widget=forms.RadioSelect
    )
    batch = forms.CharField(
        required=False,
        help_text="A name such as week-12 makes each id week-12/id. Optional when calibrating.",
    )
    sessions = forms.BooleanField(
        required=False, label="If it holds traces, make each session one conversation"
    )
    rubric = forms.ChoiceField(required=False)
    judge = forms.CharField(
        required=False,
        max_length=70,
        help_text="An id for the judge that gave them, such as gpt-4o.",
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["rubric"] = forms.ChoiceField(choices=_rubrics(project), required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        is_later = data.get("use") in (Use.MONITOR, Use.EXPERIMENT)
        if data.get("kind") == "cases" and is_later and not data.get("batch"):
            self.add_error("batch", "Give the batch a name, such as week-12 or prompt-b.")

    def options(self) -> imports.Options:
        """The import's options. Fields for another kind of file are hidden, and so are ignored."""
        data = self.cleaned_data
        if data["kind"] == "cases":
            own = {name: data[name] for name in ("batch", "sessions")}
            monitor, experiment = (data["use"] == use for use in (Use.MONITOR, Use.EXPERIMENT))
            return imports.Options("cases", monitor=monitor, experiment=experiment, **own)
        if data["kind"] == "table":
            return imports.Options("table", rubric=data["rubric"], batch=data["batch"])
        return imports.Options(data["kind"], data["judge"], rubric=data["rubric"])


class TableForm(forms.Form):
    file = FilesField(help_text="CSV, TSV, Excel, JSON or JSON Lines. A preview comes first.")


class WithdrawalForm(forms.Form):
    reason = forms.CharField()


class ExportForm(forms.Form):
    kind = forms.ChoiceField(
        label="What", choices=[(kind, kind.capitalize()) for kind in exports.KINDS]
    )
    format = forms.ChoiceField(choices=FORMAT_NAMES, initial="csv")

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        judges = [(judge.slug, judge.slug) for judge in latest_judges(project)]
        for name, choices in {"rubric": _rubrics(project), "judge": judges}.items():
            if choices:
                self.fields[name] = forms.ChoiceField(choices=choices, required=False)
        # A link may name the latest version as R@2, where the menu has R.
        slugs = {str(rubric): rubric.slug for rubric in latest_rubrics(project)}
        if slug := slugs.get(self.data.get("rubric", "")):
            self.data = dict(self.data.items()) | {"rubric": slug}
        if with_labels := next(iter(versions_with_labels(project)), None):
            is_latest = with_labels in latest_rubrics(project)
            self.initial["rubric"] = with_labels.slug if is_latest else str(with_labels)
