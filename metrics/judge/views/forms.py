"""The forms of the judge pages. Ranges are checked by the operations, which the API shares."""

from textwrap import indent
from typing import Any

from django import forms
from django.http import HttpRequest

from accounts.models import Project
from goldsmith_core.errors import Refused
from goldsmith_core.web.pages import cleaned
from goldsmith_core.web.versions import in_words
from goldsmith_core.yaml_definitions import MOST_BYTES, as_yaml, read_definition, validated
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import find_rubric, latest_rubrics
from metrics.calibration.scores.run_plans import scope_for
from metrics.diagnostics.probes import USUAL_SAMPLE
from metrics.judge.judges import read_judge_for, usual_id
from metrics.judge.models import Judge, Policy
from metrics.judge.spec import JudgeSpec
from metrics.runs.runs import Scope

YAML_LISTS = ("vetoes", "examples")


def lines(rows: int, **attributes: str) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows, **attributes})


def _choices(names: Any) -> list[tuple[str, str]]:
    return [(name, name) for name in dict.fromkeys(filter(None, names))]


def suggested_for(rubric: Rubric) -> dict[str, str]:
    """A new judge's id and criteria."""
    ignored = f" Ignore {', '.join(rubric.spec.excludes)}." if rubric.spec.excludes else ""
    return {"id": usual_id(rubric), "criteria": rubric.spec.question + ignored}


class JudgeForm(forms.Form):
    id = forms.CharField(
        required=False,
        max_length=60,
        help_text="Leave it empty to name it after the rubric. An id in use gets a new version.",
    )
    rubric = forms.ChoiceField()
    policy = forms.ChoiceField(label="Model")

    def __init__(self, data: Any, project: Project, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.project = project
        rubrics = _choices([*map(str, latest_rubrics(project)), initial.get("rubric")])
        menus = {
            "rubric": [(name, in_words(name)) for name, _ in rubrics],
            "policy": _choices(Policy.objects.order_by("name").values_list("name", flat=True)),
        }
        for field, choices in menus.items():
            self.fields[field].choices = choices  # type: ignore[attr-defined]

    def typed_steps(self) -> list[str]:
        return [line for line in self.data.get("steps", "").splitlines() if line.strip()]


class GEvalForm(JudgeForm):
    criteria = forms.CharField(
        required=False,
        widget=lines(3),
        help_text="The model drafts steps from these, once, or from the rubric's question if you "
        "write none. The judge gets the steps, not the criteria.",
    )
    steps = forms.CharField(required=False, widget=lines(8), help_text="One a line.")
    strict = forms.BooleanField(required=False, label="Strict: pass or fail, with no score between")
    vetoes = forms.CharField(
        required=False,
        widget=lines(2, **{"class": "code", "placeholder": "- must_not_contain: guarantee"}),
        help_text="Rules that fail a case without calling the model: must_contain, "
        "must_not_contain, must_match, must_not_match, valid_json: true, "
        "expected_tools_called: true.",
    )

    examples = forms.CharField(
        required=False,
        widget=lines(2, **{"class": "code", "placeholder": "- {case: c12, band: fail, why: …}"}),
        help_text="Tune cases to show the judge, each with its band and the reason. Their groups "
        "are left out of this judge's figures.",
    )

    def __init__(self, data: Any, project: Project, written: dict[str, Any]) -> None:
        texts = {
            "steps": "\n".join(" ".join(step.split()) for step in written.get("steps", [])),
            **{name: as_yaml(written[name]) if written.get(name) else "" for name in YAML_LISTS},
        }
        super().__init__(data, project, written | texts)

    def as_yaml(self) -> str:
        """What was typed, even if it is no valid judge yet."""
        typed = {name: self[name].data or "" for name in ("id", "rubric", "policy")}
        steps, strict = self.typed_steps(), self["strict"].data
        text = as_yaml(typed | ({"strict": True} if strict else {}))
        if criteria := self["criteria"].data:
            # A definition has steps or criteria, so beside steps they become a comment.
            written = as_yaml({"criteria": "\n".join(criteria.splitlines())})
            text += indent(written, "# " if steps else "")
        if steps:
            text += as_yaml({"steps": steps})
        lists = [f"{name}:\n{self[name].data}" for name in YAML_LISTS if self[name].data]
        return text + "\n".join(lists)

    def spec(self, *, drafting: bool) -> JudgeSpec:
        given: dict[str, Any] = self.cleaned_data | {"steps": self.typed_steps()}
        for name, value in suggested_for(find_rubric(self.project, given["rubric"])).items():
            given[name] = given[name] or value
        if not drafting and not given["steps"]:
            raise Refused("Write the steps, or have them drafted.")
        del given["steps" if drafting else "criteria"]
        for name in YAML_LISTS:
            given[name] = read_definition(f"{name}:\n{given[name]}", name.title()).get(name, [])
        return validated(JudgeSpec, given)


class JudgeYamlForm(forms.Form):
    yaml = forms.CharField(
        label="Definition",
        max_length=MOST_BYTES,
        strip=False,
        widget=lines(20, spellcheck="false", **{"class": "code"}),
    )

    def __init__(self, data: Any, project: Project, written: dict[str, Any]) -> None:
        either = {k: v for k, v in written.items() if k != "criteria" or "steps" not in written}
        super().__init__(data, initial={"yaml": as_yaml(either)})
        self.project = project

    def typed_steps(self) -> list[str]:
        return []  # a definition with criteria has none

    def spec(self, *, drafting: bool) -> JudgeSpec:
        return read_judge_for(self.project, self.cleaned_data["yaml"], "The definition")


class FirstJudgeForm(forms.Form):
    rubric = forms.CharField(max_length=70)
    policy = forms.CharField(required=False, max_length=60)


class CostLimitForm(forms.Form):
    budget = forms.FloatField(required=False, label="Budget in dollars (optional)")


class ScopeForm(forms.Form):
    batch = forms.ChoiceField(required=False)
    split = forms.ChoiceField(required=False, choices=[("", "All"), *_choices(Split.values)])
    repeats = forms.IntegerField(required=False, widget=forms.NumberInput({"placeholder": "1"}))
    sample = forms.IntegerField(
        required=False, label="Sample of", widget=forms.NumberInput({"placeholder": "All"})
    )
    labelled = forms.BooleanField(required=False, label="Only cases that have a label")

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data)
        names = project.batches.order_by("name").values_list("name", flat=True)
        self.fields["batch"].choices = [("", "All"), *_choices(names)]  # type: ignore[attr-defined]

    def scope(self, judge: Judge) -> Scope:
        given = cleaned(self)
        given["repeats"] = 1 if given["repeats"] is None else given["repeats"]
        given["batch"] = given["batch"] or None
        return scope_for(judge, **given)


class ViewForm(forms.Form):
    """The query parameters of a report page."""

    threshold = forms.FloatField(required=False)
    against = forms.CharField(required=False, max_length=70)
    part = forms.ChoiceField(
        required=False, choices=_choices(["stability", "bias", "pairs", "compare"])
    )
    cases = forms.BooleanField(required=False)
    sample = forms.IntegerField(required=False)

    def clean_sample(self) -> int:
        sample = self.cleaned_data["sample"]
        return USUAL_SAMPLE if sample is None else sample


class NameForm(forms.Form):
    name = forms.CharField(required=False, max_length=400)


class UnstableRoundForm(forms.Form):
    reviewers = forms.IntegerField(initial=2, label="Reviewers a case")
    again = forms.BooleanField(
        required=False,
        label="Also send labelled cases; they have no verdict until the round ends",
    )


class PairsForm(forms.Form):
    file = forms.FileField(
        help_text="CSV, TSV, xlsx, JSON or JSON Lines, with the rubric's fields and the columns "
        "good and bad in place of the answer. Optional: id, and differs to name what differs."
    )


def view_of(request: HttpRequest) -> dict[str, Any]:
    return cleaned(ViewForm(request.GET))
