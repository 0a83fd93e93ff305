"""Guesses what each column of a combined table holds. It shows each guess, and asks if in doubt."""

import re
from collections.abc import Collection, Mapping, Sequence

from exchange.files import case_columns
from exchange.files.verdicts import (
    MOST_VALUES,
    NO_SCORE,
    OPPOSITES,
    VERDICT_WORDS,
    are_numbers,
    value_key,
)
from exchange.tables.columns import ASK, IGNORE, KEEP, Columns, letters
from exchange.tables.source import Source
from labeling.cases.content import FIELDS

ANSWERS = ("label", "note", "score", "reason")  # a table may have several columns of each
_ANSWERED_BY = ("actual", "agent", "ai", "assistant", "bot", "candidate", "generated", "llm")
_OTHER_NAMES = {
    "input": ["ask", "request", "user_message", "user_query", "user_question", "customer_message"],
    "actual_output": [
        f"{who}_{what}"
        for who in (*_ANSWERED_BY, "model", "system")
        for what in ("answer", "output", "reply", "response")
    ]
    + ["candidate", "draft"],
    "retrieval_context": ["passages"],
    "expected_output": ["reference", "gold_answer"],
}
ALIASES = {
    name: [*words, *_OTHER_NAMES.get(name, [])] for name, words in case_columns.ALIASES.items()
}
_KNOWN = ["input", "actual_output", *ANSWERS, "reviewer", "id", "group"]
_KNOWN += [field for field in FIELDS if field not in _KNOWN]


def columns_needing(required: Sequence[tuple[str, ...]]) -> Columns:
    optional = [name for name in _KNOWN if not any(name in need for need in required)]
    nested = case_columns.COLUMNS.nested
    return Columns(
        required, optional, ALIASES, repeatable=ANSWERS, nested=nested, others=KEEP, in_lists=True
    )


COLUMNS = columns_needing([("input", "turns")])


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PERSON = _set_of(
    "human humans expert manual person people annotator annotation annotations rater reviewer "
    "labeller labeler gold sme expect expected truth my"
)
_AUTHOR = _set_of("annotator rater reviewer labeller labeler by")
_JUDGE = _set_of(
    "judge judged llm gpt claude gemini llama geval auto automated ai model machine grader "
    "predicted prediction pred"
)
_RATING = _set_of(
    "label labels verdict score scores rating ratings grade pass passed correct judgment judgement "
    "decision stars"
)
_NOTE = _set_of(
    "note notes comment comments reason reasons reasoning rationale why critique explanation "
    "feedback justification"
)
_NO_RATING = _set_of(
    "id name version tokens cost latency ms seconds time at confidence temperature count n agree "
    "agrees agreement match matches error threshold"
)

Values = Mapping[str, Collection[str]]  # by column, the `value_key`s in it


class Layout:
    """Decides what each column holds. Columns go by their name in a `Row`."""

    def __init__(self, source: Source, values: Values, prose: Collection[str]) -> None:
        """`prose` names the columns that hold a sentence or more."""
        self.prose = prose
        self.found, errors = source.found, set(map(value_key, NO_SCORE))
        self.values = {name: set(some) - errors for name, some in values.items()}
        headings = list(self.found.names)
        said = COLUMNS.mapped(source.mapping).said(headings)
        self.said = {self.found.names[h]: to for h, to in zip(headings, said, strict=True) if to}
        self.order = [name for name in self.found.names.values() if name != IGNORE]
        self.holds = {name: self._by_name(name) for name in self.order}
        self._guess_case()
        self._guess_labels()
        self._guess_scores()
        self._guess_others()
        for name, meaning in self.holds.items():
            self.found.read_as([name], meaning or ASK)

    def having(self, meaning: str) -> list[str]:
        return [name for name in self.order if self.holds[name] == meaning]

    def notes_on(self, ratings: Sequence[str], meaning: str) -> dict[str, list[str]]:
        """Each rating's notes: `Ana's note` goes with `Ana`, and plain `Notes` with all."""
        notes: dict[str, list[str]] = {name: [] for name in ratings}
        for note in self.having(meaning):
            shared = {name: len(self._words(name) & self._words(note)) for name in ratings}
            for name in ratings:
                if shared[name] == max(shared.values()):
                    notes[name].append(note)
        return notes

    def questions(self) -> list[str]:
        questions = []
        free = [name for name in self.order if self.holds[name] in (KEEP, IGNORE, None)]
        free = [name for name in free if self.values.get(name)]
        ratings = [name for name in free if self._may_be_ratings(name)]
        texts = [name for name in free if name in self.prose and self.holds[name] == KEEP]
        texts = [name for name in texts if name not in self.said]
        # If only one column of text is unknown, it is more likely the answer than the question.
        inputs = texts if self.having("actual_output") or len(texts) > 1 else []
        wanted = {
            "actual_output": (texts, "the answer that was rated"),
            "input": (inputs, "the question"),
            "label": (ratings or free, "a person's verdict or rating"),
        }
        for meaning, (names, what) in wanted.items():
            # A table may lack the question or the answer.
            is_optional = meaning != "label" and (not names or self.having("turns"))
            if not (self.having(meaning) or is_optional):
                self.found.wanted[meaning] = headings = list(map(self.found.heading, names))
                offer = f" It could be {', '.join(headings[:12])}." if names else ""
                offer += "" if meaning == "label" else " If it is none, map them to ignore."
                questions.append(f"Which column holds {what}?{offer}")
        questions += [
            f"Does {heading} hold a person's label or a judge's score?"
            for heading in self.found.unclear_columns()
        ]
        return questions

    def _by_name(self, name: str) -> str | None:
        """What the heading alone says.

        None means guess, as for the headings `label` and `score`.
        """
        if name in self.said:
            return self.said[name]
        is_verdict = name == "expected_output" and self._says_pass_or_fail(name)
        return name if name in _KNOWN and name not in ANSWERS and not is_verdict else None

    def _free(self) -> list[str]:
        return [name for name in self.order if self.holds[name] is None]

    def _take(self, names: Sequence[str], meaning: str) -> None:
        for name in names:
            self.holds[name] = meaning
            if letters(self.found.heading(name)) != letters(meaning):
                self.found.remark(f"Read the column {self.found.heading(name)} as {meaning}.")

    def _guess_case(self) -> None:
        """By the last part of a dotted heading, as in `inputs.question`."""
        for field, words in ALIASES.items():
            names = set(map(letters, [field, *words]))
            fitting = [n for n in self._free() if "." in n and letters(n.split(".")[-1]) in names]
            if len(fitting) == 1 and not self.having(field) and field != "id":
                self._take(fitting, field)

    def _guess_labels(self) -> None:
        if self.having("label"):
            return
        rated = [n for n in self._free() if self._may_be_ratings(n) and not self._has(n, _JUDGE)]
        of_people = [n for n in rated if self._has(n, _PERSON) and self._is_rating(n)]
        plain = [n for n in rated if n not in of_people and not self._words(n) - _RATING]
        if of_people:
            # `human_1` and `human_2` are two people, but `human_tone` is one of several criteria.
            rest = {word for name in of_people for word in self._words(name) - _PERSON - _RATING}
            if len(of_people) == 1 or all(len(word) == 1 or word.isdigit() for word in rest):
                self._take(of_people, "label")
        elif "label" in plain:
            self._take(["label"], "label")
        else:
            verdicts = [n for n in rated if self._says_pass_or_fail(n) or n in plain]
            if len(verdicts := [name for name in verdicts if name != "score"]) == 1:
                self._take(verdicts, "label")

    def _guess_scores(self) -> None:
        labels = self.having("label")
        if self.having("score") or not labels:
            return
        rated = [name for name in self._free() if self._is_rating(name)]
        judges = [n for n in rated if self._has(n, _JUDGE) and not self._has(n, _PERSON)]
        # Beside `human_tone`, only `judge_tone` rates the same thing.
        about = {word for name in labels for word in self._words(name) - _PERSON - _RATING}
        same = [name for name in judges if any(len(w) > 1 for w in self._words(name) & about)]
        self._take(same or judges or [name for name in rated if name == "score"], "score")
        if not self.having("score") and "label" not in self.said.values():
            self.holds |= {name: ASK for name in rated if not self._words(name) - _RATING}

    def _guess_others(self) -> None:
        for name in self._free():
            if not self.values.get(name):
                self.holds[name] = IGNORE
            elif self._has(name, _NOTE):
                self._take_note(name)
            elif self._names_people(name):
                self._take([name], "reviewer")
            elif self._has(name, _PERSON | _RATING | {"judge"}) or self._says_pass_or_fail(name):
                self.holds[name] = IGNORE  # as a slice it would show a verdict beside the case
            else:
                self.holds[name] = KEEP

    def _take_note(self, name: str) -> None:
        """A note goes with the column that its heading names, or else the rating before it."""
        rated = [n for n in self.order if self.holds[n] in ("label", "score")]
        before = [n for n in rated if self.order.index(n) < self.order.index(name)]
        nearest = self.holds[(before or rated[:1])[-1]] if rated else "label"
        of_a_judge = self._has(name, _JUDGE) or (
            name not in ("note", "notes") and not self._has(name, _PERSON) and nearest == "score"
        )
        meaning = "reason" if of_a_judge else "note"
        if meaning in self.said.values() or (of_a_judge and not self.having("score")):
            self.holds[name] = IGNORE
        else:
            self._take([name], meaning)

    def _names_people(self, name: str) -> bool:
        words = self._words(name) - {"id", "name", "labeled", "labelled", "reviewed", "rated"}
        return bool(words & _AUTHOR) and words <= _PERSON | _AUTHOR and not self.having("reviewer")

    def _words(self, name: str) -> set[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.found.heading(name))
        return set(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))

    def _has(self, name: str, words: Collection[str]) -> bool:
        return not self._words(name).isdisjoint(words)

    def _says_pass_or_fail(self, name: str) -> bool:
        values = self.values.get(name, ())
        return 2 * sum(value in VERDICT_WORDS for value in values) > len(values)

    def _may_be_ratings(self, name: str) -> bool:
        values = self.values.get(name, ())
        few = len(values) <= MOST_VALUES and all(len(value) <= 30 for value in values)
        numbers = 2 * sum(are_numbers([value]) for value in values) > len(values)
        return bool(values) and (few or numbers) and not self._has(name, _NOTE | _NO_RATING)

    def _is_rating(self, name: str) -> bool:
        """Told by the values, or by the heading if the values are words such as `grounded`."""
        values = self.values.get(name, ())
        plain = all(value in OPPOSITES or are_numbers([value]) for value in values)
        named = self._has(name, _RATING) or self._words(name) in ({"human"}, {"expert"})
        is_author = self._words(name) <= _AUTHOR and not self._says_pass_or_fail(name)
        is_verdict = plain or named or self._says_pass_or_fail(name)
        return self._may_be_ratings(name) and is_verdict and not is_author
