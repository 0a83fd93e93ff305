"""A run's replies that stated no clear verdict, and what to add to the prompt."""

from itertools import islice

from typing_extensions import TypedDict

from accounts.models import Member
from metrics.calibration.scores.visibility import hidden_cases, reveal
from metrics.judge.engine.failures import ErrorCause
from metrics.judge.engine.verdicts import sentence_to_add
from metrics.runs.models import Run
from metrics.runs.runs import cases_in, scope_of
from metrics.runs.scores import stored

SHOWN = 3
EACH_END = 300  # characters. A verdict stands at the start or at the end.


class UnclearReply(TypedDict):
    case: str
    reply: str


class UnclearReplies(TypedDict):
    replies: list[UnclearReply]
    advice: str
    sentence: str


def unclear_replies(viewer: Member | None, run: Run) -> UnclearReplies | None:
    """A few whose scores are open. Showing them exposes the viewer."""
    judge = run.judge
    if run.purpose or not judge.built.get("prompt"):
        return None
    unclear = stored(judge).filter(
        cause=ErrorCause.UNCLEAR, case__in=cases_in(run.project, scope_of(run))
    )
    if not unclear.exists():
        return None
    hidden, asked = hidden_cases(judge.rubric), judge.definition
    rows = unclear.order_by("case", "repeat").values_list("case", "case__key", "reason")
    first = list(islice((row for row in rows.iterator() if row[0] not in hidden), SHOWN))
    shown = reveal(viewer, judge.rubric, {row[0] for row in first})
    advice = "Add this sentence to the prompt, and save it as a new version:"
    if not asked.json_field and any('":' in row[2] and "{" in row[2] for row in first):
        advice = (
            f"If it replies in JSON, name the verdict's field as json_field. Or else a{advice[1:]}"
        )
    return {
        "replies": [{"case": key, "reply": _ends(text)} for pk, key, text in first if pk in shown],
        "advice": advice,
        "sentence": sentence_to_add(asked.choices, asked.scale, asked.json_field),
    }


def _ends(text: str) -> str:
    return text if len(text) <= 2 * EACH_END else f"{text[:EACH_END]} […] {text[-EACH_END:]}"
