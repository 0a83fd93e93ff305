"""The single questions put to DeepEval outside a run. Web processes send these as errands."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from django.utils import timezone

from accounts.refusals import Refused
from metrics.judge.definitions import DEEPEVAL
from metrics.judge.engine import decide
from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decision import is_silent, missing_fields
from metrics.judge.engine.definition import Definition
from metrics.judge.engine.failures import Unscored
from metrics.judge.engine.keys import key_in
from metrics.judge.leases import book_turn
from metrics.judge.models import Policy
from metrics.judge.trial import made_up_case

LONGEST_WAIT = 120

T = TypeVar("T")


def prompt_for(definition: Definition, content: dict[str, Any]) -> str:
    if missing := missing_fields(definition.fields, content):
        raise Refused(f"This case has no {', '.join(missing)}, so nothing would be sent.")
    if is_silent(definition.fields, content):
        raise Refused("This case's answer is empty, so it scores 0 and nothing is sent.")
    try:
        return asyncio.run(decide.first_prompt(definition, content))
    except Exception as error:
        raise Refused(f"DeepEval cannot build this judge: {error}") from None


def draft_steps(definition: Definition, policy: Policy, criteria: str) -> list[str]:
    return _connected(policy, lambda made: decide.draft_steps(definition, made, criteria))


def try_policy(policy: Policy) -> dict[str, Any]:
    """One real GEval call on a made-up case."""
    definition = Definition(
        name="trial",
        model=policy.as_model(),
        fields=["input", "actual_output"],
        steps=["Check that the actual output answers the input correctly."],
        deepeval=DEEPEVAL,
    )
    case = made_up_case(definition)
    decision = _connected(policy, lambda made: decide.decide(definition, made, case))
    if decision.cause:
        raise _failure(policy, Unscored(decision.cause, decision.reason))
    return {
        "score": decision.score,
        "model": decision.model,
        "seconds": round(decision.seconds, 2),
        "summary": f"The policy {policy.name} works: {decision.model or 'the model'} scored a "
        f"right answer {decision.score:g} in {decision.seconds:.1f} s.",
    }


def listed_prices(policy: Policy) -> tuple[float, float] | None:
    """Dollars a million tokens, if DeepEval lists the model."""
    data = getattr(Connection(policy.as_model()).native, "model_data", None)
    prices = getattr(data, "input_price", None), getattr(data, "output_price", None)
    return (
        (round(prices[0] * 1e6, 6), round(prices[1] * 1e6, 6)) if prices[0] and prices[1] else None
    )


def _connected(policy: Policy, ask: Callable[[Connection], Awaitable[T]]) -> T:
    async def once() -> T:
        connection = Connection(
            policy.as_model(), key_in(policy.key_env), min(policy.timeout, LONGEST_WAIT)
        )
        try:
            return await ask(connection)
        except Unscored as failure:
            raise Unscored(failure.cause, decide.storable(connection, failure.detail)) from None
        finally:
            await connection.close()

    booked, moment = book_turn(policy.pk)
    if not booked:
        raise Refused(f"The policy {policy.name} is at its rate limit. Try again shortly.")
    time.sleep(max(0, (moment - timezone.now()).total_seconds()))
    try:
        return asyncio.run(once())
    except Unscored as failure:
        raise _failure(policy, failure) from None


def _failure(policy: Policy, failure: Unscored) -> Refused:
    return Refused(f"The call under the policy {policy.name} failed: {failure}")
