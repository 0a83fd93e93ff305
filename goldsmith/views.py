"""The pages that look across the whole line of work."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import MemberView
from accounts.models import Member
from accounts.pages import member_page, page


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"ok": False, "why": "The database does not answer."}, status=503)
    return JsonResponse({"ok": True})


@member_page
def home(request: HttpRequest, member: Member) -> HttpResponse:
    return page(request, member, "base.html", {})


class Home(MemberView):
    def get(self, request: Request, project: str) -> Response:
        return Response({"slug": project})
