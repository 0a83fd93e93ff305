"""Registering a team's own metric. Only the command line reaches this."""

import pkgutil
import re

from goldsmith_core.errors import Refused
from metrics.judge.engine.plugins import describe_plugin
from metrics.judge.models import OwnMetric
from metrics.judge.spec import BUILT_IN, ID


def register_metric(name: str, path: str) -> OwnMetric:
    name = name.lower()
    if not re.fullmatch(ID, name) or name in BUILT_IN:
        raise Refused(
            f"{name!r} cannot name a metric: use letters, digits, - and _, and a new name."
        )
    try:
        plugin = describe_plugin(path)
        if not callable(pkgutil.resolve_name(path)):
            raise TypeError("it is not a class or a function")
    except Exception as error:
        raise Refused(
            f"{path} cannot be loaded ({error}). Give package.module:Class, installed where the "
            "workers run."
        ) from None
    return OwnMetric.objects.update_or_create(plugin.model_dump(), name=name)[0]
