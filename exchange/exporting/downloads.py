"""An export as an HTTP response."""

from contextlib import ExitStack
from tempfile import TemporaryFile

from django.http import FileResponse

from accounts.models import Member
from exchange.exporting.exports import write_export

CONTENT_TYPES = {
    "json": "application/json",
    "jsonl": "application/jsonl",
    "csv": "text/csv; charset=utf-8",
    "tsv": "text/tab-separated-values; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def download(
    member: Member, kind: str, format: str, rubric: str = "", judge: str = ""
) -> FileResponse:
    """Write to a temporary file first, so exposure is recorded and errors come before any byte."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile())
        done = write_export(
            member.project, kind, file, f"{kind}.{format}", member.user, rubric=rubric, judge=judge
        )
        on_failure.pop_all()  # the response closes it
    file.seek(0)
    name = f"{'-'.join(filter(None, [member.project.slug, kind, done.about]))}.{format}"
    response = FileResponse(
        file, as_attachment=True, filename=name, content_type=CONTENT_TYPES[format]
    )
    response["Goldsmith-Rows"] = done.rows
    if done.withheld:
        response["Goldsmith-Withheld"] = done.withheld
    return response
