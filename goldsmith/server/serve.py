import json
import os
import signal
import sys
from contextlib import nullcontext, suppress
from typing import Any

import click
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from accounts import invitations, links
from accounts.models import Link
from goldsmith.server.network import names_for
from goldsmith.server.worker import running_worker
from goldsmith_core.commands.output import say
from goldsmith_core.database import prepare_database
from goldsmith_core.errors import Refused
from goldsmith_core.web import address

THREADS = 8


@click.command()
@click.option("--demo", is_flag=True, help="Add the demo project, and print its sign-in links.")
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets colleagues in.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-worker", is_flag=True, help="For when `goldsmith worker` runs separately.")
@click.option("--json", "as_json", is_flag=True, help="Print the links as one JSON value.")
def serve(demo: bool, host: str, port: int, no_worker: bool, as_json: bool) -> None:
    """Run the web server and a Celery worker until Ctrl-C."""
    prepare_database()
    server = _listen(host, port)
    names = names_for(host)
    settings.ALLOWED_HOSTS += names
    address.remember(f"http://{names[0]}:{_port_of(server)}")
    ways_in = _ways_in(demo)
    for stop in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), nullcontext() if no_worker else running_worker():
        _announce(ways_in, as_json)
        server.run()
    links.withdraw(Link.Purpose.DEMO)
    say("Stopped.")


def _listen(host: str, port: int) -> Any:
    try:
        return create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=THREADS,
            connection_limit=500,
            asyncore_use_poll=os.name != "nt",
            ident="Goldsmith",
            # Behind a proxy, Django reads X-Forwarded-Proto.
            clear_untrusted_proxy_headers=not settings.PUBLIC_URL.startswith("https:"),
        )
    except (OSError, ValueError) as error:
        raise Refused(f"Cannot listen on {host}:{port} ({error}). Try another --port.") from error


def _port_of(server: Any) -> int:
    # A name such as localhost gives one socket for each of its addresses.
    return getattr(server, "effective_port", None) or server.effective_listen[0][1]


def _ways_in(demo: bool) -> dict[str, str]:
    links.withdraw(Link.Purpose.DEMO)
    if not demo:
        link = invitations.set_up_link()
        return {"Set up the first lead": link} if link else {}
    from goldsmith.demo import load  # only now: most starts have no use for it

    return {
        str(member.user): links.make_link(
            Link.Purpose.DEMO, project=member.project, email=member.user.email
        )
        for member in load()
    }


def _announce(ways_in: dict[str, str], as_json: bool) -> None:
    url = address.absolute("/")
    if as_json:
        click.echo(json.dumps({"url": url, "links": ways_in}))
    else:
        width = max(map(len, ways_in), default=0)
        lines = [f"  {name:{width}}  {link}" for name, link in ways_in.items()]
        click.echo("\n".join([f"Goldsmith is at {url}", *lines, "Ctrl-C stops it."]))
    sys.stdout.flush()
