from django.urls import include, path

from goldens import api, views

_pages = [
    path("", views.releases, name="releases"),
    path("<str:judge>/", views.metric, name="metric"),
    path("<str:judge>/<int:number>/", views.release, name="release"),
    path("<str:judge>/<int:number>/download/", views.download, name="release-download"),
    path("<str:judge>/<int:number>/card/", views.card, name="release-card"),
]
_calls = [
    path("", api.Metrics.as_view()),
    path("<str:judge>/", api.Metric.as_view()),
    path("<str:judge>/moves/", api.Moves.as_view()),
    path("<str:judge>/rechecks/", api.Rechecks.as_view()),
    path("<str:judge>/releases/", api.Releases.as_view()),
    path("<str:judge>/releases/<int:number>/", api.OneRelease.as_view()),
    path("<str:judge>/releases/<int:number>/download/", api.Download.as_view()),
]

urlpatterns = [path("p/<slug:project>/releases/", include(_pages))]
api_urlpatterns = [
    path("projects/<slug:project>/goldens/", api.GoldenDatasets.as_view(), name="api-goldens"),
    path("projects/<slug:project>/metrics/", include(_calls)),
]
