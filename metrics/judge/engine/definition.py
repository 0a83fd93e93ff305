"""All that can change a score, as plain data with a hash."""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_serializer

from .failures import ErrorCause, Unscored
from .hashing import digest
from .vetoes import Veto

Provider = Literal["openai", "azure", "anthropic", "gemini", "ollama"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Sends(Frozen):
    """What a request holds beside the prompt."""

    temperature: bool
    top_logprobs: int = 0
    structured: bool = False  # a schema for the reply


class Model(Frozen):
    provider: Provider | Literal["none"]  # a function has none
    name: str
    base_url: str = ""
    temperature: float = 0.0
    api_version: str = ""
    sends: Sends | None = None  # None: what this version of DeepEval sends for this name
    reasoning_effort: str | None = None
    max_tokens: int | None = None  # of a reply, thinking included
    headers: dict[str, str] | None = None
    header_envs: dict[str, str] | None = None  # by header, the variable that holds its value

    @model_serializer(mode="wrap")
    def _without_unset(self, serialize: Any) -> dict[str, Any]:
        """Leave out what is None, so that a new setting changes no stored hash."""
        return {name: value for name, value in serialize(self).items() if value is not None}


class ScoreBand(Frozen):
    scores: tuple[int, int]
    outcome: str


class Message(Frozen):
    role: Literal["system", "user", "assistant"]
    content: str


class Plugin(Frozen):
    """A team's metric or function: `package.module:name`, and a digest of that module's source."""

    path: str
    digest: str


Metric = Literal["geval", "prompt", "function", "faithfulness", "answer_relevancy", "dag", "plugin"]
OWN_JUDGES_PARTS = ("prompt", "arguments", "choices", "scale", "json_field")


class JudgeDefinition(Frozen):
    name: str
    metric: Metric = "geval"
    model: Model
    fields: list[str]
    # What is shown of each turn of a conversation, beside its role and content.
    turn_fields: list[str] = []
    steps: list[str] = []
    bands: list[ScoreBand] = []
    strict: bool = False
    vetoes: list[Veto] = []
    dag: dict[str, Any] | None = None
    plugin: Plugin | None = None
    prompt: list[Message] | None = None
    arguments: dict[str, str] | None = None  # for each of a function's parameters, the field
    choices: dict[str, float] | None = None
    scale: tuple[float, float] | None = None  # the worst number and the best
    json_field: str | None = None
    deepeval: str

    @model_serializer(mode="wrap")
    def _without_unset(self, serialize: Any) -> dict[str, Any]:
        """The parts of a prompt or a function are in no other judge's hash."""
        parts = serialize(self).items()
        return {k: v for k, v in parts if v is not None or k not in OWN_JUDGES_PARTS}

    @property
    def conversational(self) -> bool:
        return "turns" in self.fields

    @property
    def top_score(self) -> int:
        """GEval's strict prompt asks for 0 or 1; every other prompt for 0 to 10."""
        return 1 if self.strict and not self.conversational else 10


def describe_plugin(path: str) -> Plugin:
    source = inspect.getsource(pkgutil.resolve_name(path.partition(":")[0]))
    return Plugin(path=path, digest=digest(source))


@functools.cache
def load_plugin(plugin: Plugin) -> Callable[..., Any]:
    if describe_plugin(plugin.path) != plugin:
        raise Unscored(
            ErrorCause.BAD_DEFINITION, f"{plugin.path} has changed since it was registered"
        )
    return pkgutil.resolve_name(plugin.path)
