"""The report as a file to send."""

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET

from accounts.models import Member
from accounts.pages import lead_page
from goldsmith.status.documents import WRITERS
from goldsmith.status.documents.document import Document, on_a_judge, on_the_project
from metrics.judge.models import Judge
from metrics.judge.views.frame import judge_page

CONTENT_TYPES = {"html": "text/html; charset=utf-8", "md": "text/markdown; charset=utf-8"}


@lead_page
@require_GET
def of_the_project(request: HttpRequest, member: Member, kind: str) -> HttpResponse:
    return _download(on_the_project(member), member.project.slug, kind)


@judge_page
@require_GET
def of_a_judge(request: HttpRequest, member: Member, judge: Judge, kind: str) -> HttpResponse:
    return _download(on_a_judge(judge, member), f"{member.project.slug}-{judge}", kind)


def _download(document: Document, name: str, kind: str) -> HttpResponse:
    response = HttpResponse(WRITERS[kind](document), content_type=CONTENT_TYPES[kind])
    disposition = content_disposition_header(True, f"{name}-report.{kind}")
    response["Content-Disposition"] = str(disposition)
    return response
