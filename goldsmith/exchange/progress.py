"""How far a worker has come with an upload.

It goes through a cache because the import is one transaction: nothing that it wrote to the
database would show before its end. Losing it costs only the progress bar.
"""

from contextlib import suppress

from django.core.cache import caches
from redis import RedisError

SIGN_OF_LIFE = 30  # seconds


def report(pk: int, rows: int, share: float) -> None:
    with suppress(RedisError, OSError):
        percent = min(99, int(100 * share))
        caches["progress"].set(f"upload/{pk}", {"rows": rows, "percent": percent}, SIGN_OF_LIFE)


def read(pk: int) -> dict[str, int] | None:
    """None if nothing has been heard of it lately."""
    with suppress(RedisError, OSError):
        return caches["progress"].get(f"upload/{pk}")
    return None
