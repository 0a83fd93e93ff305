"""Reading and writing the YAML in which rubrics and judges are defined."""

from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from goldsmith_core.errors import Refused

MOST_BYTES = 500_000
DEEPEST = 20
NO_COLON = "no colon"  # tags the value that YAML supplies for `b` in `{a: 1, b}`

Spec = TypeVar("Spec", bound=BaseModel)


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so a band called `no` or `007` keeps its name."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        line = self.get_mark().line + 1
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError(f"line {line}: aliases (*name) are not read; write the text out")
        if self.depth >= DEEPEST:
            raise yaml.YAMLError(f"line {line}: nested more than {DEEPEST} levels deep")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def parse_flow_mapping_empty_value(self) -> Any:
        event = super().parse_flow_mapping_empty_value()
        event.tag = NO_COLON
        return event

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        given = _commas_rejoined(node.value)
        for key, _ in given:
            if (name := str(key.value).casefold()) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
            seen.add(name)
        pairs = [(k, v) for k, v in given if v.tag == NO_COLON or not self._is_null(v)]
        return super().construct_mapping(yaml.MappingNode(node.tag, pairs), deep)

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        # Only an escape can spell these, and no database stores them.
        if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text):
            raise yaml.YAMLError(f"line {node.start_mark.line + 1}: an escape that is no character")
        return text

    @staticmethod
    def _is_null(node: Any) -> bool:
        return _is_plain(node) and node.value in ("", "~", "null")


def _is_plain(node: Any) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _commas_rejoined(pairs: list[Any]) -> list[Any]:
    """In `{description: Wrong, or late}`, YAML ends the text at the comma and takes the rest for a
    key. No key of a definition stands alone, so the rest belongs to the text."""
    joined: list[Any] = []
    for key, value in pairs:
        text = joined[-1][1] if joined else None
        if value.tag == NO_COLON and text and _is_plain(text) and text.value and _is_plain(key):
            comma = "," if key.start_mark.index == text.end_mark.index + 1 else ", "
            text.value, text.end_mark = f"{text.value}{comma}{key.value}", key.end_mark
        else:
            joined.append((key, value))
    return joined


def read_definition(source: bytes | str, name: str) -> dict[str, Any]:
    """The mapping in a YAML (or JSON) file, with all scalars as text and empty keys left out."""
    if len(source) > MOST_BYTES:
        raise Refused(f"{name} is over the limit of {MOST_BYTES // 1000} kB for a definition.")
    try:
        data = yaml.load(source, _TextLoader)
    except yaml.reader.ReaderError as error:
        raise Refused(
            f"{name}: {error.reason} at position {error.position}. Save it as UTF-8 text."
        ) from None
    except yaml.MarkedYAMLError as error:
        where = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Refused(f"{name}{where} is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise Refused(f"{name} {error}.") from None
    if not isinstance(data, dict):
        raise Refused(f"{name} must hold keys and values, such as `id: my-name`.")
    return data


class _Writer(yaml.SafeDumper):
    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        short = all(isinstance(item, int | str) and len(str(item)) < 20 for item in sequence)
        return super().represent_sequence(tag, sequence, short)


def write_definition(data: dict[str, object]) -> str:
    """One value a line, however long, so that a diff shows what changed and nothing else."""
    return yaml.dump(data, Dumper=_Writer, sort_keys=False, allow_unicode=True, width=MOST_BYTES)


def as_yaml(data: Any, width: int = 100) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=width)


def validated(spec: type[Spec], data: Any, name: str = "") -> Spec:
    """Check a definition, and refuse it with everything that is wrong, in plain words."""
    try:
        return spec.model_validate(data)
    except ValidationError as error:
        problems = "; ".join(_plainly(problem) for problem in error.errors()[:10])
        raise Refused(f"{name}: {problems}." if name else f"{problems}.") from None


def _plainly(problem: Any) -> str:
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    if problem["type"] == "missing":
        return f"{place} is missing"
    if problem["type"] == "extra_forbidden":
        return f"{place} is not a known key (in a {{…}} line, quote text that holds a comma)"
    if problem["type"] == "string_pattern_mismatch":  # only ids have a pattern
        return (
            f"{place} takes up to 60 of A–Z, a–z, 0–9, - and _, and starts with a letter or digit"
        )
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
