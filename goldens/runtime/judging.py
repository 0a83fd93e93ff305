"""Scoring with the calibrated judge, rebuilt from judge.json."""

import asyncio
import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decision import JudgeDecision, together
from metrics.judge.engine.definition import JudgeDefinition
from metrics.judge.engine.failures import Unscored
from metrics.judge.engine.keys import key_in
from metrics.judge.engine.retries_and_stops import Tries

Contents = Mapping[str, dict[str, Any]]


@dataclasses.dataclass
class Spent:
    """What the judge's calls have cost so far. `dollars` is None if a model has no prices."""

    calls: int = 0
    tokens: int = 0
    dollars: float | None = 0.0

    def add(self, member: Mapping[str, Any], decisions: Collection[JudgeDecision]) -> None:
        read = sum(decision.input_tokens for decision in decisions)
        written = sum(decision.output_tokens for decision in decisions)
        self.calls += sum(decision.calls for decision in decisions)
        self.tokens += read + written
        prices = member.get("input_price"), member.get("output_price")
        if self.dollars is None or prices[0] is None or prices[1] is None:
            self.dollars = None
        else:
            self.dollars += (read * prices[0] + written * prices[1]) / 1e6


def score(plan: Mapping[str, Any], contents: Contents, spent: Spent) -> dict[str, JudgeDecision]:
    seats = [member for member in plan["members"] for _ in range(plan["calls_each"])]
    votes = [asyncio.run(_decide_all(member, contents)) for member in seats]
    for member, vote in zip(seats, votes, strict=True):
        spent.add(member, vote.values())
    return {name: together([vote[name] for vote in votes], plan["aggregate"]) for name in contents}


async def _decide_all(member: Mapping[str, Any], contents: Contents) -> dict[str, JudgeDecision]:
    definition = JudgeDefinition.model_validate(member["definition"])
    try:
        key = key_in(member["key_env"])
    except Unscored as error:
        return dict.fromkeys(contents, JudgeDecision(cause=error.cause, reason=error.detail))
    connection = Connection(definition.model, key, member["timeout"])
    try:
        seat = Seat(definition, connection, member["concurrency"], member["per_minute"])
        decided = await asyncio.gather(*map(seat.decide_in_turn, contents.values()))
    finally:
        await connection.close()
    return dict(zip(contents, decided, strict=True))


class Seat(Tries):
    """One judge's calls, within its policy's limits."""

    def __init__(
        self,
        definition: JudgeDefinition,
        connection: Connection,
        at_once: int,
        per_minute: int | None,
    ) -> None:
        super().__init__(definition, connection)
        self.per_minute = per_minute
        self._room, self._pacing = asyncio.Semaphore(at_once), asyncio.Lock()

    async def decide_in_turn(self, content: Mapping[str, object]) -> JudgeDecision:
        async with self._room:
            try:
                return await self.decide(content)
            except asyncio.CancelledError:
                if self.halt is None:
                    raise
                reason = f"not tried, because of this error on another answer: {self.halt.reason}"
                return dataclasses.replace(self.halt, reason=reason)

    async def pace(self) -> None:
        if self.per_minute:
            async with self._pacing:
                await self.sleep(60 / self.per_minute)
