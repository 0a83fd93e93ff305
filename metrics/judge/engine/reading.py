"""Reads a GEval score from a reply. GEval itself checks no range and can weigh the wrong token."""

import json
import math
import re
from typing import Any

from .failures import ErrorCause, Unscored

# Enough to keep any real difference, and few enough that 0.6 is never 0.5999999999999999.
PLACES = 6
NUMBER = re.compile(r"-?\d+(\.\d+)?")
SCORE_KEY = re.compile(r'(?<!\\)"score"\s*:\s*"?')
LEAST_LIKELY = math.log(0.01)


def passes(score: float, threshold: float) -> bool:
    """To as many places as a calibration, whose threshold may lie between two scores."""
    return round(score, 9) >= round(threshold, 9)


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


def weighted_score(stated: float, logprobs: list[dict[str, Any]]) -> float:
    """GEval's mean over the scores that the model weighed, or its own where that is unclear."""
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


def _score_token(logprobs: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Found by its place in the reply: the same digit may stand in the reason too."""
    keys = list(SCORE_KEY.finditer("".join(token["token"] for token in logprobs)))
    if len(keys) != 1:
        return None
    end = 0
    for token in logprobs:
        end += len(token["token"])
        if end > keys[0].end():
            return token
    return None
