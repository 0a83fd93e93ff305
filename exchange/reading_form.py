"""The preview's form, in which a person says how a file is to be read."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.text import Truncator

from exchange.importing.imports import Options
from exchange.previews import COLUMNS, ShownUpload
from exchange.tables.columns import IGNORE, KEEP
from exchange.tables.rows import as_number
from exchange.tables.source import RatingColumn
from exchange.trace_menus import TraceMenus

KEPT_AS = {"cases": "a slice", "labels": "a reviewer", "table": "a slice"}
IN_PLAIN_WORDS = {
    "input": "The question",
    "actual_output": "The answer",
    "label": "A person's label",
    "note": "That person's reason",
    "score": "A judge's verdict or score",
    "reason": "That judge's reason",
    "agrees": "Whether a person agrees with the judge",
    "criterion": "The criterion's name",
    "judge": "The judge's name",
    "reviewer": "The person's name",
    "turns": "A conversation",
    "id": "The answer's id",
    "expected_output": "The reference answer",
    "retrieval_context": "The passages that were retrieved",
    "context": "Other context",
}
PLAIN_ANSWERS = ("reviewer", "scale", "skip_invalid")
PLACES = ("sheet", "header_row", "rows")


class ReadingForm(forms.Form):
    """Fields are named by their place, since a browser would rewrite a line break in a heading."""

    def __init__(
        self, preview: ShownUpload, options: Options, bands: list[str], data: Any = None
    ) -> None:
        super().__init__(data, label_suffix="")
        self.options, self.ratings = options, preview.get("ratings", {})
        self.headings = [column["heading"] for column in preview.get("columns", [])]
        values = [*preview.get("values", []), *preview.get("roles", [])]
        self.texts = [value["text"] for value in values]
        self.traces = TraceMenus(preview.get("traces", []))
        self.fields.update(self.traces.fields)
        self._add_places(preview)
        self._add_columns(preview)
        meanings = _as_is(["user", "assistant"] if preview.get("roles") else bands)
        for place, value in enumerate(values):
            self._add_menu(f"value-{place}", f"{value['text']} means", meanings, value["band"])
        for place, (heading, column) in enumerate(self.ratings.items()):
            self.fields[f"passing-{place}"] = _passing_field(heading, column)
        if options.kind == "table":
            self._add_no_label(preview.get("unlabelled", []))
        if preview.get("lacks_reviewer") or options.reviewer:
            self._add_text("reviewer", "Who gave these labels?", options.reviewer)
        if preview.get("lacks_scale") or options.scale:
            self._add_text("scale", "The worst and the best score, such as 1-5", options.scale)
        if options.kind == "table" and "label" in preview.get("wanted", []):
            self.fields["unlabelled"] = forms.BooleanField(
                label="None: nobody has labelled these answers yet", required=False
            )
        if preview.get("can_skip") or options.skip_invalid:
            self.fields["skip_invalid"] = forms.BooleanField(
                label="Leave the unusable rows out", required=False, initial=options.skip_invalid
            )

    def table_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in PLACES]

    def column_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("column-")]

    def value_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("value-")]

    def question_fields(self) -> list[forms.BoundField]:
        menus = [field.name for field in (*self.column_fields(), *self.value_fields())]
        return [field for field in self if field.name not in (*menus, *PLACES)]

    def moves_the_table(self) -> bool:
        return not self._changes().keys().isdisjoint([*PLACES, "unlabelled"])

    def revised(self) -> Options:
        """What was said before, with each answer that the person has now changed."""
        options, changes, given = self.options, self._changes(), self.cleaned_data
        if "unlabelled" in changes:
            return replace(options, kind="cases", rubric="", mapping={})
        if "sheet" in changes:
            return replace(options, sheet=changes["sheet"], header_row=None, mapping={})
        if "header_row" in changes:
            return replace(options, header_row=int(changes["header_row"]), mapping={})
        if "rows" in changes:
            return replace(options, rows=changes["rows"], mapping={})

        def said(prefix: str, keys: Iterable[str], answers: dict[str, Any]) -> dict[str, Any]:
            named = {key: answers.get(f"{prefix}-{place}") for place, key in enumerate(keys)}
            return {key: answer for key, answer in named.items() if answer not in (None, "", [])}

        mapping = said("column", self.headings, changes)
        if options.kind == "table":
            # Once one column is mapped to label, no other is guessed, so keep the ones shown.
            shown = said("column", self.headings, given)
            kinds = {to.partition(":")[0] for to in mapping.values()}
            mapping |= {h: to for h, to in shown.items() if to.partition(":")[0] in kinds}
        passing = [
            f"{heading}={value}"
            for heading, chosen in said("passing", self.ratings, given).items()
            for value in (chosen if isinstance(chosen, list) else [chosen])
        ]
        return replace(
            options,
            traces=options.traces | self.traces.answers(given),
            mapping=options.mapping | mapping,
            values=options.values | said("value", self.texts, changes),
            passing=passing if self.ratings else options.passing,
            unlabelled=given.get("no_label", options.unlabelled),
            **{name: given[name] for name in PLAIN_ANSWERS if name in given},
        )

    def _changes(self) -> dict[str, Any]:
        return {n: self.cleaned_data[n] for n in self.changed_data if self.cleaned_data[n]}

    def _add_places(self, preview: ShownUpload) -> None:
        if len(sheets := preview.get("sheets", [])) > 1:
            self._add_menu("sheet", "Sheet", _as_is(sheets), preview["sheet"])
        if len(lists := preview.get("lists", [])) > 1:
            self._add_menu("rows", "The rows are under", _as_is(lists), preview["rows_key"])
        if top := preview.get("top_rows"):
            rows = [(str(row["number"]), f"Row {row['number']}: {row['text']}") for row in top]
            self._add_menu("header_row", "Header", rows, str(preview["header_row"] or ""))

    def _add_columns(self, preview: ShownUpload) -> None:
        names = IN_PLAIN_WORDS if preview["kind"] == "table" else {}
        meanings = list((names | dict(_as_is(COLUMNS[preview["kind"]].known)) | names).items())
        if kept_as := KEPT_AS.get(preview["kind"]):
            meanings.append((KEEP, f"{KEEP}, as {kept_as}"))
        meanings.append((IGNORE, IGNORE))
        columns = preview.get("columns", [])
        criteria = [column["read_as"].partition(":")[2] for column in columns]
        for place, column in enumerate(columns):
            # A column that is asked about may be a criterion that no other column names.
            own = [column["heading"]] * (bool(names) and column["read_as"] in ("", IGNORE, KEEP))
            about = [
                (f"{holds}:{criterion}", f"{IN_PLAIN_WORDS[holds]} ({criterion})")
                for criterion in dict.fromkeys(filter(None, [*criteria, *own]))
                for holds in ("label", "score", "agrees")
                if holds != "agrees" or column["read_as"] == f"agrees:{criterion}"
            ]
            self._add_menu(
                f"column-{place}", column["heading"], [*meanings, *about], column["read_as"]
            )
            cells = preview.get("samples", {}).get(column["heading"], [])
            shown = (Truncator(" ".join(cell.split())).chars(24) or "(empty)" for cell in cells)
            self.fields[f"column-{place}"].help_text = "\n".join(shown)

    def _add_no_label(self, said: list[str]) -> None:
        """Offered only where a column has more than two words."""
        verdicts = (column["values"] for column in self.ratings.values())
        words = [value for values in verdicts if values[2:] for value in values]
        if offered := list(dict.fromkeys([*said, *(w for w in words if as_number(w) is None)])):
            self.fields["no_label"] = forms.MultipleChoiceField(
                label="Which values are no label, neither good nor bad?",
                choices=_as_is(offered),
                initial=said,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def _add_menu(self, name: str, label: str, choices: list[tuple[str, str]], now: str) -> None:
        self.fields[name] = forms.ChoiceField(
            label=Truncator(label).chars(60),
            choices=choices if now in dict(choices) else [("", "Choose…"), *choices],
            initial=now,
            required=False,
            widget=forms.Select({} if now else {"class": "asked"}),
        )

    def _add_text(self, name: str, label: str, now: str) -> None:
        self.fields[name] = forms.CharField(label=label, initial=now, required=False, max_length=50)


def _passing_field(heading: str, column: RatingColumn) -> forms.Field:
    name, values, passing = Truncator(heading).chars(60), column["values"], column["passing"] or []
    if column["continuous"]:
        return forms.FloatField(
            label=f"From which value of {name} is an answer good?",
            help_text=f"It runs from {' to '.join(values)}.",
            initial=next(iter(passing), None),
            required=False,
        )
    return forms.MultipleChoiceField(
        label=f"Which values of {name} mean a good answer?",
        choices=_as_is(values),
        initial=passing,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


def _as_is(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]
