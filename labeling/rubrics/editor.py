"""The rubric editor's fields, to and from a definition."""

from typing import Any

from django import forms

from accounts.models import Project
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import validated, write_definition
from labeling.cases.content import ESSENTIAL, FIELDS, evidence_in
from labeling.cases.ordering import in_order
from labeling.models.cases import Case
from labeling.rubrics.spec import RubricData, RubricSpec

MOST_BANDS = 11
MOST_EXAMPLES = 50
SPARE_EXAMPLES = 5  # empty rows; each preview adds more
CASES_READ = 200  # at each end of the project, for a new rubric's fields
TEXTS = ("id", "name", "construct", "owner", "failure_mode", "decision")
STARTER: RubricData = {
    "fields": ["input", "actual_output"],
    "acceptable_from": 6,
    "bands": [
        {"name": "wrong", "scores": [0, 2]},
        {"name": "weak", "scores": [3, 5]},
        {"name": "good", "scores": [6, 8]},
        {"name": "excellent", "scores": [9, 10]},
    ],
}


def starter_for(project: Project) -> RubricData:
    """A new rubric, which shows all that the project's cases have."""
    oldest = in_order(Case, project).filter(erased_at=None).values_list("content", flat=True)
    ends = (oldest[:CASES_READ], oldest.reverse()[:CASES_READ])
    fields, optional = evidence_in(content for end in ends for content in end.iterator(20))
    return STARTER | {"fields": fields, "optional": optional} if fields else STARTER


class Lines(forms.CharField):
    def __init__(self, *, required: bool = False, **options: Any) -> None:
        widget = forms.Textarea({"rows": 2, "dir": "auto"})
        super().__init__(widget=widget, required=required, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class RubricForm(forms.Form):
    name = forms.CharField(max_length=150)
    id = forms.SlugField(
        max_length=60, help_text="For files and commands, such as support-replies."
    )
    construct = Lines(
        required=True,
        label="Question",
        help_text="The one question that reviewers and judge answer.",
    )
    excludes = Lines(label="What not to judge", help_text="One a line, such as tone or length.")
    shown = forms.MultipleChoiceField(
        label="Fields that reviewers and judge see",
        choices=list(FIELDS.items()),
        widget=forms.CheckboxSelectMultiple,
    )
    optional = forms.MultipleChoiceField(
        required=False,
        label="Fields that a case may lack",
        choices=[(name, label) for name, label in FIELDS.items() if name not in ESSENTIAL],
        widget=forms.CheckboxSelectMultiple,
        help_text="Without a tick, a case that lacks the field is not labelled or judged.",
    )
    acceptable_from = forms.IntegerField(help_text="The first score of the lowest acceptable band.")
    owner = forms.CharField(required=False)
    failure_mode = Lines(help_text="What goes wrong when an answer fails.")
    decision = Lines(help_text="What the team decides with this measure.")
    limitations = Lines()


class BandForm(forms.Form):
    name = forms.CharField(required=False)
    first = forms.IntegerField(required=False, label="From")
    last = forms.IntegerField(required=False, label="To")
    description = Lines()


class ExampleForm(forms.Form):
    case = forms.CharField(required=False, label="A case's id")
    band = forms.CharField(required=False)
    text = Lines(label="Or the example, written out")
    why = Lines()
    # The fields of an example that was written out in YAML.
    content = forms.JSONField(required=False, widget=forms.HiddenInput)
    remove = forms.BooleanField(required=False)


class Editor:
    """One form for the rubric, and a row of its own for each band and example."""

    def __init__(self, data: Any, start: RubricData) -> None:
        self.start = start
        self.form = RubricForm(data, initial=_initial(start))
        bands = [b | {"first": b["scores"][0], "last": b["scores"][1]} for b in start["bands"]]
        self.bands = _rows(BandForm, "band", data, bands, MOST_BANDS)
        examples = [
            example | {"content": {k: v for k, v in example.items() if k in FIELDS} or None}
            for example in start.get("examples", [])
        ]
        sent = sum(f"example{n}-why" in data for n in range(MOST_EXAMPLES)) if data else 0
        rows = _rows(ExampleForm, "example", data, examples, sent or len(examples))
        self.examples_used = max((n for n, row in enumerate(rows, 1) if _is_used(row)), default=0)
        count = min(self.examples_used + SPARE_EXAMPLES, MOST_EXAMPLES)
        self.examples = _rows(ExampleForm, "example", data, examples, count)

    def spec(self) -> RubricSpec:
        if not all(form.is_valid() for form in (self.form, *self.bands, *self.examples)):
            raise Refused("Correct the fields that are marked below.")
        data = self._data()
        for number, band in enumerate(data["bands"], 1):
            if not band["name"] or not band["description"] or "" in band["scores"]:
                name = band["name"] or f"in row {number}"
                raise Refused(f"The band {name} needs a name, both scores and a description.")
        return validated(RubricSpec, data)

    def as_yaml(self) -> str:
        """What was typed, even if it is no valid rubric yet."""
        try:
            return self.spec().as_yaml()
        except Refused:
            return write_definition(self._data())

    def _data(self) -> RubricData:
        given = _typed(self.form)
        data = {name: given[name] for name in (*TEXTS, "acceptable_from")}
        old = self.start["fields"]
        data["fields"] = old if set(old) == set(given["shown"]) else given["shown"]
        optional = dict.fromkeys([*self.start.get("optional", []), *given["optional"]])
        data["optional"] = [f for f in optional if f in given["optional"] and f in data["fields"]]
        data["excludes"] = [line for line in given["excludes"].split("\n") if line.strip()]
        data["limitations"] = given["limitations"]
        for name in ("excludes", "limitations"):  # unless edited, these keep their YAML form
            if name in self.start and name not in self.form.changed_data:
                data[name] = self.start[name]
        bands = map(_typed, self.bands)
        data["bands"] = [_band(row) for row in bands if row["name"] or row["description"]]
        examples = map(_typed, self.examples)
        data["examples"] = [_example(r) for r in examples if any(r.values()) and not r["remove"]]
        return data


def _typed(form: forms.Form) -> dict[str, Any]:
    """Each field's clean value or, where it has none, its text."""
    form.is_valid()
    values = {name: form.cleaned_data.get(name, form[name].value()) for name in form.fields}
    return {name: "" if value is None else value for name, value in values.items()}


def _is_used(example: forms.Form) -> bool:
    return any(_typed(example).values() if example.is_bound else example.initial.values())


def _rows(
    form: type[forms.Form], prefix: str, data: Any, initial: list[dict[str, Any]], count: int
) -> list[forms.Form]:
    padded = [*initial, *[{}] * count][:count]
    return [form(data, prefix=f"{prefix}{n}", initial=row) for n, row in enumerate(padded)]


def _initial(start: RubricData) -> dict[str, object]:
    lists = {name: start.get(name, "") for name in ("excludes", "limitations")}
    lines = {name: "\n".join(v) if isinstance(v, list) else v for name, v in lists.items()}
    return start | lines | {"shown": start["fields"]}


def _band(row: dict[str, Any]) -> dict[str, object]:
    scores = [row["first"], row["last"]]
    return {"name": row["name"], "scores": scores, "description": row["description"]}


def _example(row: dict[str, Any]) -> dict[str, object]:
    content = row["content"] if isinstance(row["content"], dict) else {}
    return content | {name: row[name] for name in ("case", "band", "text", "why") if row[name]}
