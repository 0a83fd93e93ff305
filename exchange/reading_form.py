"""The preview's form, in which a person says how a file is to be read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from django import forms
from django.utils.text import Truncator

from exchange.column_meanings import meanings_for, plain_question
from exchange.importing.imports import Options
from exchange.previews import FileReading, ShownUpload
from exchange.tables.columns import KEEP
from exchange.tables.rows import as_number
from exchange.tables.source import RatingColumn
from exchange.trace_menus import TraceMenus

PLAIN_ANSWERS = ("reviewer", "scale", "skip_invalid")
PLACES = ("sheet", "header_row", "rows")
WANTED = {
    "input": "the question",
    "actual_output": "the answer that was rated",
    "label": "a person's label",
    "score": "the verdict that people saw",
    "id": "the id that joins the files",
}
NO_COLUMN = "none"


class _Subject(NamedTuple):
    """What a field asks about."""

    topic: str  # column, wanted, value, passing, or one of PLACES
    file: str
    key: str  # a heading, a value, or a column that is wanted


class ReadingForm(forms.Form):
    """Fields are named by their place, since a browser would rewrite a line break in a heading."""

    def __init__(
        self, preview: ShownUpload, options: Options, bands: list[str], data: Any = None
    ) -> None:
        super().__init__(data, label_suffix="")
        self.options, self.readings = options, preview.get("files", {})
        self.subjects: dict[str, _Subject] = {}  # by a field's name
        self.counts: Counter[str] = Counter()  # of fields, by topic
        self.asked: set[str] = set()  # the fields that need an answer
        self.samples: dict[str, list[str]] = {}  # by a field's name
        files = self.readings.values()
        self.traces = TraceMenus([shape for file in files for shape in file["traces"]])
        self.fields.update(self.traces.fields)
        self.asked |= {name for name, menu in self.traces.fields.items() if not menu.initial}
        criteria = [c["read_as"].partition(":")[2] for file in files for c in file["columns"]]
        for name, file in self.readings.items():
            self._add_places(name, file)
            self._add_wanted(name, file)
            self._add_columns(name, file, list(dict.fromkeys(criteria)))
            self._add_values(name, file, bands)
        self._add_about_all(list(files))

    def question_fields(self) -> list[forms.BoundField]:
        return [f for f in self if f.name in self.asked or f.name in self.traces.fields]

    def questions(self) -> list[tuple[forms.BoundField, list[str]]]:
        return self._with_samples(self.question_fields())

    def column_menus(self) -> list[tuple[str, list[tuple[forms.BoundField, list[str]]]]]:
        """For each file, the columns that need no answer, under a legend."""
        return [
            (
                f"What each column{self._of(name)} holds",
                self._with_samples(f for f in self._settled() if self._is_column(f.name, name)),
            )
            for name in self.readings
        ]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self._settled() if not field.name.startswith("column-")]

    def moves_the_table(self) -> bool:
        return any(self._said(place, self._changes()) for place in PLACES)

    def revised(self) -> Options:
        """What was said before, with each answer that the person has now changed."""
        options, changes, given = self.options, self._changes(), self.cleaned_data
        if self.moves_the_table():
            return replace(options, places=self._places(changes), mapping={})
        passing = [
            f"{self._column(about.file, about.key)}={value}"
            for about, chosen in self._said("passing", given).items()
            for value in (chosen if isinstance(chosen, list) else [chosen])
        ]
        values = {about.key: band for about, band in self._said("value", changes).items()}
        return replace(
            options,
            traces=options.traces | self.traces.answers(given),
            mapping=options.mapping | self._mapping(changes),
            values=options.values | values,
            passing=passing if self.counts["passing"] else options.passing,
            unlabelled=given.get("no_label", options.unlabelled),
            **{name: given[name] for name in PLAIN_ANSWERS if name in given},
        )

    def _places(self, changes: dict[str, Any]) -> dict[str, dict[str, Any]]:
        places = dict(self.options.places)
        for topic in reversed(PLACES):  # another sheet has another header
            for about, answer in self._said(topic, changes).items():
                said = {topic: int(answer) if topic == "header_row" else answer}
                afresh = {"header_row": None} if topic == "sheet" else {}
                places[about.file] = places.get(about.file, {}) | said | afresh
        return places

    def _mapping(self, changes: dict[str, Any]) -> dict[str, str]:
        def by_column(answers: dict[str, Any]) -> dict[str, str]:
            said = self._said("column", answers)
            return {self._column(about.file, about.key): to for about, to in said.items()}

        mapping: dict[str, str] = {}
        for (_, file, wanted), answer in self._said("wanted", changes).items():
            columns = [self._column(file, h) for h in self.readings[file]["candidates"][wanted]]
            if answer == NO_COLUMN:
                mapping = dict.fromkeys(columns, KEEP) | mapping
            else:
                mapping[columns[int(answer)]] = wanted
        mapping |= by_column(changes)
        if self.options.kind != "table":
            return mapping
        # Once one column is mapped to label, no other is guessed, so keep the ones shown.
        kinds = {to.partition(":")[0] for to in mapping.values()} - {KEEP}
        shown = by_column(self.cleaned_data)
        return {h: to for h, to in shown.items() if to.partition(":")[0] in kinds} | mapping

    def _changes(self) -> dict[str, Any]:
        return {n: self.cleaned_data[n] for n in self.changed_data if self.cleaned_data[n]}

    def _said(self, topic: str, answers: dict[str, Any]) -> dict[_Subject, Any]:
        return {
            about: answers[name]
            for name, about in self.subjects.items()
            if about.topic == topic and answers.get(name) not in (None, "", [])
        }

    def _settled(self) -> list[forms.BoundField]:
        return [f for f in self if f.name not in self.asked and f.name not in self.traces.fields]

    def _is_column(self, field: str, file: str) -> bool:
        return field.startswith("column-") and self.subjects[field].file == file

    def _with_samples(
        self, fields: Iterable[forms.BoundField]
    ) -> list[tuple[forms.BoundField, list[str]]]:
        return [(field, self.samples.get(field.name, [])) for field in fields]

    def _column(self, file: str, heading: str) -> str:
        return f"{file}:{heading}" if len(self.readings) > 1 else heading

    def _of(self, file: str) -> str:
        return f" in {file}" if len(self.readings) > 1 else ""

    def _add(self, about: _Subject, field: forms.Field, *, is_asked: bool) -> str:
        place = self.counts[about.topic]
        self.counts[about.topic] += 1
        name = about.topic if about.topic in PLACES and not place else f"{about.topic}-{place}"
        self.fields[name], self.subjects[name] = field, about
        if is_asked:
            self.asked.add(name)
        return name

    def _add_menu(
        self, about: _Subject, label: str, choices: list[tuple[str, str]], now: str
    ) -> str:
        menu = forms.ChoiceField(
            label=label,
            choices=choices if now in dict(choices) else [("", "Choose…"), *choices],
            initial=now,
            required=False,
        )
        return self._add(about, menu, is_asked=not now)

    def _add_places(self, name: str, file: FileReading) -> None:
        def add(topic: str, label: str, choices: list[tuple[str, str]], now: str) -> None:
            self._add_menu(_Subject(topic, name, ""), label + self._of(name), choices, now)

        if len(file["sheets"]) > 1:
            add("sheet", "Sheet", _as_is(file["sheets"]), file["sheet"])
        if len(file["lists"]) > 1:
            add("rows", "The list with the rows", _as_is(file["lists"]), file["rows_key"])
        if top := file["top_rows"]:
            rows = [(str(row["number"]), f"Row {row['number']}: {row['text']}") for row in top]
            add("header_row", "Header", rows, str(file["header_row"] or ""))

    def _add_wanted(self, name: str, file: FileReading) -> None:
        for wanted, headings in file["candidates"].items():
            choices = [
                (str(place), f"{_brief(heading)}: {' · '.join(_samples(file, heading)[:2])}")
                for place, heading in enumerate(headings)
            ]
            if choices:
                choices += [(NO_COLUMN, "None of these")] * (wanted in ("input", "actual_output"))
                label = f"Which column{self._of(name)} holds {WANTED[wanted]}?"
                self._add_menu(_Subject("wanted", name, wanted), label, choices, "")

    def _add_columns(self, name: str, file: FileReading, criteria: list[str]) -> None:
        for column in file["columns"]:
            heading, now = column["heading"], column["read_as"]
            label = (
                _brief(heading) if now else f"What does “{_brief(heading)}”{self._of(name)} hold?"
            )
            meanings = meanings_for(self.options.kind, column, criteria)
            field = self._add_menu(_Subject("column", name, heading), label, meanings, now)
            self.fields[field].help_text = plain_question(file["questions"].get(heading, ""))
            self.samples[field] = _samples(file, heading)

    def _add_values(self, name: str, file: FileReading, bands: list[str]) -> None:
        meanings = _as_is(["user", "assistant"] if file["roles"] else bands)
        for value in (*file["values"], *file["roles"]):
            about = _Subject("value", name, value["text"])
            if not any(s.topic == "value" and s.key == about.key for s in self.subjects.values()):
                self._add_menu(about, f"{_brief(about.key)} means", meanings, value["band"])
        for heading, column in file["ratings"].items():
            field = _passing_field(f"“{_brief(heading)}”{self._of(name)}", column)
            self._add(_Subject("passing", name, heading), field, is_asked=column["passing"] is None)

    def _add_about_all(self, files: list[FileReading]) -> None:
        options = self.options
        if options.kind == "table":
            self._add_no_label(files)
        for name, label, is_asked in [
            ("reviewer", "Who gave these labels?", any(f["lacks_reviewer"] for f in files)),
            (
                "scale",
                "The worst and the best score, such as 1-5",
                any(f["lacks_scale"] for f in files),
            ),
        ]:
            if (now := getattr(options, name)) or is_asked:
                self.fields[name] = forms.CharField(
                    label=label, initial=now, required=False, max_length=50
                )
                self.asked |= {name} if is_asked else set()
        if (can_skip := any(file["can_skip"] for file in files)) or options.skip_invalid:
            self.fields["skip_invalid"] = forms.BooleanField(
                label="Leave the unusable rows out", required=False, initial=options.skip_invalid
            )
            self.samples["skip_invalid"] = [line for file in files for line in file["unusable"]]
            self.asked |= {"skip_invalid"} if can_skip else set()

    def _add_no_label(self, files: list[FileReading]) -> None:
        """Offered only where a column has more than two words."""
        said = list(dict.fromkeys(value for file in files for value in file["unlabelled"]))
        words = [
            (value, column["passing"] is None)
            for file in files
            for column in file["ratings"].values()
            for value in column["values"]
            if column["values"][2:] and as_number(value) is None
        ]
        if offered := list(dict.fromkeys([*said, *(word for word, _ in words)])):
            self.fields["no_label"] = forms.MultipleChoiceField(
                label="Which values, if any, are neither good nor bad?",
                choices=_as_is(offered),
                initial=said,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
            self.asked |= {"no_label" for _, is_open in words if is_open}


def _brief(text: str) -> str:
    return Truncator(" ".join(text.split())).chars(60)


def _samples(file: FileReading, heading: str) -> list[str]:
    return [_brief(cell) or "(empty)" for cell in file["samples"].get(heading, [])]


def _passing_field(name: str, column: RatingColumn) -> forms.Field:
    values, passing = column["values"], column["passing"] or []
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
