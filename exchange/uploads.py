"""An upload's life: stored, previewed, imported at once or by a worker, and thrown away."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from tempfile import TemporaryFile
from time import monotonic

from django.core.files.uploadedfile import UploadedFile
from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.access import memberships
from accounts.models import Member, Project, Role
from exchange.assess.combined.loading import check_size
from exchange.files.outcome import Imported
from exchange.importing.imports import Options, check, file_names, run_import
from exchange.models import Part, Upload
from exchange.tables import limits
from exchange.tables.formats import format_of
from exchange.tables.source import Progress, Source
from goldsmith_core.bulk import in_turns
from goldsmith_core.database import outside_the_transaction
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.leases import holding, unheld

State = Upload.State
PART_BYTES = 4_000_000
KEPT_FOR = timedelta(days=1)
MOST_TRIES = 3
MOST_FILES = 20


def upload_of(member: Member, pk: int) -> Upload:
    return get_object_or_404(Upload, project=member.project, user=member.user, pk=pk)


def check_files(files: Sequence[UploadedFile], options: Options) -> None:
    if files[1:] and options.kind != "table":
        raise Refused(f"Import one file of {options.kind} at a time. Only a table can be several.")
    if len(files) > MOST_FILES:
        raise Refused(f"There are {len(files):,} files, and the limit is {MOST_FILES}.")
    names, size = file_names(names_of(files)), sum(file.size or 0 for file in files)
    for name in names:
        format_of(name)
    what = f"The total of {' and '.join(names)}" if names[1:] else names[0]
    if size > limits.FILE_BYTES:
        raise Refused(f"{what} is larger than the limit of {limits.FILE_SIZE}. Split it.")
    if options.kind == "table":
        check_size(what, size)


def names_of(files: Sequence[UploadedFile]) -> list[str]:
    return [file.name or "" for file in files]


def sources_of(files: Sequence[UploadedFile], options: Options) -> list[Source]:
    return options.sources([file.file for file in files if file.file], names_of(files))


def store(member: Member, files: Sequence[UploadedFile], options: Options) -> Upload:
    """A part at a time, so that a large file holds up no other writer."""
    check_files(files, options)
    check(member.project, options)
    upload = member.project.uploads.create(
        user=member.user,
        names=names_of(files),
        size=sum(file.size or 0 for file in files),
        options=asdict(options),
    )
    for place, file in enumerate(files):
        for data in in_turns(file.chunks(PART_BYTES)):
            upload.parts.create(file=place, data=data)
    return upload


def move(upload: Upload, project: Project) -> None:
    """Unless its import has started."""
    Upload.objects.filter(pk=upload.pk, state__in=[State.PREVIEW, State.REFUSED]).update(
        project=project
    )
    upload.refresh_from_db()


def options_of(upload: Upload) -> Options:
    return Options(**upload.options)


def revise(upload: Upload, state: Upload.State, options: Options | None = None) -> None:
    """Change an upload's options, and set its state to preview or queued."""
    options = options or options_of(upload)
    check(upload.project, options)
    afresh = {"outcome": {}, "tries": 0, "held_until": None, "rows": 0, "percent": 0}
    unstarted = Upload.objects.filter(pk=upload.pk, state__in=[State.PREVIEW, State.REFUSED])
    if not unstarted.update(options=asdict(options), state=state, **afresh):
        raise Conflict(f"The import of {upload.name} has started already.")
    upload.refresh_from_db()


@contextmanager
def opened(
    upload: Upload, progress: Progress | None = None, options: Options | None = None
) -> Iterator[list[Source]]:
    with ExitStack() as stack:
        files = [stack.enter_context(TemporaryFile()) for _ in upload.names]
        for pk, place in list(upload.parts.order_by("id").values_list("pk", "file")):
            files[place].writelines(Part.objects.filter(pk=pk).values_list("data", flat=True))
        yield (options or options_of(upload)).sources(files, upload.names, progress)


def waiting() -> QuerySet[Upload]:
    """The queued uploads that no running worker holds."""
    return unheld(Upload.objects.filter(state=State.QUEUED))


def carry_out(pk: int) -> None:
    """Import a queued upload. Data and outcome commit together, so a second call adds nothing."""
    with holding(_queued(pk)) as lease:
        if lease:
            _queued(pk).update(tries=F("tries") + 1)
            _import(Upload.objects.get(pk=pk))


def _import(upload: Upload) -> None:
    try:
        if upload.tries > MOST_TRIES:
            raise Refused(
                f"The import broke off {MOST_TRIES} times and added nothing. The server's log "
                "says why."
            )
        with opened(upload, _reporter(upload.pk)) as sources:
            if sum(source.file.tell() for source in sources) != upload.size:
                raise Refused(f"{upload.name} did not arrive whole. Upload it again.")
            finish = partial(_finish, upload)
            run_import(upload.project, options_of(upload), sources, upload.user, finish=finish)
    except Refused as refusal:
        give_up(upload.pk, str(refusal))
    else:
        _delete(upload.parts.all())


def _finish(upload: Upload, done: Imported) -> None:
    if not memberships(upload.user).filter(project=upload.project, role=Role.LEAD).exists():
        raise Refused("Only a lead of the project can import.")
    if not _queued(upload.pk).update(state=State.DONE, outcome=asdict(done)):
        raise Conflict("Another worker has finished this import.")


def _reporter(pk: int) -> Progress:
    """A callback that stores the progress once a second."""
    last = monotonic()

    def store(rows: int, percent: int) -> None:
        _queued(pk).update(rows=rows, percent=percent)

    def report(rows: int, share: float) -> None:
        nonlocal last
        if monotonic() - last >= 1:
            outside_the_transaction(partial(store, rows, min(99, int(100 * share))))
            last = monotonic()

    return report


def give_up(pk: int, why: str) -> None:
    _queued(pk).update(state=State.REFUSED, outcome={"error": storable(why)})


def throw_away_old() -> None:
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    old = old.exclude(state=State.QUEUED)
    _delete(Part.objects.filter(Q(upload__in=old) | Q(upload__state=State.DONE)))
    if old.exists():
        old.delete()


def storable(refusal: str) -> str:
    """Make an error message safe to store: it may quote characters that a database rejects."""
    return refusal.replace("\0", "").encode(errors="replace").decode()


def _queued(pk: int) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=pk, state=State.QUEUED)


def _delete(parts: QuerySet[Part]) -> None:
    for pk in in_turns(list(parts.values_list("pk", flat=True))):
        Part.objects.filter(pk=pk).delete()
