"""Hashing JSON data. The gate uses it where DeepEval and pydantic may not be installed."""

import hashlib
import json


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()
