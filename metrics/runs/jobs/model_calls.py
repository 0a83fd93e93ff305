"""The single questions put to DeepEval outside a run. Web processes send these as jobs."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from django.utils import timezone

from goldsmith_core.errors import Refused
from labeling.cases.content import Content
from metrics.judge.engine import decide
from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decision import is_silent, missing_fields
from metrics.judge.engine.definition import JudgeDefinition, Model
from metrics.judge.engine.failures import Unscored
from metrics.judge.models import Policy
from metrics.judge.pasted_keys import key_for
from metrics.runs.leases import book_turn

T = TypeVar("T")


def prompt_for(definition: JudgeDefinition, content: Content) -> str:
    if missing := missing_fields(definition.fields, content):
        raise Refused(f"This case has no {', '.join(missing)}, so nothing would be sent.")
    if is_silent(definition.fields, content):
        raise Refused("This case's answer is empty, so it scores 0 and nothing is sent.")
    try:
        return asyncio.run(decide.first_prompt(definition, content))
    except Exception as error:
        raise Refused(f"DeepEval cannot build this judge: {error}") from None


def draft_steps(definition: JudgeDefinition, policy: Policy, criteria: str) -> list[str]:
    return connected(policy, lambda made: decide.draft_steps(definition, made, criteria))


def connected(
    policy: Policy,
    ask: Callable[[Connection], Awaitable[T]],
    model: Model | None = None,
    follows: bool = False,
) -> T:
    """One question, within the policy's rate. One that `follows` another waits for its turn."""

    async def once() -> T:
        asked = model or policy.as_model()
        connection = Connection(asked, key_for(policy, asked), policy.timeout)
        try:
            return await ask(connection)
        except Unscored as failure:
            raise Unscored(failure.cause, decide.storable(connection, failure.detail)) from None
        finally:
            await connection.close()

    if follows and policy.per_minute:
        time.sleep(60 / policy.per_minute)
    booked, moment = book_turn(policy.pk)
    if not booked:
        raise Refused(f"The model {policy.name} is at its rate limit. Try again shortly.")
    time.sleep(max(0, (moment - timezone.now()).total_seconds()))
    try:
        return asyncio.run(once())
    except Unscored as failure:
        raise failed_call(policy, failure) from None


def failed_call(policy: Policy, failure: Unscored) -> Refused:
    return Refused(f"The call to the model {policy.name} failed: {failure}")
