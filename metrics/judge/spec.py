"""What a judge's YAML says."""

from typing import Annotated, Any, Literal, Self

import regex
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from goldsmith_core.yaml_definitions import as_yaml
from labeling.rubrics.spec import Example, Text, Texts, YamlModel
from metrics.judge.engine.vetoes import Veto
from metrics.judge.graphs import Graph

ID = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$"
BUILT_IN = ("geval", "faithfulness", "answer_relevancy", "dag")
MOST_EXAMPLES = 20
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


class Panel(YamlModel):
    judges: Texts = Field(min_length=1, max_length=9)
    repeats: int = Field(1, ge=1, le=9)
    aggregate: Annotated[Literal["median", "majority", "all"], Word]


class JudgeSpec(YamlModel):
    id: str = Field(pattern=ID)
    rubric: str = Field(min_length=1, max_length=70)
    policy: str = Field("", max_length=60)
    metric: Annotated[str, Word] = Field("geval", max_length=60)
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
        elif self.metric == "geval":
            _refuse(given & {"dag"}, "it needs metric: dag")
            if bool(self.steps) == bool(self.criteria):
                raise ValueError("give either steps or criteria, and not both")
        else:
            _refuse(given & ONLY_GEVAL, "only GEval reads that")
            if (self.metric == "dag") != bool(self.dag):
                raise ValueError("metric: dag and the key dag go together")
        return self

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def as_yaml(self) -> str:
        return as_yaml(self.as_data())


def _refuse(keys: set[str], why: str) -> None:
    if keys:
        raise ValueError(f"leave out {', '.join(sorted(keys))}: {why}")
