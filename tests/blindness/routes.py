"""Every request that the URL configuration allows, so that a new route cannot escape a test."""

import io
import itertools
import re
import zipfile
from dataclasses import dataclass

from django.core import mail
from django.db import transaction
from django.urls import URLResolver, get_resolver

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


@dataclass(frozen=True)
class Route:
    pattern: str
    methods: tuple[str, ...]

    @property
    def is_api(self):
        return self.pattern.startswith("/api/v1/")


def routes(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = f"{prefix}{entry.pattern}"
        if isinstance(entry, URLResolver):
            yield from routes(entry, pattern)
        elif view := getattr(entry.callback, "cls", None):
            known = ("get", "post", "put", "patch", "delete")
            yield Route(pattern, tuple(method for method in known if hasattr(view, method)))
        else:
            yield Route(pattern, ("get", "post"))


def paths(route, values):
    names = PARAMETER.findall(route.pattern)
    unknown = set(names) - set(values)
    assert not unknown, f"{route.pattern}: give the world values for {unknown}"
    for chosen in itertools.product(*(values[name] for name in names)):
        filling = dict(zip(names, chosen, strict=True))
        yield PARAMETER.sub(lambda found, filling=filling: str(filling[found[1]]), route.pattern)


def meant_for(route, by_part):
    """A key is a part of a route's pattern. One that ends in `$` must be the pattern's end."""
    return [one for part, some in by_part.items() if part in f"{route.pattern}$" for one in some]


def requests(world):
    """(route, method, path, body). A route's own queries and bodies come after the plain ones."""
    for route in routes():
        queries, bodies = (meant_for(route, each) for each in (world.queries, world.bodies))
        for path, method in itertools.product(paths(route, world.values), route.methods):
            if method == "get":
                yield from ((route, method, f"{path}?{query}", None) for query in ["", *queries])
            else:
                yield from ((route, method, path + _query(b), b) for b in bodies or [{}])


def _query(body):
    """A body gives the query string that it is posted with under the key `?`."""
    return f"?{body['?']}" if "?" in body else ""


def ask(client, method, path, body):
    """Send one request and undo what it did."""
    cookies = {name: morsel.value for name, morsel in client.cookies.items()}
    with transaction.atomic():
        answer = send(client, method, path, body)
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.load(cookies)
    return answer


def send(client, method, path, body, **how):
    """Returns the response and all that it disclosed."""
    mail.outbox.clear()
    response = getattr(client, method)(path, body, follow=method != "get", **how)
    content = b"".join(response.streaming_content) if response.streaming else response.content
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(archive.read(name) for name in archive.namelist())
    headers = sorted(f"{k}: {v}" for k, v in response.items() if k != "Expires")
    lines = [
        str(response.status_code),
        *map(str, getattr(response, "redirect_chain", [])),
        *headers,
    ]
    mails = [message.body for message in mail.outbox]
    return response, "\n".join([*lines, content.decode(errors="replace"), *mails])
