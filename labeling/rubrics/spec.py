"""What a rubric says, and the rules that make it usable."""

import re
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import write_definition
from labeling.cases.content import ESSENTIAL, FIELDS, TURN_FIELDS, Content

SEPARATORS = re.compile(r"[\s-]+")


def _key(text: Any) -> Any:
    return SEPARATORS.sub("_", text.strip().lower()) if isinstance(text, str) else text


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _range(value: Any) -> Any:
    """`[3, 5]`, `3-5`, or a single score."""
    ends = re.split(r"\s*[-–]\s*", value) if isinstance(value, str) else value
    ends = [ends] if isinstance(ends, int) else ends
    return [*ends, *ends] if isinstance(ends, list) and len(ends) == 1 else ends


Text = Annotated[str, Field(max_length=20_000)]
Texts = Annotated[list[Text], BeforeValidator(_listed), Field(max_length=100)]
FieldNames = Annotated[list[Annotated[str, BeforeValidator(_key)]], BeforeValidator(_listed)]
RubricData = dict[str, Any]  # a rubric as YAML holds it, perhaps not valid yet
Score = Annotated[int, Field(ge=0, le=10)]
PASS_OR_FAIL = {
    "acceptable_from": 5,
    "bands": [
        {"name": "fail", "scores": [0, 4], "description": "The answer falls short."},
        {"name": "pass", "scores": [5, 10], "description": "The answer is good enough."},
    ],
}


class YamlModel(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, data: Any) -> Any:
        return {_key(k): v for k, v in data.items()} if isinstance(data, dict) else data


class Band(YamlModel):
    name: str = Field(min_length=1, max_length=60)
    scores: Annotated[tuple[Score, Score], BeforeValidator(_range)]
    description: Text = Field(min_length=1)


class Example(YamlModel):
    """A boundary example: one of the project's cases, fields written out, or plain text."""

    band: str = ""
    why: Text = Field("", validation_alias=AliasChoices("why", "reason", "note"))
    case: str = Field("", max_length=400)
    text: Text = ""
    input: Text = ""
    actual_output: Text = ""
    expected_output: Text = ""
    context: Texts = []
    retrieval_context: Texts = []

    @model_validator(mode="before")
    @classmethod
    def _plain_text(cls, data: Any) -> Any:
        return {"text": data} if isinstance(data, str) else data

    @property
    def content(self) -> Content:
        return self.model_dump(include=set(FIELDS), exclude_defaults=True)


class RubricSpec(YamlModel):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$")
    name: str = Field(min_length=1, max_length=150)
    # BaseModel has a method called `construct`, so the attribute takes another name.
    question: Text = Field(alias="construct", min_length=1)
    excludes: Texts = []
    fields: Annotated[FieldNames, Field(min_length=1)]
    optional: FieldNames = []  # of those: the ones that are shown only where a case has them
    acceptable_from: Score
    bands: Annotated[list[Band], Field(min_length=2, max_length=11)]
    owner: Text = ""
    failure_mode: Text = ""
    decision: Text = ""
    limitations: Text | Texts = ""
    examples: list[Example] = Field([], max_length=50)

    @model_validator(mode="before")
    @classmethod
    def _pass_or_fail_by_default(cls, data: Any) -> Any:
        if isinstance(data, dict) and {"bands", "acceptable_from"}.isdisjoint(map(_key, data)):
            return data | PASS_OR_FAIL
        return data

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        self.bands.sort(key=lambda band: band.scores)
        _check_fields(self.fields)
        _check_optional(self)
        _check_bands(self.bands)
        starts = [band.scores[0] for band in self.bands[1:]]
        if self.acceptable_from not in starts:
            raise ValueError(
                f"acceptable_from is {self.acceptable_from}, but must be the first score of a "
                f"band above the lowest: {', '.join(map(str, starts))}"
            )
        for number, example in enumerate(self.examples, 1):
            if example.band and self._named(example.band) is None:
                raise ValueError(f"example {number} has the band {example.band}, which is no band")
        return self

    @property
    def optional_fields(self) -> list[str]:
        """The fields that a case may do without. In a conversation, that is all but its turns."""
        may_lack = TURN_FIELDS if "turns" in self.fields else self.optional
        return [name for name in may_lack if name in self.fields]

    @property
    def required_fields(self) -> list[str]:
        return [name for name in self.fields if name not in self.optional_fields]

    @property
    def pass_line(self) -> int:
        """The position of the lowest acceptable band."""
        return self.band_at(self.acceptable_from)

    def acceptable(self, band: int) -> bool:
        return self.bands[band].scores[0] >= self.acceptable_from

    def name_of(self, band: int | None) -> str | None:
        return None if band is None else self.bands[band].name

    def band_at(self, score: float) -> int:
        """The position of the last band whose first score a 0–10 score reaches."""
        return sum(score >= band.scores[0] for band in self.bands[1:])

    def band_for(self, text: str) -> int:
        """The position of the band with this name, or else with this 0–10 score inside it."""
        if (position := self._named(text)) is not None:
            return position
        if re.fullmatch(r"\s*\d{1,2}([.,]\d+)?\s*", text):
            score = float(text.replace(",", "."))
            # A spreadsheet turns the name 4 into 4.0, which must not become the score 4.
            if (position := self._named(f"{score:g}")) is not None:
                return position
            if score <= 10:
                return self.band_at(score)
        names = ", ".join(band.name for band in self.bands)
        if not text.strip():
            raise Refused(f"Choose a band of {self.id}: {names}.")
        raise Refused(
            f"{text[:80]!r} is not a band of {self.id} ({names}) or a score from 0 to 10."
        )

    def _named(self, name: str) -> int | None:
        names = [_key(band.name) for band in self.bands]
        return names.index(_key(name)) if _key(name) in names else None

    def as_data(self) -> RubricData:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def as_yaml(self) -> str:
        return write_definition(self.as_data())


def _check_fields(fields: list[str]) -> None:
    for name in fields:
        if name not in FIELDS:
            raise ValueError(f"the field {name} is not one of {', '.join(FIELDS)}")
        if fields.count(name) > 1:
            raise ValueError(f"the field {name} is listed twice")
        if "turns" in fields and name not in ("turns", *TURN_FIELDS):
            raise ValueError(f"a conversation (turns) has no {name}")


def _check_optional(spec: RubricSpec) -> None:
    for name in spec.optional:
        if name not in spec.fields:
            raise ValueError(f"{name} is optional, but is not one of the fields")
        if name in ESSENTIAL or spec.optional.count(name) > 1:
            why = "cannot be optional" if name in ESSENTIAL else "is listed twice"
            raise ValueError(f"the field {name} {why}")
    if not spec.required_fields:
        raise ValueError("at least one field must not be optional")


def _check_bands(bands: list[Band]) -> None:
    names = [_key(band.name) for band in bands]
    for band in bands:
        if names.count(_key(band.name)) > 1:
            raise ValueError(f"two bands are called {band.name}")
        if band.scores[0] > band.scores[1]:
            raise ValueError(f"the band {band.name} ends below its first score")
    for lower, upper in pairwise(bands):
        end, start = lower.scores[1], upper.scores[0]
        if start <= end:
            raise ValueError(f"the bands {lower.name} and {upper.name} overlap at {start}")
        if start > end + 1:
            raise ValueError(f"there is a gap at {end + 1}, between {lower.name} and {upper.name}")
    if bands[0].scores[0] != 0:
        raise ValueError(f"there is a gap at 0, below {bands[0].name}")
    if bands[-1].scores[1] != 10:
        raise ValueError(f"there is a gap at 10, above {bands[-1].name}")
