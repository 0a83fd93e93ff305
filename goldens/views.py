from django.http import HttpRequest, HttpResponse

from accounts.models import Member
from accounts.pages import lead_page, page
from goldens.overview import datasets


@lead_page
def releases(request: HttpRequest, member: Member) -> HttpResponse:
    return page(request, member, "goldens/releases.html", {"datasets": datasets(member.project)})
