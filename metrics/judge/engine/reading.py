"""Reads the JSON object in a model's reply, and the score in it.

Models write thoughts before the object, remarks after it, and raw quotation marks or line breaks
inside it. All that can be read. A reply that was cut off, or that holds two scores, cannot: closing
`{"score": 1` would turn a 10 into a 1. GEval itself checks no range and can weigh the wrong token.
"""

import json
import math
import re
from typing import Any, TypedDict

from .failures import ErrorCause, Unscored

# Enough to keep any real difference, and few enough that 0.6 is never 0.5999999999999999.
PLACES = 6
NUMBER = re.compile(r"-?\d+(\.\d+)?")
PLAIN_SCORE_KEY = re.compile(r'(?<!\\)"score"\s*:\s*"?')
LEAST_LIKELY = math.log(0.01)
OPENING = re.compile(r"""\{\s*["'][\w -]+["']\s*:""")
# A closing brace that follows a whole value.
CLOSING = re.compile(r"""(?:["'\d\]}]|true|false|null)\s*(?:,\s*)?(?=\})""")
SCORE_KEY = re.compile(r"""(?<!\\)["']score["']\s*:\s*""")
WHOLE_SCORE = re.compile(r"""(["']?)(-?\d+(?:\.\d+)?)\1\s*(?:,\s*["']\w+["']\s*:|,?\s*\}$)""")
LONGEST_REPAIR = 20_000  # characters


class Alternative(TypedDict):
    token: str
    logprob: float


class Token(Alternative):
    """One token of a reply, with the tokens that the model might have written in its place."""

    top_logprobs: list[Alternative] | None


def passes(score: float, threshold: float) -> bool:
    """Score ≥ threshold, both rounded to nine places as in a calibration."""
    return round(score, 9) >= round(threshold, 9)


def json_in(text: str, repair: bool = True) -> dict[str, Any]:
    answer = without_thoughts(text)
    if opening := OPENING.search(answer):
        start = opening.start()
        data, end = _parsed(answer, start) or (_repaired(answer, start) if repair else ({}, 0))
        outside = _compact(answer[:start] + answer[end:])
        is_inner = answer.count("{", 0, start) > answer.count("}", 0, start)
        if data and not is_inner and not any(f'"{key}":' in outside for key in data):
            return data
    raise Unscored(ErrorCause.BROKEN_JSON, text)


def without_thoughts(text: str) -> str:
    """Some chat templates write the opening tag themselves, so look only for the closing one."""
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
    # The score is taken as it is written: a repair must not turn "7 or 8" into a number.
    score = WHOLE_SCORE.match(text[:end], scores[0]) if len(scores) == 1 else None
    if not end or (scores and not score):
        return {}, end
    try:
        import json_repair  # not installed with DeepEval, and needed only for broken JSON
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


def stated_score(data: dict[str, Any], top: int, strict: bool) -> float:
    """The number that the model wrote, if it is one that the prompt allowed."""
    if "score" not in data:
        raise Unscored(ErrorCause.BROKEN_JSON, f"no score in {json.dumps(data)}")
    score = data["score"]
    if isinstance(score, str) and NUMBER.fullmatch(score.strip()):
        score = float(score)
    is_number = isinstance(score, int | float) and not isinstance(score, bool)
    if not is_number or not (score in (0, top) if strict else 0 <= score <= top):
        allowed = f"0 or {top}" if strict else f"0 to {top}"
        raise Unscored(ErrorCause.OUT_OF_RANGE, f"asked for {allowed}, got {json.dumps(score)}")
    return float(score)


def weighted_score(stated: float, logprobs: list[Token]) -> float:
    """GEval's probability-weighted mean, or the stated score if the tokens are ambiguous."""
    token = _score_token(logprobs)
    if token is None or token["token"].strip() != f"{stated:g}":
        return stated
    listed = [(other["token"].strip(), other["logprob"]) for other in token["top_logprobs"] or []]
    likely = [
        (int(text), math.exp(logprob))
        for text, logprob in listed
        if text.isdecimal() and int(text) <= 10 and logprob >= LEAST_LIKELY
    ]
    scores = {score for score, _ in likely}
    # Some tokenizers spell 10 as 1 and 0. Beside a higher score, a 1 may be the start of a 10.
    may_be_ten = 1 in scores and stated > 3 and all(text != "10" for text, _ in listed)
    if stated not in scores or may_be_ten:
        return stated
    mean = sum(score * weight for score, weight in likely) / sum(weight for _, weight in likely)
    return round(mean, PLACES)


def _score_token(logprobs: list[Token]) -> Token | None:
    """Found by its place in the reply: the same digit may stand in the reason too."""
    keys = list(PLAIN_SCORE_KEY.finditer("".join(token["token"] for token in logprobs)))
    if len(keys) != 1:
        return None
    end = 0
    for token in logprobs:
        end += len(token["token"])
        if end > keys[0].end():
            return token
    return None
