"""The three things asked of a judge: a decision, the prompt for one, and a draft of steps."""

import contextlib
import dataclasses
import time
from collections.abc import Mapping
from typing import Any

from .connection import Connection
from .decision import JudgeDecision, is_silent, missing_fields
from .definition import JudgeDefinition
from .failures import ErrorCause, Unscored
from .guard import Guard, Turn
from .metric import build_case, build_geval, build_metric
from .prompts import filled, transcript
from .reading import PLACES
from .text import inert
from .verdicts import score_in
from .vetoes import first_broken

LONGEST_TEXT = 4000


async def decide(
    definition: JudgeDefinition,
    connection: Connection,
    content: Mapping[str, object],
    turn: Turn | None = None,
) -> JudgeDecision:
    """Tries once. `turn` is awaited before each request, to hold a rate limit."""
    guard, start = Guard(definition, connection, turn), time.monotonic()
    try:
        decision = await _decide(definition, guard, content)
    except Exception as error:
        failure = guard.failure or _named(error)
        decision = JudgeDecision(
            cause=failure.cause, reason=failure.detail, retry_after=failure.retry_after
        )
    return dataclasses.replace(
        decision,
        reason=storable(connection, decision.reason),
        model=storable(connection, guard.replies[-1].model)[:200] if guard.replies else "",
        calls=decision.calls or len(guard.replies),
        has_logprobs=any(reply.logprobs for reply in guard.replies),
        input_tokens=sum(reply.input_tokens for reply in guard.replies),
        output_tokens=sum(reply.output_tokens for reply in guard.replies),
        seconds=decision.seconds or time.monotonic() - start,
    )


async def first_prompt(definition: JudgeDefinition, content: Mapping[str, object]) -> str:
    """What the metric would send first; for GEval, all that it sends. Nothing is sent."""
    if definition.prompt:
        return transcript(filled(definition.prompt, content))
    listener = _Listener()
    with contextlib.suppress(Unscored):
        guard = Guard(definition, listener)  # type: ignore[arg-type]
        metric = build_metric(definition, guard, content)
        await metric.a_measure(build_case(definition, content), _show_indicator=False)
    return listener.prompt


async def draft_steps(
    definition: JudgeDefinition, connection: Connection, criteria: str, turn: Turn | None = None
) -> list[str]:
    metric = build_geval(definition, Guard(definition, connection, turn), {}, criteria=criteria)
    arguments = () if definition.conversational else (False,)
    drafted = await metric._a_generate_evaluation_steps(*arguments)
    steps = [storable(connection, step).strip() for step in drafted if step.strip()]
    if not steps:
        raise Unscored(ErrorCause.BROKEN_JSON, "the model drafted no steps")
    return steps


async def _decide(
    definition: JudgeDefinition, guard: Guard, content: Mapping[str, object]
) -> JudgeDecision:
    if missing := missing_fields(definition.fields, content):
        raise Unscored(ErrorCause.MISSING_FIELD, f"no {', '.join(missing)}")
    if veto := first_broken(definition.vetoes, content):
        return JudgeDecision(score=0.0, vetoed=True, reason=f"Vetoed by {veto}")
    if is_silent(definition.fields, content):
        return JudgeDecision(score=0.0, reason="The answer is empty.")
    if definition.prompt:
        reply = await guard.chat(filled(definition.prompt, content))
        score = score_in(reply, definition.choices, definition.scale, definition.json_field)
        return JudgeDecision(score=score, stated=score, reason=reply)
    if definition.arguments:
        if guard.turn:
            await guard.turn()
        return await guard.connection.function.decide(definition, content)
    try:
        metric = build_metric(definition, guard, content)
    except Exception as error:
        raise Unscored(ErrorCause.BAD_DEFINITION, _named(error).detail) from None
    quietly = {} if definition.plugin else {"_show_indicator": False}
    await metric.a_measure(build_case(definition, content), **quietly)
    if guard.failure:
        raise guard.failure
    return JudgeDecision(
        score=_score_of(metric), stated=guard.stated, reason=str(metric.reason or "")
    )


def _score_of(metric: Any) -> float:
    if metric.error:
        raise Unscored(ErrorCause.METRIC_ERROR, str(metric.error))
    # Faithfulness and answer relevancy give full marks when the verdicts are missing.
    asked = getattr(metric, "claims", None) or getattr(metric, "statements", None) or []
    if len(getattr(metric, "verdicts", asked)) < len(asked):
        raise Unscored(ErrorCause.BROKEN_JSON, "fewer verdicts than statements")
    if metric.score is None or not 0 <= metric.score <= 1:
        raise Unscored(ErrorCause.OUT_OF_RANGE, f"asked for 0 to 1, got {metric.score}")
    return round(float(metric.score), PLACES)


def _named(error: Exception) -> Unscored:
    if isinstance(error, Unscored):
        return error
    return Unscored(ErrorCause.METRIC_ERROR, f"{type(error).__name__}: {error}")


def storable(connection: Connection, text: str) -> str:
    """A model can write NUL and half a surrogate pair; a database can hold neither."""
    text = connection.without_key(text)
    if len(text) > LONGEST_TEXT:  # a verdict often stands at the end
        text = f"{text[: LONGEST_TEXT - 505]} […] {text[-500:]}"
    return text.replace("\0", "").encode(errors="replace").decode()


class _Listener:
    prompt = ""

    async def ask(self, prompt: str, *args: Any, **kwargs: Any) -> None:
        self.prompt = inert(prompt)
        raise Unscored(ErrorCause.REJECTED)
