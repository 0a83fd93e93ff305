"""A DeepEval model class, or Ollama's API, on one HTTP client, sending one named key or none."""

import asyncio
import copy
import dataclasses
import functools
import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from importlib import import_module
from typing import Any

import openai
from deepeval.models import AnthropicModel, AzureOpenAIModel, GeminiModel, OpenAIModel

from .chat_requests import chat_request
from .definition import Message, Model, Sends
from .failures import ErrorCause, Unscored
from .functions import FunctionCaller
from .keys import key_in
from .provider_errors import TOO_LONG
from .replies import Reply, read_reply
from .text import inert

# Always given, or the providers' libraries would take an address from the environment.
ADDRESSES = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "gemini": "https://generativelanguage.googleapis.com",
    "ollama": "http://localhost:11434",
}
KEY_HEADERS = {"azure": "api-key", "anthropic": "x-api-key", "gemini": "x-goog-api-key"}
# The libraries add keys and account names from the environment. Only these get through.
PLAIN_HEADERS = ("host", "accept", "content-", "connection", "user-agent", "anthropic-version")
TOP_LOGPROBS = 20
NEVER = 86_400
# Sizes of Ollama's context window.
DEFAULT_CONTEXT = 4096  # tokens, on a machine with little memory
REPLY_ROOM = 4096  # enough for a model that thinks first
BYTES_A_TOKEN = 3  # a low estimate; a text with even fewer gets a second request
CERTAINLY_FITS = DEFAULT_CONTEXT - 512  # bytes, since a token has at least one

_responses: ContextVar[list[Any]] = ContextVar("responses")


class Connection:
    """Belongs to the event loop in which it is first used."""

    def __init__(self, model: Model, key: str = "", timeout: float = 60, folder: str = "") -> None:
        """A team's function is imported from `folder`, or else from the current one."""
        self.model, self.timeout, self._key = model, timeout, key
        self.function = FunctionCaller(folder, timeout)
        self._secret_headers: dict[str, str] = {}
        if model.provider == "none":
            return
        self._http = _http_client(
            model.provider,
            event_hooks={"request": [self._sign], "response": [_keep]},
            timeout=None,
            follow_redirects=False,
        )
        self.native = _native_model(model, self._http)
        self.sends = model.sends or _deepevals_choice(model, self.native)

    async def ask(self, prompt: str, schema: Any = None, logprobs: bool = False) -> Reply:
        return await self._reply(lambda: self._send(inert(prompt), schema, logprobs))

    async def chat(self, messages: list[Message]) -> Reply:
        """Sends the messages as they are, with no schema."""
        return await self._reply(lambda: self._send_as_written(messages))

    async def _reply(self, send: Callable[[], Awaitable[None]]) -> Reply:
        """Makes one request. The response decides the outcome, not what DeepEval made of it."""
        self._secret_headers = {
            name: key_in(variable) for name, variable in (self.model.header_envs or {}).items()
        }
        responses: list[Any] = []
        _responses.set(responses)
        try:
            async with asyncio.timeout(self.timeout):
                await send()
        except TimeoutError:
            raise Unscored(ErrorCause.TIMEOUT, f"no reply in {self.timeout:g} s") from None
        except Exception as error:
            if not responses:
                raise _without_response(error) from None
        # If Anthropic refuses a schema, DeepEval asks again without one. That request would not be
        # the one that the judge's hash describes.
        is_exact = self.model.sends and self.model.provider == "anthropic"
        return read_reply(self.model.provider, responses[0 if is_exact else -1])

    def without_key(self, text: str) -> str:
        """Remove the key from a text. Some endpoints quote the request back."""
        for secret in filter(None, [self._key, *self._secret_headers.values()]):
            text = text.replace(secret.removeprefix("Bearer "), "[key]")
        return text

    async def close(self) -> None:
        await (self.function.close() if self.model.provider == "none" else self._http.aclose())

    async def _send_as_written(self, messages: list[Message]) -> None:
        if isinstance(self.native, Ollama):
            await self.native.chat(messages, None)
            return
        model = self.model
        settings = {"temperature": model.temperature} if self.sends.temperature else {}
        address = model.base_url or ADDRESSES[model.provider]
        await self._http.post(
            **chat_request(model, address, messages, settings | _reply_settings(model))
        )

    async def _send(self, prompt: str, schema: Any, logprobs: bool) -> None:
        if isinstance(self.native, Ollama):
            return await self.native.chat([Message(role="user", content=prompt)], schema)
        native, top = self.native, self.sends.top_logprobs if logprobs else 0
        if self.model.sends:
            native, schema = copy.copy(native), schema if self.sends.structured else None
            logprobs_asked = {"logprobs": True, "top_logprobs": top} if top else {}
            native.generation_kwargs = native.generation_kwargs | logprobs_asked
        # Unwrapped, because DeepEval's own retries ignore Retry-After and the policy's limits.
        if top and not self.model.sends:
            return await inspect.unwrap(type(native).a_generate_raw_response)(native, prompt, top)
        return await inspect.unwrap(type(native).a_generate)(native, prompt, schema)

    async def _sign(self, request: Any) -> None:
        for name in [name for name in request.headers if not name.startswith(PLAIN_HEADERS)]:
            del request.headers[name]
        if self._key and self.model.provider in KEY_HEADERS:
            request.headers[KEY_HEADERS[self.model.provider]] = self._key
        elif self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
        request.headers.update((self.model.headers or {}) | self._secret_headers)


async def _keep(response: Any) -> None:
    await response.aread()
    _responses.get().append(response)


def _http_client(provider: str, **settings: Any) -> Any:
    """Of the class that the provider's library expects: httpx or httpx2, by its version."""
    if provider == "gemini":
        import httpx2  # which google-genai brings

        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        return httpx2.AsyncClient(limits=limits, **settings)
    library = import_module("anthropic") if provider == "anthropic" else openai
    unlimited = copy.copy(library.DEFAULT_CONNECTION_LIMITS)
    unlimited.max_connections = unlimited.max_keepalive_connections = None
    return library.DefaultAsyncHttpxClient(limits=unlimited, **settings)


def _native_model(model: Model, http: Any) -> Any:
    address = model.base_url or ADDRESSES[model.provider]
    if model.provider == "ollama":
        return Ollama(model, address, http)
    native = _deepeval_model(model, address, http)
    if sends := model.sends:
        native.model_data = dataclasses.replace(
            native.model_data,
            supports_temperature=sends.temperature,
            supports_structured_outputs=sends.structured,
        )
        native.temperature = model.temperature if sends.temperature else None
    native.generation_kwargs |= _reply_settings(model)
    if model.provider == "anthropic":
        # Anthropic's library has no such argument, because only its older models take the field.
        if (sends or _deepevals_choice(model, native)).temperature:
            native.generation_kwargs["extra_body"]["temperature"] = model.temperature
        native.temperature = None
    # DeepEval would build a client, and load the system's certificates, for every call.
    native.load_model = functools.cache(native.load_model)
    return native


def _reply_settings(model: Model) -> dict[str, Any]:
    """The reasoning effort and the limit on tokens, under each provider's names for them."""
    effort, tokens = model.reasoning_effort, model.max_tokens
    if model.provider == "gemini":
        level = {"thinking_budget": 0} if effort == "none" else {"thinking_level": effort}
        return _given(thinking_config=effort and level, max_output_tokens=tokens)
    if model.provider == "anthropic":
        return _given(output_config=effort and {"effort": effort}) | {
            "extra_body": _given(max_tokens=tokens)
        }
    # OpenAI's reasoning models refuse the older name, and many other servers know no other.
    is_other = model.provider == "openai" and model.base_url not in ("", ADDRESSES["openai"])
    limit = "max_tokens" if is_other else "max_completion_tokens"
    return _given(reasoning_effort=effort, **{limit: tokens})


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _deepeval_model(model: Model, address: str, http: Any) -> Any:
    """The libraries never hold the key, so none of their errors or logs can."""
    common = {"model": model.name, "temperature": model.temperature, "api_key": "unset"}
    if model.provider == "gemini":
        options = {"base_url": address, "httpx_async_client": http}
        return GeminiModel(use_vertexai=False, http_options=options, **common)
    if model.provider == "openai":
        return OpenAIModel(base_url=address, async_http_client=http, timeout=NEVER, **common)
    if model.provider == "azure":
        common.update(deployment_name=model.name, api_version=model.api_version)
    kind = AzureOpenAIModel if model.provider == "azure" else AnthropicModel
    native = kind(base_url=address, timeout=NEVER, **common)
    # Set afterwards: the constructor hands its arguments to a synchronous client as well.
    native.kwargs["http_client"] = http
    return native


def _deepevals_choice(model: Model, native: Any) -> Sends:
    """The request settings for a model that records none, from DeepEval's table of models."""
    if model.provider in ("ollama", "gemini"):
        return Sends(temperature=True, structured=True)
    listed = native.model_data
    structured = bool(listed.supports_structured_outputs)
    if model.provider == "anthropic":
        is_listed = listed.supports_multimodal is not None
        return Sends(temperature=is_listed and listed.supports_temperature, structured=structured)
    return Sends(
        temperature=listed.supports_temperature,
        top_logprobs=TOP_LOGPROBS if listed.supports_log_probs else 0,
        structured=structured,
    )


def _without_response(error: BaseException) -> Unscored:
    """Each library wraps the network's error in its own, and they use two versions of httpx."""
    link: BaseException | None = error
    while link:
        kinds = {kind.__name__ for kind in type(link).__mro__}
        if "ConnectError" in kinds:
            return Unscored(ErrorCause.UNREACHABLE, str(link))
        if kinds & {"TransportError", "DecodingError"}:
            return Unscored(ErrorCause.CONNECTION_LOST, str(link) or type(link).__name__)
        link = link.__cause__ or link.__context__
    return Unscored(ErrorCause.NOT_SENT, f"{type(error).__name__}: {error}")


class Ollama:
    """Calls Ollama's API directly, to stop it from dropping the start of a long prompt.

    The judge's steps are at the start, and the score looks normal without them. Ollama's Python
    library cannot switch that truncation off.
    """

    def __init__(self, model: Model, address: str, http: Any) -> None:
        self.model, self.url, self.http = model, f"{address}/api/chat", http
        # The context size only grows, because Ollama loads the model again whenever it changes.
        self.context = 0

    async def chat(self, messages: list[Message], schema: Any) -> None:
        sends, size = self.model.sends, sum(len(each.content.encode()) for each in messages)
        options = {"temperature": self.model.temperature} if not sends or sends.temperature else {}
        options |= _given(num_predict=self.model.max_tokens)
        body = {
            "model": self.model.name,
            "stream": False,
            "options": options,
            "messages": [message.model_dump() for message in messages],
            "tools": [],
        }
        if effort := self.model.reasoning_effort:
            body["think"] = effort != "none" and effort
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
        """The context size, as a power of two.

        Ollama lowers it to the most that the model was trained for.
        """
        return max(self.context, 1 << (tokens + REPLY_ROOM - 1).bit_length())
