"""Finds the JSON object in a model's reply.

Models write thoughts before it, remarks after it, and raw quotation marks or line breaks inside
it. All that can be read. A reply that was cut off, or that holds two answers, cannot: closing
`{"score": 1` would turn a 10 into a 1.
"""

import json
import re
from typing import Any

from .failures import ErrorCause, Unscored

OPENING = re.compile(r"""\{\s*["'][\w -]+["']\s*:""")
# A closing brace that follows a whole value.
CLOSING = re.compile(r"""(?:["'\d\]}]|true|false|null)\s*(?:,\s*)?(?=\})""")
SCORE_KEY = re.compile(r"""(?<!\\)["']score["']\s*:\s*""")
WHOLE_SCORE = re.compile(r"""(["']?)(-?\d+(?:\.\d+)?)\1\s*(?:,\s*["']\w+["']\s*:|,?\s*\}$)""")
LONGEST_REPAIR = 20_000  # characters


def json_in(text: str) -> dict[str, Any]:
    answer = _without_thoughts(text)
    if opening := OPENING.search(answer):
        start = opening.start()
        data, end = _parsed(answer, start) or _repaired(answer, start)
        outside = _compact(answer[:start] + answer[end:])
        is_inner = answer.count("{", 0, start) > answer.count("}", 0, start)
        if data and not is_inner and not any(f'"{key}":' in outside for key in data):
            return data
    raise Unscored(ErrorCause.BROKEN_JSON, text)


def _without_thoughts(text: str) -> str:
    """Some chat templates write the opening tag themselves, so only the closing one is sure."""
    if text.lstrip().startswith(("{", "```")):
        return text
    parts = re.split(r"</think(?:ing)?>", text, maxsplit=1)
    return "" if len(parts) == 1 and text.lstrip().startswith("<think") else parts[-1]


def _compact(text: str) -> str:
    return "".join(text.replace("'", '"').split())


def _parsed(text: str, start: int) -> tuple[dict[str, Any], int] | None:
    try:
        return json.JSONDecoder(strict=False, object_pairs_hook=_with_one_score).raw_decode(
            text, start
        )
    except (ValueError, RecursionError):
        return None


def _with_one_score(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {} if len({repr(value) for key, value in pairs if key == "score"}) > 1 else dict(pairs)


def _repaired(text: str, start: int) -> tuple[dict[str, Any], int]:
    """The object and where it ends; an empty one if there is no whole object with one score."""
    text = text[: start + LONGEST_REPAIR]
    scores = [key.end() for key in SCORE_KEY.finditer(text, start)]
    ends = (closing.end() + 1 for closing in CLOSING.finditer(text, max([start, *scores])))
    end = next((e for e in ends if text.count("{", start, e) <= text.count("}", start, e)), 0)
    # The score is taken as it is written: a repair must not make one of "7 or 8".
    score = WHOLE_SCORE.match(text[:end], scores[0]) if len(scores) == 1 else None
    if not end or (scores and not score):
        return {}, end
    try:
        import json_repair  # DeepEval does not bring it, and a sound reply does not need it
    except ImportError:
        advice = "install the release's judge-requirements.txt"
        raise Unscored(ErrorCause.BAD_DEFINITION, f"json-repair is missing: {advice}") from None
    try:
        data = json_repair.loads(text[start:end])
    except (ValueError, RecursionError):
        return {}, end
    if not isinstance(data, dict):
        return {}, end
    return data | ({"score": float(score[2])} if score else {}), end
