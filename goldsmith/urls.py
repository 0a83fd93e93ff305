from importlib import import_module

from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from goldsmith import api_docs
from goldsmith.erasure import views as erasure
from goldsmith.server import monitoring
from goldsmith.status import views

# Each has a `urls` module with `urlpatterns` for pages and `api_urlpatterns` for the API.
APPS = [
    "accounts",
    "labeling",
    "adjudication",
    "metrics",
    "goldens",
    "labeling.rounds",
    "exchange",
    "labeling.cases.browse",
    "exchange.assess",
]
_modules = [import_module(f"{app}.urls") for app in APPS]

urlpatterns = [
    path("healthz", monitoring.healthz, name="healthz"),
    path("metrics", monitoring.metrics),
    path("p/<slug:project>/team/erase/", erasure.erase, name="erase"),
    path("p/<slug:project>/team/delete-project/", erasure.delete, name="delete-project"),
    path("api/v1/projects/<slug:project>/erasures/", erasure.Erasures.as_view()),
    path("p/<slug:project>/", views.home, name="home"),
    path("api/docs/", api_docs.reference, name="api-docs"),
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/v1/projects/<slug:project>/", views.Home.as_view()),
    *(path("api/v1/", include(module.api_urlpatterns)) for module in _modules),
    *(path("", include(module.urlpatterns)) for module in _modules),
]
handler404 = "goldsmith.api.not_found"
handler500 = "goldsmith_core.web.unavailable.server_error"
