"""What a lead should know about a release's test before relying on it in CI."""

import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from goldens.runtime.comparisons import Plan
from goldens.runtime.summary import one_line
from goldsmith_core.plurals import counted

PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".svc")
NAMED = 10


def cautions_about(plan: Plan, dropped: Sequence[str] = ()) -> list[str]:
    """`dropped` names the regression goldens that have no gold, and so are not in the release."""
    cautions = []
    if hosts := private_hosts(plan):
        cautions.append(
            f"The judge is at {', '.join(hosts)}, which GitHub's own runners cannot reach. The "
            "workflow asks for a self-hosted runner, which must reach the judge at that address."
        )
    cases = (question.get("regression") for question in plan["questions"])
    if missed := [case["name"] for case in cases if case and case["misjudged"]]:
        cautions.append(
            f"The judge gets {counted(len(missed), 'regression golden')} wrong, and cannot guard "
            f"what it gets wrong: {_named(missed)}."
        )
    if dropped:
        cautions.append(
            f"This release leaves out {counted(len(dropped), 'regression golden')} with no verdict "
            f"under the judge's version of the rubric: {_named(dropped)}. Have people label what "
            "is missing, then release again."
        )
    return cautions


def _named(names: Sequence[str]) -> str:
    return ", ".join(map(one_line, names[:NAMED])) + ", …" * (len(names) > NAMED)


def private_hosts(plan: Plan) -> list[str]:
    """The judge's hosts that are not on the internet, as far as their names tell."""
    models = [member["definition"]["model"] for member in plan["members"]]
    hosts = {
        urlsplit(model["base_url"]).hostname or ("localhost" * (model["provider"] == "ollama"))
        for model in models
    }
    return sorted(host for host in hosts if host and _is_private(host))


def _is_private(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(PRIVATE_ENDINGS)
