"""What a judge's YAML says."""

from typing import Annotated, Any, Literal, Self

import regex
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FiniteFloat,
    StringConstraints,
    model_validator,
)

from goldsmith_core.yaml_definitions import as_yaml
from labeling.rubrics.spec import Example, Text, Texts, YamlModel
from metrics.judge.engine.verdicts import can_be_told_apart
from metrics.judge.engine.vetoes import Veto
from metrics.judge.graphs import Graph

ID = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$"
BUILT_IN = ("geval", "faithfulness", "answer_relevancy", "dag")
MOST_EXAMPLES = 20
LONGEST_PROMPT = 100_000
HOW_TO_READ = {"choices", "scale", "json_field"}
ONLY_GEVAL = {"steps", "criteria", "strict", "examples", "reads_rubric"}
# `regex` writes a counted repeat out in full as it compiles, which no timeout covers.
MOST_COPIES = 100_000


def _as_sentences(steps: Any) -> Any:
    """YAML reads the unquoted step `Check this: that` as a key and a value."""
    if not isinstance(steps, list):
        return steps
    return [
        ": ".join(map(str, *step.items())) if isinstance(step, dict) and len(step) == 1 else step
        for step in steps
        if step != ""
    ]


def _compiles(veto: Veto) -> Veto:
    pattern, copies = veto.must_match or veto.must_not_match or "", 1
    for count in regex.findall(r"\{\s*(\d+)", pattern):
        copies *= max(int(count), 1)
    if copies > MOST_COPIES:
        raise ValueError(f"the pattern's counts in {{…}} multiply to more than {MOST_COPIES:,}")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"{pattern} is not a valid pattern: {error}") from None
    return veto


Word = BeforeValidator(lambda text: text.strip().lower() if isinstance(text, str) else text)


AsWritten = Annotated[
    str, StringConstraints(strip_whitespace=False, min_length=1, max_length=LONGEST_PROMPT)
]
Choices = dict[Annotated[str, Field(max_length=100)], Annotated[float, Field(ge=0, le=1)]]


class PromptMessage(YamlModel):
    role: Annotated[Literal["system", "user", "assistant"], Word]
    content: AsWritten


def _as_messages(prompt: Any) -> Any:
    if isinstance(prompt, dict):
        raise ValueError("it is one text, in quotes or after |, or a list of {role, content}")
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt


def _with_scores(choices: Any) -> Any:
    if not isinstance(choices, dict):
        raise ValueError("give each its score from 0 to 1, as in {PASS: 1, FAIL: 0}")
    return choices


class Panel(YamlModel):
    judges: Texts = Field(min_length=1, max_length=9)
    repeats: int = Field(1, ge=1, le=9)
    aggregate: Annotated[Literal["median", "majority", "all"], Word]


class JudgeSpec(YamlModel):
    id: str = Field(pattern=ID)
    rubric: str = Field(min_length=1, max_length=70)
    policy: str = Field("", max_length=60)
    metric: Annotated[str, Word] = Field("geval", max_length=60)
    prompt: Annotated[list[PromptMessage], BeforeValidator(_as_messages)] = Field(
        [], max_length=100
    )
    choices: Annotated[Choices, BeforeValidator(_with_scores)] = Field({}, max_length=50)
    scale: tuple[FiniteFloat, FiniteFloat] | None = None  # the worst number and the best
    json_field: str = Field("", max_length=200)
    strict: bool = False
    criteria: Text = ""
    steps: Annotated[Texts, BeforeValidator(_as_sentences)] = []
    examples: list[Example] = Field([], max_length=MOST_EXAMPLES)
    reads_rubric: bool | None = None  # true if unset
    dag: Graph | None = None
    vetoes: list[Annotated[Veto, AfterValidator(_compiles)]] = Field([], max_length=20)
    panel: Panel | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_graph_names_its_metric(cls, data: Any) -> Any:
        return {"metric": "dag"} | data if isinstance(data, dict) and data.get("dag") else data

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = set(self.as_data()) - {"id", "rubric"}
        if self.panel:
            _refuse(given - {"panel"}, "a panel takes that from its judges")
        elif self.prompt:
            _refuse(given & {*ONLY_GEVAL, "metric", "dag"}, "a prompt is sent as it is written")
            self._check_prompt()
        elif self.metric == "geval":
            _refuse(given & HOW_TO_READ, "that goes with a prompt")
            _refuse(given & {"dag"}, "it needs metric: dag")
            if bool(self.steps) == bool(self.criteria):
                raise ValueError("give a prompt, or either steps or criteria, and not both")
        else:
            _refuse(given & ONLY_GEVAL, "only GEval reads that")
            if (self.metric == "dag") != bool(self.dag):
                raise ValueError("metric: dag and the key dag go together")
        if self.choices and self.scale:
            raise ValueError("give either choices or a scale, and not both")
        if self.scale and self.scale[0] == self.scale[1]:
            raise ValueError("a scale is its worst number and its best, as in [1, 5]")
        if self.choices and len(set(self.choices.values())) < 2:
            raise ValueError("give choices with two or more scores, as in {PASS: 1, FAIL: 0}")
        if not can_be_told_apart(list(self.choices)):
            raise ValueError("choices must differ in more than letter case and punctuation")
        return self

    def _check_prompt(self) -> None:
        if not (self.choices or self.scale):
            raise ValueError(
                "say how to read the reply, as in choices: {PASS: 1, FAIL: 0} or scale: [1, 5]"
            )
        roles = [message.role for message in self.prompt]
        if "system" in roles[1:] or roles[-1] != "user":
            raise ValueError(
                "only the first message can be the system's, and the last is the user's"
            )

    @property
    def kind(self) -> str:
        return "panel" if self.panel else "prompt" if self.prompt else self.metric

    def as_data(self) -> dict[str, Any]:
        data = self.model_dump(mode="json", exclude_defaults=True)
        return data | ({"prompt": self.prompt[0].content} if len(self.prompt) == 1 else {})

    def as_yaml(self) -> str:
        return as_yaml(self.as_data())


def _refuse(keys: set[str], why: str) -> None:
    if keys:
        raise ValueError(f"leave out {', '.join(sorted(keys))}: {why}")
