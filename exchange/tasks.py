"""Getting a queued upload imported: at once if it is small, or else by a worker."""

from celery import shared_task

from exchange import uploads
from exchange.importing.imports import Options
from exchange.models import Upload
from exchange.tables.formats import format_of
from goldsmith_core.outages import AWAY, LOCKED, outage_behind
from goldsmith_core.sweep import send, swept

AT_ONCE_BYTES = 1_000_000
CASES_AT_ONCE_BYTES = 5_000_000  # not for xlsx; cases are long, so this is no more rows


@shared_task(name="exchange.import")
def import_upload(pk: int) -> None:
    try:
        uploads.carry_out(pk)
    except Exception as error:
        cause = outage_behind(error)
        if cause not in (LOCKED, AWAY):  # these are temporary, so the upload stays queued
            why = cause or "The server's log says why."
            uploads.give_up(pk, f"The import broke off and added nothing. {why}")
        raise


@swept
@shared_task(name="exchange.sweep")
def sweep() -> None:
    """Send again each upload whose worker died or whose message was lost."""
    for pk in list(uploads.waiting().values_list("pk", flat=True)):
        send(import_upload.name, pk)
    uploads.throw_away_old()


def start(upload: Upload, options: Options | None = None) -> None:
    uploads.revise(upload, Upload.State.QUEUED, options)
    if _is_small(upload):
        import_upload(upload.pk)
        upload.refresh_from_db()
    else:
        send(import_upload.name, upload.pk)


def _is_small(upload: Upload) -> bool:
    is_packed = any(format_of(name) in ("xlsx", "parquet") for name in upload.names)
    cases = uploads.options_of(upload).kind == "cases" and not is_packed
    return upload.size <= (CASES_AT_ONCE_BYTES if cases else AT_ONCE_BYTES)
