"""Policies: the models that the operator lets judges use."""

import os
import re
from typing import Annotated, Self, cast
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from pydantic import Field, ValidationInfo, field_validator, model_validator
from typing_extensions import TypedDict

from goldsmith_core.errors import Refused
from labeling.rubrics.spec import YamlModel
from metrics.judge.engine.definition import Provider
from metrics.judge.model_names import listed_prices, usual_sends
from metrics.judge.models import Judge, Policy
from metrics.judge.pasted_keys import forget_key, keep_key
from metrics.judge.spec import ID, Word

# Read only for the provider's own address.
USUAL_KEYS = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "gemini": "GOOGLE_API_KEY",
}
# Earlier than 2024-12-01-preview, Azure refuses reasoning models.
AZURE_API_VERSION = "2025-04-01-preview"
MODEL = ("provider", "model", "base_url", "temperature")
# The part of an address that each provider's library adds itself.
PATHS = {
    "openai": r"/chat/completions",
    "azure": r"/openai(/v1|/deployments/[^/]+)?(/chat/completions|/responses)?",
    "anthropic": r"/v1(/messages)?",
    "gemini": r"/v1(beta)?(/openai|/models(/.*)?)?",
    "ollama": r"/v1(/chat/completions)?|/api(/chat)?",
}
HOW_TO_ADD = "goldsmith policy add house-model --provider openai --model gpt-4o-mini"

Price = Annotated[float | None, Field(ge=0, le=1e6)]

HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
HeaderValue = Annotated[str, Field(pattern=r"^[ -~]{1,1000}$")]


class PolicySpec(YamlModel):
    name: str = Field(pattern=ID)
    provider: Annotated[Provider, Word]
    model: str = Field(min_length=1, max_length=200)
    base_url: str = Field("", max_length=500)
    api_version: str = Field("", max_length=40)
    temperature: float = Field(0.0, ge=0, le=2)
    reasoning_effort: str = Field("", pattern=r"^[a-z]{0,20}$")
    max_tokens: int | None = Field(None, ge=1, le=1_000_000)
    headers: dict[HeaderName, HeaderValue] = {}
    header_envs: dict[HeaderName, HeaderValue] = {}
    key_env: str = Field("", max_length=100)
    input_price: Price = None
    output_price: Price = None
    concurrency: int = Field(8, ge=1, le=10_000)
    per_minute: int | None = Field(None, ge=1, le=1_000_000)
    timeout: float = Field(120, gt=0, le=3600)

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str, info: ValidationInfo) -> str:
        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
            raise ValueError("it must be an address such as http://localhost:11434/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("it is stored, so it may hold no password or query; use --key-env")
        added = PATHS[info.data.get("provider", "openai")]
        return parts._replace(path=re.sub(f"({added})$", "", parts.path.rstrip("/"))).geturl()

    @field_validator("headers")
    @classmethod
    def _hold_no_secret(cls, headers: dict[str, str]) -> dict[str, str]:
        if re.search("auth|key|token|secret|cookie|password", " ".join(headers), re.IGNORECASE):
            raise ValueError("they are stored, so give one that holds a key with --header-env")
        return headers

    @field_validator("header_envs")
    @classmethod
    def _are_names(cls, variables: dict[str, str]) -> dict[str, str]:
        return {header: cls._is_a_name(name) for header, name in variables.items()}

    @field_validator("key_env")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        # A key pasted here by mistake must be neither stored nor repeated.
        looks_like_one = name.isascii() and name.isidentifier() and name.isupper()
        if name and not looks_like_one and name not in os.environ:
            raise ValueError("give the variable's name, such as OPENAI_API_KEY, not the key")
        return name

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.provider == "azure" and not self.base_url:
            raise ValueError("azure needs --base-url, such as https://NAME.openai.azure.com")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both --input-price and --output-price, or neither")
        return self


class PolicyDetails(TypedDict):
    name: str
    provider: str
    model: str
    base_url: str
    api_version: str
    temperature: float
    reasoning_effort: str
    max_tokens: int | None
    headers: dict[str, str]
    header_envs: dict[str, str]
    key_env: str
    has_pasted_key: bool
    input_price: float | None
    output_price: float | None
    concurrency: int
    per_minute: int | None
    timeout: float
    sends: dict[str, bool | int] | None


@transaction.atomic
def save_policy(spec: PolicySpec, key: str = "") -> Policy:
    """Add a policy, or replace the one with this name. `key` is one that an operator pasted.

    An earlier pasted key is kept only if the address is unchanged and no variable is named.
    """
    if spec.provider == "ollama" and not spec.base_url:
        spec = spec.model_copy(update={"base_url": settings.OLLAMA_URL})
    values = spec.model_dump(exclude={"name"})
    old = Policy.objects.filter(name=spec.name).first()
    keeps_key = (
        old and old.has_pasted_key and old.is_at(spec.provider, spec.base_url) and not spec.key_env
    )
    values["has_pasted_key"] = bool(key or keeps_key)
    if values["has_pasted_key"]:
        values["key_env"] = ""
    elif not spec.base_url:
        values["key_env"] = spec.key_env or USUAL_KEYS.get(spec.provider, "")
    is_same = old is not None and all(getattr(old, name) == values[name] for name in MODEL)
    if spec.provider == "azure":
        # Repeating the command must not outdate the judges that work with an earlier default.
        is_used = is_same and old is not None and any(map(Judge.has_scored, old.judges.all()))
        kept = old.api_version if old and is_used else AZURE_API_VERSION
        values["api_version"] = spec.api_version or kept
    if not (old and is_same and old.api_version == values["api_version"]):
        model = Policy(**values).as_model()
        sends = usual_sends(model, "temperature" in spec.model_fields_set)
        values["sends"] = sends.model_dump() if sends else None
    values["paused_until"] = timezone.now()
    saved = Policy.objects.update_or_create(values, name=spec.name)[0]
    if key:
        keep_key(saved, key)
    elif old and old.has_pasted_key and not keeps_key:
        forget_key(saved)
    return saved


def key_variable(judge: Judge) -> str:
    """The variable from which a release's test reads the key. CI does not have a pasted one."""
    policy, model = judge.policy, judge.definition.model
    assert policy
    if policy.is_at(model.provider, model.base_url) and not policy.has_pasted_key:
        return policy.key_env
    return "JUDGE_API_KEY" if model.base_url else USUAL_KEYS.get(model.provider, "JUDGE_API_KEY")


def look_up_prices(policy: Policy) -> bool:
    """Gives a policy without prices those that DeepEval lists for its model. Imports DeepEval."""
    if policy.input_price is None and (prices := listed_prices(policy.as_model())):
        policy.input_price, policy.output_price = prices
        unchanged = Policy.objects.filter(pk=policy.pk, model=policy.model, input_price=None)
        return bool(unchanged.update(input_price=prices[0], output_price=prices[1]))
    return False


def lift_pause(policy_ids: list[int]) -> None:
    """End a rate-limit pause when a run is resumed. If the limit still holds, a new one starts."""
    now = timezone.now()
    Policy.objects.filter(pk__in=policy_ids, paused_until__gt=now).update(paused_until=now)


def find_policy(name: str) -> Policy:
    policies = {policy.name: policy for policy in Policy.objects.order_by("name")}
    if name in policies:
        return policies[name]
    if not policies:
        raise Refused(
            f"There is no policy yet. Connect a model under Judges, or with: {HOW_TO_ADD}"
        )
    problem = f"There is no policy {name!r}" if name else "The judge names no policy"
    raise Refused(f"{problem}. Policies: {', '.join(policies)}.")


def describe_policy(policy: Policy) -> PolicyDetails:
    return cast(PolicyDetails, {key: getattr(policy, key) for key in PolicyDetails.__annotations__})
