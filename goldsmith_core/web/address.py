"""The address at which other people reach this server.

It never comes from a request's Host header: a lead who works on localhost makes links for
colleagues who do not.
"""

from django.conf import settings

DEFAULT = "http://127.0.0.1:8000"


def remember(address: str) -> None:
    """Keep the address of `serve`, for commands that make links in another process."""
    (settings.HOME / "address").write_text(address, encoding="utf-8")


def absolute(path: str) -> str:
    served = settings.HOME / "address"
    base = settings.PUBLIC_URL or (served.read_text("utf-8") if served.exists() else DEFAULT)
    return f"{base}{path}"
