from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.urls import URLPattern, path

_todo = login_not_required(lambda request, **kwargs: HttpResponse())
urlpatterns = [
    path("", _todo, name="projects"),
    path("sign-in/", _todo, name="sign-in"),
    path("sign-out/", _todo, name="sign-out"),
    path("account/", _todo, name="account"),
    path("join/<str:secret>/", _todo, name="join"),
]
api_urlpatterns: list[URLPattern] = []
