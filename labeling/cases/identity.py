"""What identifies a case: its id, the digest of its content, and its default group."""

import hashlib
import json
import unicodedata
from typing import Any

from labeling.cases.content import Content

_SORTED_JSON = json.JSONEncoder(sort_keys=True).encode


def key_in_batch(batch: str, key: str) -> str:
    prefix = f"{batch}/" if batch else ""
    return prefix + key.removeprefix(prefix)  # an export's ids have it already


def digest_of(content: Content) -> str:
    """A hash of the content that ignores line endings and how accents are encoded."""
    return _hash(_SORTED_JSON(_as_seen(content)))


def input_group(content: Content) -> str:
    """Cases with the same input, whatever its letter case and spacing, share a group."""
    turns = content.get("turns", [])
    asked = [turn["content"] for turn in turns if turn["role"] == "user"]
    text = content.get("input") or " ".join(asked or [turn["content"] for turn in turns])
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return f"input-{_hash(' '.join(words))[:16]}"


def _as_seen(value: Any) -> Any:
    if isinstance(value, str):
        text = unicodedata.normalize("NFC", value)
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if isinstance(value, dict):
        return {key: _as_seen(part) for key, part in value.items() if part != ""}
    if isinstance(value, list):
        return [_as_seen(part) for part in value]
    return value


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
