"""A list of messages as each hosted provider's request.

DeepEval's model classes take one text, and change it where it looks like the name of a file.
"""

from typing import Any
from urllib.parse import quote

from .definition import Message, Model

ANTHROPIC_VERSION = "2023-06-01"
ANTHROPIC_MAX_TOKENS = 4096  # it requires a limit, and every model takes this one


def chat_request(
    model: Model, address: str, messages: list[Message], settings: dict[str, Any]
) -> dict[str, Any]:
    """The arguments of a POST. `settings` are under the provider's own names."""
    address = address.rstrip("/")
    system = "".join(message.content for message in messages if message.role == "system")
    turns = [message for message in messages if message.role != "system"]
    if model.provider == "gemini":
        name = model.name if "/" in model.name else f"models/{model.name}"
        roles = {"user": "user", "assistant": "model"}
        body: dict[str, Any] = {
            "contents": [{"role": roles[m.role], "parts": [{"text": m.content}]} for m in turns],
            "generationConfig": settings,
        }
        body |= {"systemInstruction": {"parts": [{"text": system}]}} if system else {}
        return {"url": f"{address}/v1/{name}:generateContent", "json": body}
    if model.provider == "anthropic":
        body = {"model": model.name, "messages": [message.model_dump() for message in turns]}
        body |= {"max_tokens": model.max_tokens or ANTHROPIC_MAX_TOKENS}
        body |= {name: value for name, value in settings.items() if name != "extra_body"}
        body |= {"system": system} if system else {}
        headers = {"anthropic-version": ANTHROPIC_VERSION}
        return {"url": f"{address}/v1/messages", "json": body, "headers": headers}
    body = {"model": model.name, "messages": [m.model_dump() for m in messages], **settings}
    if model.provider == "azure":
        url = f"{address}/openai/deployments/{quote(model.name)}/chat/completions"
        return {"url": url, "json": body, "params": {"api-version": model.api_version}}
    return {"url": f"{address}/chat/completions", "json": body}
