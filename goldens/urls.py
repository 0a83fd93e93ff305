from django.urls import include, path

from goldens import api, views
from goldens.batches import api as batch_api
from goldens.batches import views as batch_views

_pages = [
    path("", views.releases, name="releases"),
    # No judge's id begins with an underscore.
    path("_joint/<int:number>/", views.joint_release, name="joint-release"),
    path("_joint/<int:number>/download/", views.joint_download, name="joint-release-download"),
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
    path("<str:judge>/watch/", batch_api.WatchView.as_view()),
    path("<str:judge>/watch/batches/", batch_api.WatchBatches.as_view()),
    path("<str:judge>/watch/missed/", batch_api.WatchMissed.as_view()),
    path("<str:judge>/regression-goldens/", batch_api.RegressionGoldens.as_view()),
    path("<str:judge>/compare/", batch_api.CompareBatches.as_view()),
    path("<str:judge>/compare/inputs/", batch_api.ComparedInputs.as_view()),
    path("<str:judge>/releases/", api.Releases.as_view()),
    path("<str:judge>/releases/<int:number>/", api.OneRelease.as_view()),
    path("<str:judge>/releases/<int:number>/download/", api.Download.as_view()),
]
_batch_calls = [
    path("estimate/", batch_api.Estimate.as_view()),
    path("worst/", batch_api.Worst.as_view()),
    path("sample/", batch_api.RandomSampleView.as_view()),
]

urlpatterns = [
    path("p/<slug:project>/releases/", include(_pages)),
    path("p/<slug:project>/batches/", batch_views.batches, name="batches"),
    path("p/<slug:project>/batches/one/", batch_views.batch, name="batch"),
    path("p/<slug:project>/batches/compare/", batch_views.compare, name="compare-batches"),
]
api_urlpatterns = [
    path("projects/<slug:project>/goldens/", api.GoldenDatasets.as_view(), name="api-goldens"),
    path("projects/<slug:project>/joint-releases/", api.JointReleases.as_view()),
    path(
        "projects/<slug:project>/joint-releases/<int:number>/download/", api.JointDownload.as_view()
    ),
    path("projects/<slug:project>/metrics/", include(_calls)),
    path("projects/<slug:project>/calibrations/<str:judge>/", include(_batch_calls)),
]
