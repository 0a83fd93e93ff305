"""One of DeepEval's own model classes, on one HTTP client, sending one named key or none."""

import asyncio
import functools
import inspect
from contextvars import ContextVar
from typing import Any

import httpx2
from deepeval.models import AnthropicModel, AzureOpenAIModel, GeminiModel, OllamaModel, OpenAIModel

from .definition import Model
from .failures import Cause, Unscored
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

_responses: ContextVar[list[Any]] = ContextVar("responses")


class Connection:
    """Belongs to the event loop in which it is first used."""

    def __init__(self, model: Model, key: str = "", timeout: float = 60) -> None:
        self.model, self.timeout, self._key = model, timeout, key
        self._http = httpx2.AsyncClient(
            event_hooks={"request": [self._sign], "response": [_keep]},
            timeout=None,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        )
        self.native = _native_model(model, self._http)
        # DeepEval would build a client, and load the system's certificates, for every call.
        self.native.load_model = functools.cache(self.native.load_model)

    async def ask(self, prompt: str, schema: Any = None, logprobs: bool = False) -> Reply:
        """Makes one request. The response decides the outcome, not what DeepEval made of it."""
        responses: list[Any] = []
        _responses.set(responses)
        try:
            async with asyncio.timeout(self.timeout):
                await self._send(inert(prompt), schema, logprobs)
        except TimeoutError:
            raise Unscored(Cause.TIMEOUT, f"no reply in {self.timeout:g} s") from None
        except Exception as error:
            if not responses:
                raise _without_response(error) from None
        return read_reply(self.model.provider, responses[-1])

    def without_key(self, text: str) -> str:
        """Some endpoints quote the request back."""
        return text.replace(self._key, "[key]") if self._key else text

    async def close(self) -> None:
        await self._http.aclose()
        if self.model.provider == "ollama":
            await self.native.load_model(async_mode=True).close()

    async def _send(self, prompt: str, schema: Any, logprobs: bool) -> None:
        # Unwrapped, because DeepEval's own retries ignore Retry-After and the policy's limits.
        kind = type(self.native)
        if logprobs and hasattr(kind, "a_generate_raw_response") and self.has_logprobs:
            await inspect.unwrap(kind.a_generate_raw_response)(self.native, prompt, TOP_LOGPROBS)
        else:
            await inspect.unwrap(kind.a_generate)(self.native, prompt, schema)

    @property
    def has_logprobs(self) -> bool:
        return bool(self.native.supports_log_probs())

    async def _sign(self, request: Any) -> None:
        for name in [name for name in request.headers if not name.startswith(PLAIN_HEADERS)]:
            del request.headers[name]
        if self._key and self.model.provider in KEY_HEADERS:
            request.headers[KEY_HEADERS[self.model.provider]] = self._key
        elif self._key:
            request.headers["authorization"] = f"Bearer {self._key}"


async def _keep(response: Any) -> None:
    await response.aread()
    _responses.get().append(response)


def _native_model(model: Model, http: httpx2.AsyncClient) -> Any:
    """The libraries never hold the key, so none of their errors or logs can."""
    address = model.base_url or ADDRESSES[model.provider]
    common: dict[str, Any] = {"model": model.name, "temperature": model.temperature}
    if model.provider == "ollama":
        native = OllamaModel(base_url=address, **common)
        native.kwargs.update(event_hooks=http.event_hooks, follow_redirects=False)
        return native
    common["api_key"] = "unset"
    if model.provider == "gemini":
        options = {"base_url": address, "httpx_async_client": http}
        return GeminiModel(use_vertexai=False, http_options=options, **common)
    if model.provider == "openai":
        return OpenAIModel(base_url=address, async_http_client=http, timeout=NEVER, **common)
    if model.provider == "azure":
        common.update(deployment_name=model.name, api_version=model.api_version)
        native = AzureOpenAIModel(base_url=address, timeout=NEVER, **common)
    else:
        native = AnthropicModel(base_url=address, timeout=NEVER, **common)
        _move_temperature(native)
    # Set afterwards: the constructor hands its arguments to a synchronous client as well.
    native.kwargs["http_client"] = http
    return native


def _move_temperature(native: Any) -> None:
    """Anthropic's library has no such argument, and only its older models accept the field."""
    is_known = native.model_data.supports_multimodal is not None
    if is_known and native.supports_temperature():
        native.generation_kwargs["extra_body"] = {"temperature": native.temperature}
    native.temperature = None


def _without_response(error: BaseException) -> Unscored:
    """Each library wraps the network's error in its own, and they use two versions of httpx."""
    link: BaseException | None = error
    while link:
        kinds = {kind.__name__ for kind in type(link).__mro__}
        if "ConnectError" in kinds:
            return Unscored(Cause.UNREACHABLE, str(link))
        if kinds & {"TransportError", "DecodingError"}:
            return Unscored(Cause.CONNECTION_LOST, str(link) or type(link).__name__)
        link = link.__cause__ or link.__context__
    return Unscored(Cause.NOT_SENT, f"{type(error).__name__}: {error}")
