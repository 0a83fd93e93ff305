"""What a preview's menu can say that a column holds, in a newcomer's words."""

import re
from collections.abc import Iterable

from exchange.previews import COLUMNS, ColumnReading
from exchange.reading.headings import owner_of, topic_of
from exchange.tables.columns import IGNORE, KEEP

_IN_PLAIN_WORDS = {
    "input": "The question",
    "actual_output": "The answer",
    "label": "A person's label",
    "note": "That person's reason",
    "score": "A judge's verdict or score",
    "reason": "That judge's reason",
    "agrees": "Whether a person agrees with the judge",
    "criterion": "The criterion's name",
    "judge": "The judge's name",
    "reviewer": "The person's name",
    "turns": "A conversation",
    "id": "The answer's id",
    "group": "What related answers share",
    "expected_output": "The reference answer",
    "retrieval_context": "The passages that were retrieved",
    "context": "Other context",
    "tools_called": "The tools that were called",
    "expected_tools": "The tools that should be called",
}
_A_TAG = "A tag to filter answers by"
_KEPT_AS = {"cases": _A_TAG, "table": _A_TAG, "labels": "One reviewer's labels"}
# In a question, what the command's user would type, as in "a person (reviewer)".
_TO_TYPE = re.compile(rf" \(({'|'.join([*_IN_PLAIN_WORDS, KEEP, IGNORE])})(:NAME)?\)")


def plain_names(kind: str) -> dict[str, str]:
    """By a column's documented name. The files of the other kinds have plain names already."""
    if kind == "cases":
        return {n: words for n, words in _IN_PLAIN_WORDS.items() if n in COLUMNS[kind].known}
    return _IN_PLAIN_WORDS if kind == "table" else {}


def plain_question(question: str) -> str:
    return _TO_TYPE.sub("", question).partition(" It could be score:")[0]


def worth_showing(notices: Iterable[str]) -> list[str]:
    """Less what the menus say already, and what only confirms that a rubric hides nothing."""
    return [
        notice
        for notice in dict.fromkeys(notices)
        if not notice.startswith("Read the column ")
        if not notice.startswith("Under the rubric ") or "They do not see" in notice
    ]


def meanings_for(kind: str, column: ColumnReading, criteria: list[str]) -> list[tuple[str, str]]:
    """The choices in a column's menu. `criteria` are those that any column is about."""
    meanings = dict(plain_names(kind))
    for name in COLUMNS[kind].known:
        meanings.setdefault(name, name.replace("_", " ").capitalize())
    if kind in _KEPT_AS:
        meanings[KEEP] = _KEPT_AS[kind]
    meanings[IGNORE] = "Leave it out"
    # A column that is asked about may be a criterion that no other column names.
    if kind == "table" and column["read_as"] in ("", IGNORE, KEEP):
        heading = column["heading"]
        criteria = [*criteria, (owner_of(heading) == "score" and topic_of(heading)) or heading]
    for criterion in filter(None, criteria):
        for holds in ("label", "score", "agrees"):
            if holds != "agrees" or column["read_as"] == f"agrees:{criterion}":
                meanings[f"{holds}:{criterion}"] = f"{criterion}: {_IN_PLAIN_WORDS[holds].lower()}"
    return list(meanings.items())
