"""release.lock: a digest of each file of a release, and of the parts that the gate can name.

It catches an edit. It is no signature: whoever can change the folder can recompute it.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import yaml

NAME = "release.lock"
FORMAT = 1
JUDGE_PARTS = ("steps", "model", "bands", "vetoes")


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(content: bytes) -> str:
    """A checkout with Windows line ends is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def part_digests(name: str, content: bytes) -> dict[str, str]:
    parts: dict[str, Any] = {}
    if name == "contract.yaml":
        parts = dict(yaml.safe_load(content))
    elif name == "judge.json":
        parts = dict(json.loads(content))
        definitions = [member["definition"] for member in parts.pop("members")]
        parts |= {key: [each[key] for each in definitions] for key in JUDGE_PARTS}
    return {str(part): digest(value)[:16] for part, value in parts.items()}


def write(files: Mapping[str, bytes]) -> bytes:
    entries = {
        name: {"sha256": file_digest(content), "parts": part_digests(name, content)}
        for name, content in sorted(files.items())
    }
    lock = {"format": FORMAT, "files": entries, "sha256": digest(entries)}
    return f"{json.dumps(lock, indent=1)}\n".encode()
