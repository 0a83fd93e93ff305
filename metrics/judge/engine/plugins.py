"""A team's own metric, loaded only while its source is the one that was registered."""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from .definition import Plugin, digest
from .failures import Cause, Unscored


def describe_plugin(path: str) -> Plugin:
    source = inspect.getsource(pkgutil.resolve_name(path.partition(":")[0]))
    return Plugin(path=path, digest=digest(source))


@functools.cache
def load_plugin(plugin: Plugin) -> Callable[..., Any]:
    if describe_plugin(plugin.path) != plugin:
        raise Unscored(Cause.BAD_DEFINITION, f"{plugin.path} has changed since it was registered")
    return pkgutil.resolve_name(plugin.path)
