"""An upload's life: stored, previewed, imported at once or by a worker, and thrown away."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from tempfile import TemporaryFile

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.access import memberships
from accounts.models import Member, Role
from accounts.refusals import Conflict, Refused
from goldsmith.exchange import progress
from goldsmith.exchange.imports import Options, check, run_import
from goldsmith.exchange.models import Part, Upload
from labeling.files import limits
from labeling.files.formats import format_of
from labeling.files.source import Source

State = Upload.State
PART_BYTES = 4_000_000
KEPT_FOR = timedelta(days=1)


def upload_of(member: Member, pk: int) -> Upload:
    return get_object_or_404(Upload, project=member.project, user=member.user, pk=pk)


@transaction.atomic
def store(member: Member, file: UploadedFile, options: Options) -> Upload:
    name, size = file.name or "", file.size or 0
    format_of(name)
    if size > limits.FILE_BYTES:
        raise Refused(f"{name} is larger than the limit of {limits.FILE_SIZE}. Split it.")
    check(member.project, options)
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    old.exclude(state=State.QUEUED).delete()
    upload = Upload.objects.create(
        project=member.project, user=member.user, name=name, size=size, options=asdict(options)
    )
    for data in file.chunks(PART_BYTES):
        upload.parts.create(data=data)
    return upload


def options_of(upload: Upload) -> Options:
    return Options(**upload.options)


def revise(upload: Upload, state: Upload.State, options: Options | None = None) -> None:
    """Change how it is read, and send it back to its preview or on to the queue."""
    options = options or options_of(upload)
    check(upload.project, options)
    unstarted = Upload.objects.filter(pk=upload.pk, state__in=[State.PREVIEW, State.REFUSED])
    if not unstarted.update(options=asdict(options), state=state, outcome={}):
        raise Conflict(f"The import of {upload.name} has started already.")
    upload.refresh_from_db()


@contextmanager
def opened(upload: Upload) -> Iterator[Source]:
    with TemporaryFile() as file:
        for pk in upload.parts.order_by("id").values_list("pk", flat=True):
            file.write(Part.objects.values_list("data", flat=True).get(pk=pk))
        yield options_of(upload).source(file, upload.name)


@transaction.atomic
def carry_out(pk: int) -> None:
    """The data and the outcome commit together, so a second or repeated call adds nothing."""
    queued = Upload.objects.filter(pk=pk, state=State.QUEUED)
    if (upload := queued.select_for_update(skip_locked=True).first()) is None:
        return
    try:
        if not memberships(upload.user).filter(project=upload.project, role=Role.LEAD).exists():
            raise Refused("Only a lead of the project can import.")
        with opened(upload) as source:
            source.progress = partial(progress.report, pk)
            done = run_import(upload.project, options_of(upload), source, upload.user)
    except Refused as refusal:
        give_up(pk, str(refusal))
    else:
        queued.update(state=State.DONE, outcome=asdict(done))
        upload.parts.all().delete()


def give_up(pk: int, why: str) -> None:
    queued = Upload.objects.filter(pk=pk, state=State.QUEUED)
    queued.update(state=State.REFUSED, outcome={"error": storable(why)})


def storable(refusal: str) -> str:
    """A refusal quotes the file, which may hold what no database stores."""
    return refusal.replace("\0", "").encode(errors="replace").decode()
