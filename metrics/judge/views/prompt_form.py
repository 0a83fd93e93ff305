"""The editor's form for a team's own prompt."""

import re
from typing import Any

from django import forms

from accounts.models import Project
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import as_yaml
from metrics.judge.judges import completed
from metrics.judge.spec import LONGEST_PROMPT, JudgeSpec
from metrics.judge.views.forms import JudgeForm, lines

KEYS = {"id", "rubric", "policy", "prompt", "choices", "scale", "json_field"}
USUAL_CHOICES = {"PASS": 1, "FAIL": 0}
EXAMPLE = "Question: {input}\nAnswer: {actual_output}\nIs it right? End with PASS or FAIL."


class PromptForm(JudgeForm):
    prompt = forms.CharField(
        strip=False, max_length=LONGEST_PROMPT, widget=lines(10, placeholder=EXAMPLE)
    )
    choices = forms.CharField(
        required=False,
        label="Verdicts",
        widget=lines(2),
        help_text="The words that your prompt asks for, one a line, each with a score from 0 to 1.",
    )
    system = forms.CharField(
        required=False,
        strip=False,
        max_length=LONGEST_PROMPT,
        label="System message",
        widget=lines(3),
    )
    scale = forms.CharField(
        required=False,
        help_text="If the prompt asks for a number: the worst and then the best, as in 1 to 5. "
        "The verdicts above are then not used.",
    )
    json_field = forms.CharField(
        required=False,
        label="JSON field",
        help_text="If the prompt asks for JSON: the field that holds the verdict or the number.",
    )

    def __init__(self, data: Any, project: Project, written: dict[str, Any]) -> None:
        choices = written.get("choices") or ({} if "scale" in written else USUAL_CHOICES)
        texts = {
            "choices": "\n".join(f"{word}: {score:.15g}" for word, score in choices.items()),
            "scale": " to ".join(f"{end:.15g}" for end in written.get("scale", [])),
        }
        if isinstance(prompt := written.get("prompt"), list):
            texts |= {"system": prompt[0]["content"], "prompt": prompt[-1]["content"]}
        super().__init__(data, project, written | texts)

    @staticmethod
    def can_hold(written: dict[str, Any]) -> bool:
        prompt = written.get("prompt", "")
        roles = [message["role"] for message in prompt] if isinstance(prompt, list) else []
        return KEYS.issuperset(written) and roles in ([], ["system", "user"])

    def as_yaml(self) -> str:
        return as_yaml(self._typed())

    def spec(self, *, drafting: bool) -> JudgeSpec:
        typed = self._typed()
        pairs = self._choices() if "choices" in typed else []
        if len(dict(pairs)) < len(pairs) or not all(word for word, _ in pairs):
            raise Refused("Give each verdict once, on its own line, with its score, as in PASS: 1.")
        return completed(self.project, typed)

    def _typed(self) -> dict[str, Any]:
        """A browser sends each line break as CR LF, which the prompt never had."""
        typed = {name: self.data.get(name, "").replace("\r\n", "\n") for name in self.fields}
        if (system := typed.pop("system")).strip():
            messages = {"system": system, "user": typed["prompt"]}
            typed["prompt"] = [{"role": role, "content": text} for role, text in messages.items()]
        if scale := typed["scale"].strip():
            typed |= {"scale": re.split(r"(?<=\d)\s*(?:to|[-–,])\s*", scale), "choices": ""}
        else:
            typed["choices"] = dict(self._choices())
        return {name: value for name, value in typed.items() if value and str(value).strip()}

    def _choices(self) -> list[tuple[str, str]]:
        parts = (line.rpartition(":") for line in self.data.get("choices", "").splitlines())
        return [(word.strip(), score.strip()) for word, _, score in parts if word or score.strip()]
