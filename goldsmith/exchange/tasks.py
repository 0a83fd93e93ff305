"""Getting a queued upload imported: at once if it is small, or else by a worker."""

from contextlib import suppress

from django.db import OperationalError
from kombu.exceptions import OperationalError as BrokerDown

from goldsmith.celery import app
from goldsmith.exchange import progress, uploads
from goldsmith.exchange.imports import Options
from goldsmith.exchange.models import Upload
from labeling.files.formats import format_of

AT_ONCE_BYTES = 1_000_000
CASES_AT_ONCE_BYTES = 5_000_000  # as text; their rows are long, so this is no more work


@app.task
def import_upload(pk: int) -> None:
    try:
        uploads.carry_out(pk)
    except OperationalError:
        raise  # The database is busy or away. It stays queued, and is sent again.
    except Exception:
        uploads.give_up(pk, "The import broke off and added nothing. The server's log says why.")
        raise


def start(upload: Upload, options: Options | None = None) -> None:
    uploads.revise(upload, Upload.State.QUEUED, options)
    if _is_small(upload):
        import_upload(upload.pk)
        upload.refresh_from_db()
    else:
        _send(upload)


def follow(upload: Upload) -> dict[str, int]:
    """A queued upload's progress. If its worker died or its message was lost, it is sent again."""
    if (so_far := progress.read(upload.pk)) is None:
        _send(upload)
    return so_far or {"rows": 0, "percent": 0}


def _is_small(upload: Upload) -> bool:
    cases = uploads.options_of(upload).kind == "cases" and format_of(upload.name) != "xlsx"
    return upload.size <= (CASES_AT_ONCE_BYTES if cases else AT_ONCE_BYTES)


def _send(upload: Upload) -> None:
    progress.report(upload.pk, 0, 0)
    with suppress(BrokerDown):
        import_upload.apply_async((upload.pk,), retry=False)
