"""Scoring with the calibrated judge, rebuilt from judge.json."""

import asyncio
from collections.abc import Mapping
from typing import Any

from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decide import decide
from metrics.judge.engine.decision import Decision
from metrics.judge.engine.definition import Definition
from metrics.judge.engine.failures import FATAL, Cause, Unscored
from metrics.judge.engine.keys import key_in
from metrics.judge.engine.panel import together

Contents = Mapping[str, dict[str, Any]]

TRIES = 4
LONGEST_WAIT = 120
# An endpoint that cannot be reached may come back, so it is tried again before it is given up.
NOT_RETRIED = {None, Cause.MISSING_FIELD, *FATAL} - {Cause.UNREACHABLE}


def score(plan: Mapping[str, Any], contents: Contents) -> dict[str, Decision]:
    seats = [member for member in plan["members"] for _ in range(plan["calls_each"])]
    votes = [asyncio.run(Seat(member).decide_all(contents)) for member in seats]
    return {name: together([vote[name] for vote in votes], plan["aggregate"]) for name in contents}


class Seat:
    """One judge's calls, within its policy's limits."""

    def __init__(self, member: Mapping[str, Any]) -> None:
        self.member, self.definition = member, Definition.model_validate(member["definition"])
        self.room, self.pace = asyncio.Semaphore(member["concurrency"]), asyncio.Lock()
        self.given_up: Decision | None = None

    async def decide_all(self, contents: Contents) -> dict[str, Decision]:
        try:
            key = key_in(self.member["key_env"])
        except Unscored as error:
            return dict.fromkeys(contents, Decision(cause=error.cause, reason=error.detail))
        connection = Connection(self.definition.model, key, self.member["timeout"])
        try:
            decided = await asyncio.gather(*(self._one(connection, c) for c in contents.values()))
        finally:
            await connection.close()
        return dict(zip(contents, decided, strict=True))

    async def _one(self, connection: Connection, content: dict[str, Any]) -> Decision:
        async with self.room:
            for attempt in range(1, TRIES + 1):
                if self.given_up:
                    return self.given_up
                decision = await decide(self.definition, connection, content, self._turn)
                if decision.cause in NOT_RETRIED or attempt == TRIES:
                    break
                await asyncio.sleep(min(decision.retry_after or 2**attempt / 4, LONGEST_WAIT))
            if decision.cause in FATAL:
                self.given_up = decision
            return decision

    async def _turn(self) -> None:
        if self.member["per_minute"]:
            async with self.pace:
                await asyncio.sleep(60 / self.member["per_minute"])
