from django.urls import include, path

from goldens import api, views
from goldens.watch import api as watch_api
from goldens.watch import views as watch_views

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
    path("<str:judge>/watch/", watch_api.WatchView.as_view()),
    path("<str:judge>/watch/batches/", watch_api.WatchBatches.as_view()),
    path("<str:judge>/watch/missed/", watch_api.WatchMissed.as_view()),
    path("<str:judge>/regression-goldens/", watch_api.RegressionGoldens.as_view()),
    path("<str:judge>/compare/", watch_api.CompareBatches.as_view()),
    path("<str:judge>/compare/inputs/", watch_api.ComparedInputs.as_view()),
    path("<str:judge>/releases/", api.Releases.as_view()),
    path("<str:judge>/releases/<int:number>/", api.OneRelease.as_view()),
    path("<str:judge>/releases/<int:number>/download/", api.Download.as_view()),
]

urlpatterns = [
    path("p/<slug:project>/releases/", include(_pages)),
    path("p/<slug:project>/watch/", watch_views.watch, name="watch"),
    path("p/<slug:project>/watch/missed/", watch_views.missed, name="watch-missed"),
    path("p/<slug:project>/compare/", watch_views.compare, name="compare-batches"),
]
api_urlpatterns = [
    path("projects/<slug:project>/goldens/", api.GoldenDatasets.as_view(), name="api-goldens"),
    path("projects/<slug:project>/metrics/", include(_calls)),
]
