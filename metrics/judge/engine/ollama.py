"""Requests to Ollama, which by default drops the start of a prompt that overflows its context.

The judge's steps stand at the start, and the score looks normal without them. Ollama's Python
library cannot switch that off, so the request is made here.
"""

from typing import Any

from .definition import Model
from .provider_errors import TOO_LONG

DEFAULT_CONTEXT = 4096  # tokens, on a machine with little memory
REPLY_ROOM = 4096  # enough for a model that thinks first
BYTES_A_TOKEN = 3  # fewer than in prose; text that has fewer still gets a second request
CERTAINLY_FITS = DEFAULT_CONTEXT - 512  # bytes, since a token has at least one


class Ollama:
    def __init__(self, model: Model, address: str, http: Any) -> None:
        self.model, self.url, self.http = model, f"{address}/api/chat", http
        # It only grows, because Ollama loads the model again whenever it changes.
        self.context = 0

    async def chat(self, prompt: str, schema: Any) -> None:
        sends, size = self.model.sends, len(prompt.encode())
        options = {"temperature": self.model.temperature} if not sends or sends.temperature else {}
        body = {
            "model": self.model.name,
            "stream": False,
            "options": options,
            "messages": [{"role": "user", "content": prompt}],
            "tools": [],
        }
        if schema and (not sends or sends.structured):
            body["format"] = schema.model_json_schema()
        # A judge that does not record what it sends has always sent just this.
        if sends is None and size <= CERTAINLY_FITS and not self.context:
            await self.http.post(self.url, json=body)
            return
        for context in sorted({self._fitting(size // BYTES_A_TOKEN), self._fitting(size)}):
            whole = {"truncate": False, "shift": False, "options": options | {"num_ctx": context}}
            response = await self.http.post(self.url, json=body | whole)
            if response.is_success:
                self.context = max(self.context, context)
            if response.status_code != 400 or not TOO_LONG.search(response.text):
                return

    def _fitting(self, tokens: int) -> int:
        """A power of two. Ollama lowers it to the most that the model was trained for."""
        return max(self.context, 1 << (tokens + REPLY_ROOM - 1).bit_length())
