"""Keys that an operator pasted in the browser, on an installation that runs on one machine.

Each is kept in a file of the home that only its owner can read, never in the database. The file
also names the address that the key was pasted for, and the key is sent nowhere else.
"""

import json
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings

from goldsmith_core.errors import Refused
from metrics.judge.engine.definition import Model
from metrics.judge.engine.failures import ErrorCause, Unscored
from metrics.judge.engine.keys import key_in
from metrics.judge.models import Policy

LONGEST_KEY = 4000


def may_paste() -> bool:
    """With Redis, workers may run on machines that do not have the file."""
    return not settings.REDIS_URL


def check_key(key: str) -> None:
    if not may_paste():
        raise Refused(
            "Workers may run on other machines, so a key cannot be pasted here. Set it in their "
            "environment, and name the variable with `goldsmith policy add --key-env`."
        )
    if not (key.isascii() and key.isprintable()) or " " in key or len(key) > LONGEST_KEY:
        raise Refused("That is not a key: it has a space or a character that no key has.")


def keep_key(policy: Policy, key: str) -> None:
    file = _file(policy)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    with NamedTemporaryFile("w", dir=file.parent, delete=False) as new:  # for its owner alone
        json.dump({"provider": policy.provider, "base_url": policy.base_url, "key": key}, new)
    Path(new.name).replace(file)


def forget_key(policy: Policy) -> None:
    _file(policy).unlink(missing_ok=True)


def key_for(policy: Policy, model: Model) -> str:
    """The key to send to this model's address: the pasted one, the variable's, or none."""
    if not policy.is_at(model.provider, model.base_url):
        raise Unscored(ErrorCause.BAD_KEY, f"{policy.name} has no key for this address any more")
    if not policy.has_pasted_key:
        return key_in(policy.key_env)
    file = _file(policy)
    kept = json.loads(file.read_text()) if file.exists() else {}
    if (kept.get("provider"), kept.get("base_url")) != (model.provider, model.base_url):
        detail = f"no key for this address is on this machine; paste the key of {policy.name} again"
        raise Unscored(ErrorCause.BAD_KEY, detail)
    return str(kept["key"])


def _file(policy: Policy) -> Path:
    return Path(settings.HOME) / "keys" / f"policy-{policy.pk}.json"
