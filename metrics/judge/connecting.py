"""Connecting a model from the browser or the API, where an operator may do less than in a shell.

They never name a key's variable, nor move a policy that has one to another address. Otherwise
whoever got hold of an operator's session could send any secret of the server anywhere.
"""

import json
from collections.abc import Mapping
from urllib.parse import urlsplit

import httpx2
from django.conf import settings
from django.db import transaction

from accounts import audit
from accounts.models import Member
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import validated
from metrics.judge.judges import add_pending_judges
from metrics.judge.models import Policy
from metrics.judge.pasted_keys import check_key
from metrics.judge.policies import PolicySpec, save_policy

SETTABLE = ("name", "provider", "model", "base_url", "input_price", "output_price", "concurrency")
KEPT = (
    *("key_env", "api_version", "per_minute", "timeout"),
    *("reasoning_effort", "max_tokens", "headers", "header_envs"),
)
OLLAMA = "http://localhost:11434"
MOST_BYTES = 1_000_000


@transaction.atomic
def connect_model(operator: Member, given: Mapping[str, object], key: str = "") -> Policy:
    if key := key.strip():
        check_key(key)
    values = {name: given[name] for name in SETTABLE if given.get(name) not in (None, "")}
    spec = validated(PolicySpec, values)
    if old := Policy.objects.select_for_update().filter(name=spec.name).first():
        has_moved = not old.is_at(spec.provider, spec.base_url)
        if has_moved and old.has_pasted_key and not key and spec.provider != "ollama":
            raise Refused(
                "Paste the key again: the present one goes only to the address that it was pasted "
                "for. If the new address needs no key, connect it under another name."
            )
        if has_moved and (old.key_env or old.header_envs):
            raise Refused(
                f"{old.name} reads its key from a variable, so its provider and address change "
                "only on the command line. Connect the new model under another name."
            )
        kept = {name: getattr(old, name) for name in (*KEPT, "concurrency")}
        kept |= {"temperature": old.temperature} if old.temperature else {}
        spec = spec.model_copy(update={n: value for n, value in kept.items() if n not in values})
    policy = save_policy(spec, key)
    add_pending_judges(policy)
    audit.record(operator.project, operator.user, "connected a model", policy.name)
    return policy


def ollama_models(address: str = "") -> list[str]:
    """The models of an Ollama on this machine. No key is sent, and no redirect is followed."""
    named = {"name": "ollama", "provider": "ollama", "model": "any"}
    usual, body = settings.OLLAMA_URL or OLLAMA, b""
    address = validated(PolicySpec, named | {"base_url": address or usual}).base_url
    if address != usual and urlsplit(address).hostname not in ("localhost", "127.0.0.1", "::1"):
        raise Refused("Only an Ollama on this machine can be listed. Type the model's name.")
    try:
        with httpx2.stream("GET", f"{address}/api/tags", timeout=5, trust_env=False) as response:
            for part in response.raise_for_status().iter_bytes():
                if len(body := body + part) > MOST_BYTES:
                    break
        names = sorted(str(model["name"])[:200] for model in json.loads(body)["models"])
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError):
        raise Refused(f"No Ollama server answers at {address}. Is it running?") from None
    if not names:
        raise Refused("Ollama has no model yet. Get one with: ollama pull llama3.2")
    return names
