"""The forms of the pages for rounds."""

from typing import Any

from django import forms

from accounts.models import Project
from goldsmith_core.web.versions import in_words
from labeling.models.cases import Split
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.rounds.opening import MOST_REVIEWERS
from labeling.rounds.overlap import USUAL_OVERLAP
from labeling.rounds.second_opinions import with_one_opinion
from labeling.rounds.selection import MOST_VALUES, Selection, some_slices
from labeling.rubrics.versions import find_rubric, latest_rubrics
from metrics.judge.judges import find_judge, latest_judges
from metrics.report.planning.previews import RoundRequest


def _offer(form: forms.Form, name: str, choices: list[tuple[str, str]]) -> None:
    field = form.fields[name]
    assert isinstance(field, forms.ChoiceField)
    field.choices = choices


def _rubric_choices(rubrics: list[Rubric]) -> list[tuple[str, str]]:
    return [(str(rubric), f"{rubric.spec.name} ({in_words(str(rubric))})") for rubric in rubrics]


def _judge_choices(project: Project) -> list[tuple[str, str]]:
    return [(judge.slug, in_words(str(judge))) for judge in latest_judges(project)]


class SelectionForm(forms.Form):
    sample = forms.IntegerField(
        required=False, min_value=1, label="Sample size", help_text="Leave it empty for all cases."
    )
    pilot = forms.BooleanField(
        required=False,
        label="This is a pilot",
        help_text="It draws from tune alone, so reworking the rubric never touches held-out cases.",
    )
    split = forms.ChoiceField(
        required=False, choices=[("", "Any"), *((s, s) for s in Split.values)]
    )
    batch = forms.ChoiceField(required=False)
    where = forms.RegexField(
        ".=",
        required=False,
        label="Only cases with",
        help_text="A slice and its value, such as language=en.",
        widget=forms.TextInput({"list": "slices"}),
        error_messages={"invalid": "Write it as slice=value."},
    )
    stratify = forms.ChoiceField(required=False, label="Share the sample equally by")

    first_view: tuple[str, ...] = ("sample",)  # the other fields are under "More options"

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        slices = some_slices(project)
        batches = project.batches.exclude(name="").order_by("name").values_list("name", flat=True)
        self.suggestions = [
            f"{name}={value}" for name in slices for value in slices[name][:MOST_VALUES]
        ]
        _offer(self, "batch", [("", "Any"), *((name, name) for name in batches)])
        _offer(self, "stratify", [("", "Nothing"), *((name, name) for name in slices)])

    @property
    def main_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.first_view]

    @property
    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.first_view]

    @property
    def uses_other_fields(self) -> bool:
        return any(field.value() for field in self.other_fields)

    @property
    def checked(self) -> str:
        """The form's values as text. A preview sends them back, to prove what it showed."""
        return repr(self.cleaned_data)

    def is_as_previewed(self) -> bool:
        return self.data.get("checked") == self.checked

    def selection(self) -> Selection:
        given = self.cleaned_data
        name, _, value = given["where"].partition("=")
        return Selection(
            batch=given["batch"] or None,
            where={name.strip(): value.strip()} if name else {},
            sample=given["sample"],
            stratify=given["stratify"] or None,
            split=given["split"] or None,
            pilot=given.get("pilot", False),
        )


class AdditionForm(SelectionForm):
    pilot = None  # type: ignore[assignment]  # the round is a pilot or not already


class RoundForm(SelectionForm):
    rubrics = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    reviewers = forms.IntegerField(
        min_value=1,
        max_value=MOST_REVIEWERS,
        label="Reviewers a case",
        help_text="With 1, a case gets a second label only at random, or if it is called bad.",
    )
    overlap = forms.FloatField(
        required=False,
        min_value=0,
        max_value=100,
        label="Overlap, %",
        help_text="With one reviewer a case: the random share that gets a second label. "
        f"It is {100 * USUAL_OVERLAP:g} if you leave it empty.",
    )
    aim = forms.ChoiceField(
        required=False,
        label="Aim by a judge's scores",
        help_text="It picks the tune cases that are most likely to show where the judge errs.",
    )
    field_order = ["overlap", "aim"]
    first_view: tuple[str, ...] = ("rubrics", "reviewers", "sample")

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        if self.initial.get("pilot"):
            self.first_view = (*RoundForm.first_view, "pilot")
        # An earlier version stays on offer while it has labels to complete.
        versions = dict.fromkeys([*latest_rubrics(project), *with_one_opinion(project)])
        _offer(self, "rubrics", _rubric_choices(list(versions)))
        _offer(self, "aim", [("", "No"), *_judge_choices(project)])

    def asked(self, project: Project) -> RoundRequest:
        given = self.cleaned_data
        return RoundRequest(
            [find_rubric(project, name) for name in given["rubrics"]],
            self.selection(),
            given["reviewers"],
            overlap=None if given["overlap"] is None else round(given["overlap"] / 100, 12),
            aim=find_judge(project, given["aim"]) if given["aim"] else None,
        )


class SecondOpinionForm(forms.Form):
    sample = forms.IntegerField(
        required=False,
        min_value=1,
        label="How many cases",
        help_text="They are drawn at random. Leave it empty for all.",
    )


class RoundChangeForm(forms.Form):
    state = forms.ChoiceField(required=False, choices=Round.State.choices)
    reviewers = forms.IntegerField(required=False)
    offer_again = forms.BooleanField(required=False)
