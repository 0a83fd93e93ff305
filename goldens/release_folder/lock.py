"""release.lock: a digest of each file of a release, and of the parts that the gate can name.

It detects edits, but is not a signature: whoever can change the folder can recompute it.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import yaml

from goldens.runtime.integrity import file_digest
from metrics.judge.engine.hashing import digest

FORMAT = 2  # a release of one judge is in format 1, which an earlier `gate` reads too
JUDGE_PARTS = ("steps", "model", "bands", "vetoes")


def long_digest(first: Any, many: Iterable[Any], *rest: Any) -> str:
    """`digest([first, list(many), *rest])`, without holding all of `many` at once."""
    encode = partial(json.dumps, sort_keys=True, default=str)
    hashed = hashlib.sha256(f"[{encode(first)}, [".encode())
    for number, one in enumerate(many):
        hashed.update(f"{', ' * bool(number)}{encode(one)}".encode())
    hashed.update(f"]{''.join(f', {encode(part)}' for part in rest)}]".encode())
    return hashed.hexdigest()


def part_digests(name: str, content: bytes) -> dict[str, str]:
    parts: dict[str, Any] = {}
    if name == "contract.yaml":
        parts = dict(yaml.safe_load(content))
    elif name == "judge.json":
        parts = dict(json.loads(content))
        definitions = [member["definition"] for member in parts.pop("members", [])]
        parts |= {key: [each[key] for each in definitions] for key in JUDGE_PARTS}
    return {str(part): digest(value)[:16] for part, value in parts.items()}


def write(
    files: Mapping[str, bytes | Iterable[bytes]], of_judges: Mapping[str, Any] | None = None
) -> bytes:
    """`of_judges` are entries from the locks of a joint release's judges."""
    entries = {
        name: {
            "sha256": file_digest(content),
            "parts": part_digests(name, content) if isinstance(content, bytes) else {},
        }
        for name, content in sorted(files.items())
    } | dict(of_judges or {})
    lock = {"format": FORMAT if of_judges else 1, "files": entries, "sha256": digest(entries)}
    return f"{json.dumps(lock, indent=1)}\n".encode()
