"""Registering a team's function or BaseMetric. Only the command line can name code."""

import inspect
import json
import pkgutil
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from goldsmith_core.errors import Refused
from labeling.cases.content import FIELDS
from metrics.judge.engine.definition import describe_plugin
from metrics.judge.engine.functions import SECONDS_TO_LOAD, command_for, source_digest
from metrics.judge.engine.prompts import field_named
from metrics.judge.models import OwnMetric
from metrics.judge.spec import BUILT_IN, ID

ALL_FIELDS = "**"  # among a function's parameters, it stands for **kwargs


def register_metric(name: str, path: str) -> OwnMetric:
    name = name.lower()
    if not re.fullmatch(ID, name) or name in BUILT_IN:
        raise Refused(
            f"{name!r} cannot name a metric: use letters, digits, - and _, and a new name."
        )
    if not re.fullmatch(r"[\w.]+:[\w.]+", path) or ".py:" in path:
        raise Refused(f"{path} cannot be loaded. For grade() in judges.py, write judges:grade.")
    parts = _installed_metric(path) or _function(path)
    return OwnMetric.objects.update_or_create(parts | {"path": path}, name=name)[0]


def has_changed(own: OwnMetric) -> bool:
    """Whether a function's source was edited. If it is on another machine, the worker finds out."""
    with suppress(OSError):
        return bool(own.files) and source_digest(own.files) != own.digest
    return False


def _installed_metric(path: str) -> dict[str, Any] | None:
    """A BaseMetric, or a function that builds one. Workers import it, and give it their model."""
    with suppress(Exception, SystemExit):
        found = pkgutil.resolve_name(path)
        if inspect.isclass(found) or _builds_a_metric(list(inspect.signature(found).parameters)):
            digest = describe_plugin(path).digest
            return {"digest": digest, "folder": "", "files": [], "parameters": {}}
    return None


def _builds_a_metric(parameters: list[str]) -> bool:
    return "model" in parameters and FIELDS.keys().isdisjoint(map(field_named, parameters))


def _function(path: str) -> dict[str, Any]:
    try:
        done = subprocess.run(
            command_for(path), input=b"", stdout=subprocess.PIPE, timeout=SECONDS_TO_LOAD
        )
        about = json.loads(done.stdout)
    except (subprocess.TimeoutExpired, ValueError):
        about = {"error": "importing it did not finish"}
    if "error" in about:
        raise Refused(
            f"{path} cannot be loaded ({about['error']}). Run this in the folder from which it is "
            "imported, with its packages installed beside Goldsmith."
        )
    if about["is_class"]:
        raise Refused(f"{path} is a class. A BaseMetric must be installed where the workers run.")
    return {
        "parameters": _fields_taken(path, about["parameters"]),
        "digest": source_digest(about["files"]),
        "folder": str(Path.cwd()),
        "files": about["files"],
    }


def _fields_taken(path: str, parameters: list[dict[str, Any]]) -> dict[str, bool]:
    """The parameters that name a field, and for each whether it is required."""
    taken, wrong = {}, []
    for each in parameters:
        if each["kind"] == "VAR_KEYWORD":
            taken[ALL_FIELDS] = False
        elif field_named(each["name"]) in FIELDS and "KEYWORD" in each["kind"]:
            taken[each["name"]] = each["required"]
        elif each["required"] and each["kind"] != "VAR_POSITIONAL":
            wrong.append(each["name"])
    if wrong or not taken:
        problem = f"needs {', '.join(wrong)}" if wrong else "takes no field of a case"
        raise Refused(
            f"{path} {problem}. A judge is given the rubric's fields by name, and nothing else: "
            f"{', '.join(FIELDS)}, or question and answer."
        )
    return taken
