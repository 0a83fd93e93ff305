"""The model object that DeepEval's metric calls. It checks each reply before passing it on."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn

from deepeval.models import DeepEvalBaseLLM
from pydantic import ValidationError

from .connection import Connection
from .definition import JudgeDefinition, Message
from .failures import ErrorCause, Unscored
from .reading import json_in, stated_score, weighted_score
from .replies import Reply

Turn = Callable[[], Awaitable[None]]


class Guard(DeepEvalBaseLLM):
    """Makes one decision's requests in turn, so it counts once toward a policy's concurrency."""

    def __init__(
        self, definition: JudgeDefinition, connection: Connection, turn: Turn | None = None
    ) -> None:
        self.definition, self.connection, self.turn = definition, connection, turn
        self.replies: list[Reply] = []
        self.stated: float | None = None
        self.failure: Unscored | None = None
        self._one_at_a_time = asyncio.Lock()
        super().__init__(definition.model.name)

    def load_model(self) -> Connection:
        return self.connection

    def get_model_name(self) -> str:
        return self.definition.model.name

    def generate(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unscored(ErrorCause.BAD_DEFINITION, "the metric must call a_generate, not generate")

    async def a_generate_with_schema(self, prompt: str, schema: Any = None) -> Any:
        """DeepEval's version would ask a second time, without the schema, after any TypeError."""
        return await self.a_generate(prompt, schema)

    async def a_generate(self, prompt: str, schema: Any = None) -> Any:
        async with self._one_at_a_time:
            # Remembered, so that a metric that swallows the error still gives no score.
            if self.failure:
                raise self.failure
            try:
                return await self._checked(prompt, schema)
            except Unscored as failure:
                self.failure = failure
                raise

    async def chat(self, messages: list[Message]) -> str:
        """The reply to a team's own prompt."""
        if self.turn:
            await self.turn()
        self.replies.append(reply := await self.connection.chat(messages))
        reply.require_whole()
        return reply.text

    async def _checked(self, prompt: str, schema: Any) -> Any:
        is_score = getattr(schema, "__name__", "") == "ReasonScore"
        if self.turn:
            await self.turn()
        reply = await self.connection.ask(prompt, schema, logprobs=is_score)
        self.replies.append(reply)
        reply.require_whole()
        if schema is None:
            return reply.text
        data = json_in(reply.text)
        try:
            return schema.model_validate(self._scored(data, reply) if is_score else data)
        except ValidationError:
            raise Unscored(ErrorCause.BROKEN_JSON, reply.text) from None

    def _scored(self, data: dict[str, Any], reply: Reply) -> dict[str, Any]:
        strict = self.definition.strict
        self.stated = stated_score(data, self.definition.top_score, strict)
        score = self.stated if strict else weighted_score(self.stated, reply.logprobs)
        return {"score": score, "reason": data.get("reason")}
