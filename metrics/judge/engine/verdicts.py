"""Reads the verdict in a reply to a team's own prompt.

A wrong verdict is far worse than none, so only wordings that are known to state one are read.
Each choice, or each number, is first replaced by one private character, the longest choice first.
So `correct` is never found inside `incorrect` or `partly correct`.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from .failures import ErrorCause, Unscored
from .reading import NUMBER, PLACES, json_in, without_thoughts

Scale = tuple[float, float]  # the worst number and the best

FIRST_MARK, MARK = 0xF0000, "[\U000f0000-\U0010ffff]"
LONGEST_SENTENCE = 1000
DECORATION = re.compile(
    rf"^ *```\w* *$|</?[a-z_]+>|\\(boxed|text\w*)|{MARK}|[*`\"“”„«»#$\[\](){{}}✅❌\ufe0f]"
    r"|(?<!\w)'|'(?!\w)|^ *(?:[-•>] +)+",
    re.MULTILINE,
)
VERDICT = r"verdict|result|conclusion|decision|judge?ment|assessment|evaluation|classification"
SCORE = r"score|rating|grade"
JUDGED = r"answer|response|reply|output|summary|label"
NEGATION = r"not|never|cannot|\w+n't|neither|nor|hardly"
DOUBT = (
    r"if|unless|whether|either|otherwise|except|assuming|maybe|perhaps|might|could|example|options?"
)
SO = r"(?:so|therefore|thus|hence|overall|instead|in conclusion)"
CLAUSE = rf"(?:^|[,;:—–] ?| - |\b(?:{SO}|and|but),? )"
EVERYDAY_WORDS = {"yes", "no", "true", "false"}


def score_in(
    reply: str, choices: Mapping[str, float] | None, scale: Scale | None, json_field: str | None
) -> float:
    """The score from 0 to 1 that the reply states. Raises `Unscored` if it is unclear."""
    if json_field:
        return score_of(_field_of(reply, json_field), choices, scale, reply)
    answer = without_thoughts(reply)
    is_not_prose = re.search(r'\{\s*"[^"\n]*"\s*:|</?think', answer)
    verdict = None if is_not_prose else _Text(answer, choices, scale).verdict()
    return score_of(verdict, choices, scale, reply)


def score_of(
    verdict: Any, choices: Mapping[str, float] | None, scale: Scale | None, reply: str
) -> float:
    """The score of a value that is to be nothing but a choice, or a number on the scale."""
    if isinstance(verdict, float) and verdict.is_integer():
        verdict = int(verdict)
    said = _plain(verdict if isinstance(verdict, str) else json.dumps(verdict)).strip(" .!\n")
    scores = {_plain(choice).strip(" .!"): score for choice, score in (choices or {}).items()}
    if verdict is not None and not isinstance(verdict, list | dict):
        if said in scores:
            return scores[said]
        if scale and (NUMBER.fullmatch(said) or isinstance(verdict, float)):
            worst, best = scale
            if not min(scale) <= float(said) <= max(scale):
                detail = f"asked for {worst:g} to {best:g}, got {said}"
                raise Unscored(ErrorCause.OUT_OF_RANGE, detail)
            return abs(round((float(said) - worst) / (best - worst), PLACES))
    raise Unscored(ErrorCause.UNCLEAR, reply)


def can_be_told_apart(choices: list[str]) -> bool:
    plain = {_plain(choice).strip(" .!") for choice in choices}
    return len(plain) == len(choices) and "" not in plain


def sentence_to_add(
    choices: Mapping[str, float] | None, scale: Scale | None, json_field: str | None
) -> str:
    """What a prompt should ask for, so that its replies can be read."""
    wanted = " or ".join(choices or [])
    if scale:
        wanted = f"a number from {min(scale):g} to {max(scale):g}"
    if json_field:
        return f'Reply with one JSON object, whose field "{json_field}" is {wanted}.'
    return f"End your reply with a line that holds only {wanted}."


def _field_of(reply: str, path: str) -> Any:
    """A field that is stated twice is not read, even if the two agree."""
    answer, name = without_thoughts(reply), path.rpartition(".")[2]
    if len(re.findall(rf"""(?<!\\)["']{re.escape(name)}["']\s*:""", answer)) != 1:
        return None
    try:
        value: Any = json_in(answer, repair=False)
    except Unscored:
        return None
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _plain(text: str) -> str:
    text = DECORATION.sub("", text.casefold().replace("’", "'").replace("\r", ""))
    return re.sub(r"(?:[^\S\n]|_)+", " ", text.replace("：", ":").replace("。", ". "))


class _Text:
    """A reply in plain words, with a mark in place of each possible verdict."""

    def __init__(
        self, reply: str, choices: Mapping[str, float] | None, scale: Scale | None
    ) -> None:
        names = sorted((_plain(name).strip(" .!") for name in choices or []), key=len, reverse=True)
        self.is_numeric = all(NUMBER.fullmatch(name) for name in names)
        self.is_everyday = not EVERYDAY_WORDS.isdisjoint(names)
        self.marks: dict[str, str] = {}
        text, words = _plain(reply.replace("><", ">\n<")), f"({'|'.join(map(re.escape, names))})"
        if scale:
            low, top = (re.escape(f"{end:g}") for end in sorted(scale))
            text = re.sub(rf" {low} ?(?:-|–|to) ?{top} ?:", ":", text)
            words = rf"(-?\d+(?:\.\d+)?)(?: ?(?:/|out of) ?{top})?"
        text = re.sub(rf"(?<![\w-]){words}(?![\w-])", self._marked, text)
        self.lines = [line.strip() for line in text.splitlines() if line.strip(" -=")]

    def verdict(self) -> str | None:
        if not self.lines:
            return None
        alone = [self._alone(line) for line in self.lines]
        first, last = alone[0] or self._opening(), alone[-1] or self._closing()
        if not (mark := last or first):
            return None
        if re.search(rf"\b(?:{NEGATION})(?: an?)? ?:?\n{mark}", "\n".join(self.lines)):
            return None
        if alone[-1] and self._is_final(self.lines[-1]):
            # It sums up: the lines before it may weigh parts of the case one by one.
            finals = (m for m, line in zip(alone, self.lines, strict=True) if self._is_final(line))
            rivals = {first, *finals}
        elif re.search(rf"\b(?:{NEGATION}) (?:\w+ ){{0,2}}{mark}", " ".join(self.lines)):
            return None
        else:
            stated = (self._stated(each) for line in self.lines for each in _sentences(line))
            rivals = {first, *map(_after_a_colon, self.lines), *alone, *stated}
        if rivals - {mark, None}:
            return None
        return next(said for said, its in self.marks.items() if its == mark)

    def _marked(self, found: re.Match[str]) -> str:
        return self.marks.setdefault(found[1], chr(FIRST_MARK + min(len(self.marks), 0xFFFF)))

    def _alone(self, line: str) -> str | None:
        """A verdict that is all of the line, perhaps after a label and a colon."""
        found = re.fullmatch(rf"(?:([^:.?!]{{1,40}}): ?)?({MARK}) ?[.!]?", line)
        if not found or not (label := found[1]):
            return found[2] if found else None
        label = re.sub(rf"{MARK}(?: or |/){MARK}", "verdict", label)
        if re.search(MARK, label) or _says(f"{NEGATION}|{DOUBT}|expected|reference", label):
            return None
        # "Errors: 1" is no score, and "Mentions a date: no" is no verdict.
        could_be_else = (self.is_numeric or self.is_everyday) and len(self.lines) > 1
        names = f"{VERDICT}|{SCORE}|overall|final" + "|^answer$" * (not self.is_numeric)
        return None if could_be_else and not _says(names, label) else found[2]

    def _is_final(self, line: str) -> bool:
        label = line.rpartition(":")[0]
        return not label or _says(f"{VERDICT}|overall|final|^answer$", label)

    def _opening(self) -> str | None:
        """A verdict that is all of the first sentence. A lone number there starts a list."""
        sentence = _sentences(self.lines[0])[0]
        if not self._is_final(sentence) or (self.is_numeric and ":" not in sentence):
            return None
        return self._alone(sentence)

    def _closing(self) -> str | None:
        *before, sentence = _sentences(self.lines[-1])
        asked = before[-1] if before and before[-1].endswith("?") else ""
        could_be_else = self.is_numeric or self.is_everyday
        if asked and could_be_else and len(re.findall(MARK, asked)) < 2:
            return None  # "Are there any errors? No."
        return (self._is_final(sentence) and self._alone(sentence)) or self._stated(sentence)

    def _stated(self, sentence: str) -> str | None:
        """A verdict that ends the sentence, in a clause that is about the whole case."""
        if len(sentence) > LONGEST_SENTENCE or _says(DOUBT, sentence):
            return None
        nouns = SCORE if self.is_numeric else f"{VERDICT}|{SCORE}|{JUDGED}"
        ours = r"(?:the |my |this )?(?:final |overall |given |provided )?"
        thing = rf"(?:it|this|{ours}(?:{JUDGED}))"
        rated = r"(?:rated|marked|graded|scored|classified|labell?ed|considered|judged|deemed)"
        subject = rf"{ours}(?:{nouns})" + ("" if self.is_numeric else "|it|this")
        wordings = [
            rf"(?:{subject})(?: ?:| is| should be| must be)(?: {SO})?(?: {rated})?(?: as)?:?",
            rf"{thing} (?:gets|receives|earns|deserves|scores)(?: an? (?:{SCORE}) of)?",
            rf"i(?: would| will|'d)? (?:say|(?:rate|mark|grade|score|classify|label|give) {thing})"
            r"(?: as| an? (?:score|rating) of)?:?",
            *([] if self.is_numeric else [rf"{SO}[,:]?", "it's"]),
        ]
        ending = rf"{CLAUSE}(?:{'|'.join(wordings)}) (?:an? )?({MARK}) ?[.!]?$"
        found = re.search(ending, sentence)
        return found[1] if found else None


def _after_a_colon(line: str) -> str | None:
    found = re.search(rf": ?({MARK})(?: ?[.,!—–]| -|$)", line)
    return found[1] if found else None


def _sentences(line: str) -> list[str]:
    return re.split(r"(?<=[.!?]) ", line)


def _says(words: str, text: str) -> bool:
    return re.search(rf"\b(?:{words})\b", text) is not None
