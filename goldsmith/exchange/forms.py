from dataclasses import replace
from typing import Any

from django import forms
from django.utils.text import Truncator

from accounts.models import Project
from goldsmith.exchange import exports, imports
from goldsmith.exchange.choices import versions_with_labels
from goldsmith.exchange.previews import COLUMNS, ShownUpload
from goldsmith_core.tables.columns import IGNORE, KEEP
from goldsmith_core.tables.formats import FORMATS
from labeling.rubrics.versions import latest_rubrics
from metrics.judge.judges import latest_judges

KEPT_AS = {"cases": "a slice", "labels": "a reviewer"}
FORMAT_NAMES = {"json": "JSON", "jsonl": "JSON Lines", "csv": "CSV", "tsv": "TSV", "xlsx": "Excel"}


def _rubrics(project: Project) -> list[tuple[str, str]]:
    """The latest versions, and then the earlier ones, which have labels of their own."""
    latest = latest_rubrics(project)
    earlier = [r for r in project.rubrics.order_by("slug", "-version") if r not in latest]
    return [
        *((rubric.slug, f"{rubric.spec.name}, version {rubric.version}") for rubric in latest),
        *((str(rubric), f"{rubric.spec.name}, version {rubric.version}") for rubric in earlier),
    ]


class UploadForm(forms.Form):
    file = forms.FileField(
        max_length=255,
        help_text="CSV, TSV, Excel, JSON or JSON Lines. A preview comes first.",
        widget=forms.FileInput({"accept": ",".join(f".{name}" for name in (*FORMATS, "ndjson"))}),
    )
    kind = forms.ChoiceField(
        label="It holds",
        choices=[(kind, kind.capitalize()) for kind in imports.KINDS],
        initial="cases",
        widget=forms.RadioSelect,
    )
    batch = forms.CharField(
        required=False, help_text="Optional. A name such as march makes each id march/id."
    )
    monitor = forms.BooleanField(required=False, label="Monitor only: never use it to calibrate")
    rubric = forms.ChoiceField(required=False)
    judge = forms.CharField(
        required=False,
        max_length=70,
        help_text="An id for the judge that gave them, such as gpt-4o.",
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["rubric"] = forms.ChoiceField(choices=_rubrics(project), required=False)

    def options(self) -> imports.Options:
        """The import's options. Fields for another kind of file are hidden, and so are ignored."""
        data = self.cleaned_data
        if data["kind"] == "cases":
            return imports.Options("cases", batch=data["batch"], monitor=data["monitor"])
        return imports.Options(data["kind"], data["rubric"], data["judge"])


class ReadingForm(forms.Form):
    """The preview's menus: the sheet, the header's row, what each column holds, and each value's
    band. Fields are named by their place, since a browser would rewrite a line break in a heading.
    """

    def __init__(self, preview: ShownUpload, bands: list[str], data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.headings = [column["heading"] for column in preview.get("columns", [])]
        self.texts = [value["text"] for value in preview.get("values", [])]
        if len(sheets := preview.get("sheets", [])) > 1:
            self._add("sheet", "Sheet", [(title, title) for title in sheets], preview["sheet"])
        if top := preview.get("top_rows"):
            rows = [(str(row["number"]), f"Row {row['number']}: {row['text']}") for row in top]
            self._add("header_row", "Header", rows, str(preview["header_row"] or ""))
        meanings = [(name, name) for name in COLUMNS[preview["kind"]].known]
        if kept_as := KEPT_AS.get(preview["kind"]):
            meanings.append((KEEP, f"{KEEP}, as {kept_as}"))
        meanings.append((IGNORE, IGNORE))
        for place, column in enumerate(preview.get("columns", [])):
            self._add(f"column-{place}", column["heading"], meanings, column["read_as"])
        for place, value in enumerate(preview.get("values", [])):
            choices = [(band, band) for band in bands]
            self._add(f"value-{place}", f"{value['text']} means", choices, value["band"])

    def _add(self, name: str, label: str, choices: list[tuple[str, str]], now: str) -> None:
        self.fields[name] = forms.ChoiceField(
            label=Truncator(label).chars(60),
            choices=choices if now in dict(choices) else [("", "Choose…"), *choices],
            initial=now,
            required=False,
            widget=forms.Select({} if now else {"class": "asked"}),
        )

    def table_fields(self) -> list[forms.BoundField]:
        return [field for field in self if "-" not in field.name]

    def column_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("column-")]

    def value_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("value-")]

    def moves_the_table(self) -> bool:
        return not self._changes().keys().isdisjoint(("sheet", "header_row"))

    def revised(self, options: imports.Options) -> imports.Options:
        """The earlier options, updated with each menu that the person has changed."""
        changes = self._changes()
        if "sheet" in changes:
            return replace(options, sheet=changes["sheet"], header_row=None, mapping={})
        if "header_row" in changes:
            return replace(options, header_row=int(changes["header_row"]), mapping={})

        def said(prefix: str, keys: list[str]) -> dict[str, str]:
            named = {key: f"{prefix}-{place}" for place, key in enumerate(keys)}
            return {key: changes[name] for key, name in named.items() if name in changes}

        mapping = options.mapping | said("column", self.headings)
        return replace(options, mapping=mapping, values=options.values | said("value", self.texts))

    def _changes(self) -> dict[str, str]:
        return {n: self.cleaned_data[n] for n in self.changed_data if self.cleaned_data[n]}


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
