"""What a heading or a file's name says by its words: whose column it is, and about what."""

import re


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


AUTHOR = _set_of("annotator rater reviewer labeller labeler by")
PERSON = (AUTHOR - {"by"}) | _set_of(
    "human humans expert manual person people annotation annotations gold sme expect expected "
    "truth my"
)
JUDGE = _set_of(
    "judge judged llm gpt claude gemini llama geval auto automated ai model machine grader "
    "grading predicted prediction pred"
)
RATING = _set_of(
    "label labels verdict score scores rating ratings grade pass passed judgment judgement "
    "decision stars"
)
NOTE = _set_of(
    "note notes comment comments reason reasons reasoning rationale why critique explanation "
    "feedback justification"
)
AGREES = _set_of("agree agrees agreed agreement")
NO_RATING = AGREES | _set_of(
    "id name version tokens cost latency ms seconds time at date confidence temperature count n "
    "disagree disagrees match matches error threshold"
)
NO_NAME = JUDGE | _set_of(  # a heading with one of these is seldom a person's name
    "consensus gold final majority mean average avg median agreed overall total sum verdict "
    "suggestion expected status state stage outcome result resolution priority severity urgency "
    "difficulty confidence category type tier level rank count length turns time week month round "
    "batch version number row index column"
)
_FILLERS = _set_of("is of the with result results eval evaluation review final fail ground")
_NO_TOPIC = PERSON | JUDGE | RATING | NOTE | AGREES | _FILLERS


def words_in(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def has(heading: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_in(heading))


def owner_of(heading: str) -> str:
    """`label` for a person's and `score` for a judge's. Empty if it says neither, or both."""
    of_a_person, of_a_judge = has(heading, PERSON), has(heading, JUDGE)
    return "" if of_a_person == of_a_judge else "label" if of_a_person else "score"


def topic_of(heading: str) -> str:
    """`tone` in `human_tone_score`. `rater_2` and `judge_b` have none."""
    words = [word for word in words_in(heading) if word not in _NO_TOPIC]
    return "_".join(w for w in words if not w.isdigit() and (len(w) > 1 or not w.isascii()))
